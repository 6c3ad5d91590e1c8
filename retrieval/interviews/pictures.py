"""Where an attribute lies on a portrait, as SVG geometry, since pages may carry no inline style."""

from semface_core.highlights import BOXES
from semface_core.vision.geometry import PORTRAIT_HEIGHT, PORTRAIT_WIDTH

SMALLEST_CLOSE_UP = 150


def highlight(attribute: str) -> dict[str, int]:
    left, top, width, height = BOXES[attribute]
    return {
        "x": round(left * PORTRAIT_WIDTH),
        "y": round(top * PORTRAIT_HEIGHT),
        "width": round(width * PORTRAIT_WIDTH),
        "height": round(height * PORTRAIT_HEIGHT),
    }


def close_up(attribute: str) -> str:
    """A square viewBox. Cropped, an illustration shows the difference better, and is less of a rival face."""
    box = highlight(attribute)
    side = min(max(1.1 * box["width"], 1.1 * box["height"], SMALLEST_CLOSE_UP), PORTRAIT_WIDTH)
    top = min(max(box["y"] + (box["height"] - side) / 2, 0), PORTRAIT_HEIGHT - side)
    return f"{(PORTRAIT_WIDTH - side) / 2:.0f} {top:.0f} {side:.0f} {side:.0f}"
