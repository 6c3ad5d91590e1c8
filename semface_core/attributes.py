"""The attributes that faces are compared on. Every array of ratings has one column per entry of ALL."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Attribute:
    key: str
    region: str
    """The part of the face that carries the attribute."""


# Table I of Almudhahka, Nixon and Hare (2017), in its order.
FACIAL = (
    Attribute("chin_height", "chin"),
    Attribute("eyebrow_colour", "eyebrows"),
    Attribute("eyebrow_length", "eyebrows"),
    Attribute("eyebrow_shape", "eyebrows"),
    Attribute("eyebrow_thickness", "eyebrows"),
    Attribute("eye_to_eyebrow_distance", "eyes"),
    Attribute("eye_size", "eyes"),
    Attribute("face_height", "face"),
    Attribute("face_width", "face"),
    Attribute("facial_hair", "chin"),
    Attribute("forehead_hair", "forehead"),
    Attribute("inter_eyebrow_distance", "eyebrows"),
    Attribute("inter_pupil_distance", "eyes"),
    Attribute("lip_thickness", "mouth"),
    Attribute("mouth_width", "mouth"),
    Attribute("nose_length", "nose"),
    Attribute("nose_septum", "nose"),
    Attribute("nose_mouth_distance", "mouth"),
    Attribute("nose_width", "nose"),
    Attribute("spectacles", "eyes"),
)
GENERAL = (
    Attribute("age", "face"),
    Attribute("build", "face"),
    Attribute("masculinity", "face"),
    Attribute("skin_tone", "face"),
    Attribute("hair_colour", "head"),
    Attribute("hair_length", "head"),
)
ALL = FACIAL + GENERAL

KEYS = tuple(attribute.key for attribute in ALL)
FACIAL_KEYS = KEYS[: len(FACIAL)]
GENERAL_KEYS = KEYS[len(FACIAL) :]
COLUMN = {key: column for column, key in enumerate(KEYS)}
REGIONS = tuple(dict.fromkeys(attribute.region for attribute in ALL))
