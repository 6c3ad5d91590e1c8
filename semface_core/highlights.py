"""Where to look for each attribute in an aligned portrait. Light enough for any page to import."""

from semface_core.vision.geometry import PORTRAIT_HEIGHT, PORTRAIT_WIDTH

# Half the width, then top and bottom, in portrait pixels. Each is centred and fits most faces.
_EXTENTS = {
    (75, 345, 445): ("chin_height",),
    (112, 170, 228): ("eyebrow_colour", "eyebrow_length", "eyebrow_shape", "eyebrow_thickness"),
    (100, 178, 250): ("eye_to_eyebrow_distance",),
    (92, 207, 253): ("eye_size", "inter_pupil_distance"),
    (125, 85, 445): ("face_height",),
    (138, 215, 335): ("face_width",),
    (125, 285, 450): ("facial_hair",),
    (120, 75, 205): ("forehead_hair",),
    (48, 178, 228): ("inter_eyebrow_distance",),
    (62, 312, 378): ("lip_thickness", "mouth_width"),
    (46, 208, 320): ("nose_length",),
    (26, 280, 320): ("nose_septum",),
    (40, 288, 348): ("nose_mouth_distance",),
    (50, 262, 320): ("nose_width",),
    (128, 188, 278): ("spectacles",),
    (140, 95, 450): ("age", "build", "masculinity", "skin_tone"),
    (165, 15, 215): ("hair_colour",),
    (185, 15, 490): ("hair_length",),
}

BOXES: dict[str, tuple[float, float, float, float]] = {
    key: (
        0.5 - half / PORTRAIT_WIDTH,
        top / PORTRAIT_HEIGHT,
        2 * half / PORTRAIT_WIDTH,
        (bottom - top) / PORTRAIT_HEIGHT,
    )
    for (half, top, bottom), keys in _EXTENTS.items()
    for key in keys
}
"""Left, top, width and height, as fractions of the portrait."""
