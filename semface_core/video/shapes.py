"""The true shape of a picture that a recorder stored squeezed. Imports no model library."""

from dataclasses import dataclass

SHAPES = ("stored", "wider", "taller", "4:3", "16:9")
"""What a user can say of a picture: as the file says, twice as wide or tall as that, or a screen's shape."""
_HALF_WIDTH = (8 / 9, 944 / 1080)
"""The shapes of the recording modes that are sold as 720N, 1080N or "Lite": half of a 16:9 picture."""
_ONE_FIELD = {(704, 240), (704, 288), (720, 240), (720, 288)}
"""2CIF, which keeps every second line."""


@dataclass(frozen=True)
class Corrections:
    """What the user knows of a picture and its file does not say."""

    shape: str = ""
    """One of SHAPES, or nothing to leave it to `usual_shape`."""
    deinterlace: bool = False


NO_CORRECTIONS = Corrections()


def usual_shape(width: int, height: int) -> str:
    """For a video of this size: some sizes are a recorder's, which seldom says that it squeezed them."""
    if any(abs(width / height - half) < 1e-3 for half in _HALF_WIDTH):
        return "wider"
    return "taller" if (width, height) in _ONE_FIELD else "stored"


def stretched(width: int, height: int, stretch: float) -> tuple[int, int]:
    """With each pixel this much wider than tall. No side shrinks, so no detail is lost."""
    return round(width * max(stretch, 1)), round(height / min(stretch, 1))


def shown_size(width: int, height: int, shape: str) -> tuple[int, int]:
    screen = height / width
    stretch = {"stored": 1, "wider": 2, "taller": 0.5, "4:3": 4 / 3 * screen, "16:9": 16 / 9 * screen}
    return stretched(width, height, stretch[shape])
