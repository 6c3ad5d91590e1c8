"""Each attribute in plain, translatable words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from semface_core.attributes import KEYS

if TYPE_CHECKING:
    from django_stubs_ext import StrPromise


@dataclass(frozen=True)
class Wording:
    key: str
    name: "StrPromise"
    less: "StrPromise"
    more: "StrPromise"
    """`less` and `more` are whole answers, such as "Narrower nose", so that they translate as one piece."""
    hint: "StrPromise"
    """Where to look."""

    @property
    def less_picture(self) -> str:
        return f"attributes/{self.key}-less.jpg"

    @property
    def more_picture(self) -> str:
        return f"attributes/{self.key}-more.jpg"


# fmt: off
_WORDS = {
    "chin_height": (_("Chin height"), _("Shorter chin"), _("Taller chin"),
        _("From the lower lip down to the bottom of the chin.")),
    "eyebrow_colour": (_("Eyebrow colour"), _("Lighter eyebrows"), _("Darker eyebrows"),
        _("The colour of the eyebrow hair.")),
    "eyebrow_length": (_("Eyebrow length"), _("Shorter eyebrows"), _("Longer eyebrows"),
        _("From one end of an eyebrow to the other.")),
    "eyebrow_shape": (_("Eyebrow arch"), _("Flatter eyebrows"), _("More arched eyebrows"),
        _("How far the middle of the eyebrow rises above its ends.")),
    "eyebrow_thickness": (_("Eyebrow thickness"), _("Thinner eyebrows"), _("Thicker eyebrows"),
        _("From the top edge of an eyebrow to its bottom edge.")),
    "eye_to_eyebrow_distance": (_("Gap from eye to eyebrow"), _("Eyebrows closer to the eyes"),
        _("Eyebrows further above the eyes"), _("The space between an eye and the eyebrow above it.")),
    "eye_size": (_("Eye size"), _("Smaller eyes"), _("Larger eyes"),
        _("How much of each eye shows between the lids.")),
    "face_height": (_("Face length"), _("Shorter face"), _("Longer face"),
        _("From the top of the face down to the chin.")),
    "face_width": (_("Face width"), _("Narrower face"), _("Wider face"),
        _("From one cheek across to the other.")),
    "facial_hair": (_("Facial hair"), _("Less facial hair"), _("More facial hair"),
        _("Any beard, moustache or stubble.")),
    "forehead_hair": (_("Hair over the forehead"), _("Less hair over the forehead"),
        _("More hair over the forehead"), _("How much of the forehead is hidden by hair.")),
    "inter_eyebrow_distance": (_("Gap between the eyebrows"), _("Eyebrows closer together"),
        _("Eyebrows further apart"), _("The space between the eyebrows, above the nose.")),
    "inter_pupil_distance": (_("Eye spacing"), _("Eyes closer together"), _("Eyes further apart"),
        _("From the centre of one eye to the other, for the size of the face.")),
    "lip_thickness": (_("Lip thickness"), _("Thinner lips"), _("Thicker lips"),
        _("The upper and lower lip together.")),
    "mouth_width": (_("Mouth width"), _("Narrower mouth"), _("Wider mouth"),
        _("From one corner of the mouth to the other, when not smiling.")),
    "nose_length": (_("Nose length"), _("Shorter nose"), _("Longer nose"),
        _("From between the eyes down to the bottom of the nose.")),
    "nose_septum": (_("Strip between the nostrils"), _("Shorter strip between the nostrils"),
        _("Longer strip between the nostrils"),
        _("How far the skin between the nostrils reaches down, under the tip of the nose.")),
    "nose_mouth_distance": (_("Gap from nose to mouth"), _("Mouth closer to the nose"),
        _("Mouth further from the nose"), _("The space between the nose and the upper lip.")),
    "nose_width": (_("Nose width"), _("Narrower nose"), _("Wider nose"),
        _("Across the nostrils, at the widest part.")),
    "spectacles": (_("Glasses"), _("Less covered by glasses"), _("More covered by glasses"),
        _("How much of the face is behind glasses. No glasses is the least.")),
    "age": (_("Age"), _("Younger"), _("Older"),
        _("How old the person looks.")),
    "build": (_("Build"), _("Slimmer"), _("Heavier"),
        _("How slim or heavy the person looks.")),
    "masculinity": (_("Masculine look"), _("Less masculine"), _("More masculine"),
        _("How masculine the face looks.")),
    "skin_tone": (_("Skin tone"), _("Lighter skin"), _("Darker skin"),
        _("The shade of the skin, leaving aside the lighting.")),
    "hair_colour": (_("Hair colour"), _("Lighter hair"), _("Darker hair"),
        _("The colour of the hair on the head.")),
    "hair_length": (_("Hair length"), _("Shorter hair"), _("Longer hair"),
        _("The length of the hair on the head.")),
}
# fmt: on

WORDING = {key: Wording(key, *_WORDS[key]) for key in KEYS}
ATTRIBUTE_CHOICES = [(key, wording.name) for key, wording in WORDING.items()]
