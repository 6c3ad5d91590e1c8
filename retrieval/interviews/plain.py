"""The plain questions. Each offers every answer evenly, and none supposes anything of the person."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrPromise

UNSEEN = "unseen"
UNSEEN_WORDS = _("I didn't see, or I'm not sure")


@dataclass(frozen=True)
class Option:
    value: str
    words: "StrPromise"
    descriptors: Mapping[str, Any]
    """What it tells a search. Ratings are on the scale of benchmarks/labels/protocol.md."""
    swatch: str = ""


@dataclass(frozen=True)
class PlainQuestion:
    key: str
    name: "StrPromise"
    words: "StrPromise"
    options: tuple[Option, ...]
    is_drawn: bool = False
    """Each option has a line drawing in templates/witness/drawings.html."""
    moot_after: tuple[str, str] | None = None
    """A question and the answer to it that leaves nothing to ask here."""

    def option(self, value: Any) -> Option | None:
        return next((option for option in self.options if option.value == value), None)


# fmt: off
_QUESTIONS = (
    PlainQuestion("sex", _("Man or woman"), _("Was the person a man or a woman?"), (
        Option("man", _("A man"), {"masculinity": 6.5}),
        Option("woman", _("A woman"), {"masculinity": 1.5}),
    )),
    PlainQuestion("age", _("Age"), _("How old did they look?"), (
        Option("under_22", _("Under 22"), {"age": 1}),
        Option("20s", _("22 to 29"), {"age": 2}),
        Option("30s", _("In their 30s"), {"age": 3}),
        Option("40s", _("In their 40s"), {"age": 4}),
        Option("50s", _("In their 50s"), {"age": 5}),
        Option("60s", _("In their 60s"), {"age": 6}),
        Option("70_up", _("70 or more"), {"age": 7}),
    )),
    PlainQuestion("height", _("Height"), _("What was their height?"), (
        Option("under_160", _("Under 160 cm (5 ft 3)"), {"height": [145, 160]}),
        Option("160s", _("160 to 170 cm (5 ft 3 to 5 ft 7)"), {"height": [160, 170]}),
        Option("170s", _("170 to 180 cm (5 ft 7 to 5 ft 11)"), {"height": [170, 180]}),
        Option("180s", _("180 to 190 cm (5 ft 11 to 6 ft 3)"), {"height": [180, 190]}),
        Option("over_190", _("Over 190 cm (6 ft 3)"), {"height": [190, 205]}),
    )),
    PlainQuestion("build", _("Build"), _("What was their build?"), (
        Option("thin", _("Thin"), {"build": 2}),
        Option("slim", _("Slim"), {"build": 3}),
        Option("average", _("Average"), {"build": 4}),
        Option("stocky", _("Stocky"), {"build": 5}),
        Option("heavy", _("Heavy"), {"build": 6.5}),
    ), is_drawn=True),
    PlainQuestion("skin", _("Skin tone"), _("Which is nearest to their skin tone?"), (
        Option("very_pale", _("Very pale"), {"skin_tone": 1.5}, "#f7e2d6"),
        Option("light", _("Light"), {"skin_tone": 2.5}, "#ebc4ab"),
        Option("medium", _("Medium"), {"skin_tone": 3.5}, "#d3a17d"),
        Option("light_brown", _("Light brown"), {"skin_tone": 4.5}, "#b07b55"),
        Option("brown", _("Brown"), {"skin_tone": 5.5}, "#805235"),
        Option("very_dark", _("Very dark"), {"skin_tone": 6.5}, "#4a2f22"),
    )),
    PlainQuestion("hair_length", _("Hair"), _("What was their hair like?"), (
        Option("bald", _("Bald"), {"hair_length": 1, "hair_shade": "bald"}),
        Option("balding", _("Balding"), {"hair_length": 2, "forehead_hair": 1}),
        Option("cropped", _("Cropped"), {"hair_length": 2}),
        Option("short", _("Short"), {"hair_length": 3}),
        Option("ears", _("Over the ears"), {"hair_length": 4}),
        Option("chin", _("To the chin"), {"hair_length": 5}),
        Option("long", _("Shoulders or longer"), {"hair_length": 6.5}),
    ), is_drawn=True),
    PlainQuestion("hair_colour", _("Hair colour"), _("Which is nearest to the colour of their hair?"), (
        Option("black", _("Black"), {"hair_shade": "black", "hair_colour": 7}, "#1b1a1b"),
        Option("dark_brown", _("Dark brown"), {"hair_shade": "brown", "hair_colour": 5.5}, "#46301f"),
        Option("light_brown", _("Light brown"), {"hair_shade": "brown", "hair_colour": 4.5}, "#85603c"),
        Option("red", _("Red or ginger"), {"hair_shade": "red", "hair_colour": 4}, "#b0541f"),
        Option("blond", _("Blond"), {"hair_shade": "blond", "hair_colour": 2.5}, "#dcbd7d"),
        Option("grey", _("Grey"), {"hair_shade": "grey", "hair_colour": 3.5}, "#96969a"),
        Option("white", _("White"), {"hair_shade": "white", "hair_colour": 1}, "#f2f1ee"),
    ), moot_after=("hair_length", "bald")),
    PlainQuestion("beard", _("Facial hair"), _("Did they have any facial hair, or none?"), (
        Option("none", _("None"), {"beard_style": "none", "facial_hair": 1}),
        Option("stubble", _("Stubble"), {"beard_style": "stubble", "facial_hair": 3}),
        Option("moustache", _("Moustache only"), {"beard_style": "moustache", "facial_hair": 4}),
        Option("goatee", _("Goatee"), {"beard_style": "goatee", "facial_hair": 5}),
        Option("beard", _("Beard"), {"beard_style": "beard", "facial_hair": 6}),
    ), is_drawn=True, moot_after=("sex", "woman")),
    PlainQuestion("glasses", _("Glasses"), _("Did they wear glasses, or not?"), (
        Option("none", _("No glasses"), {"spectacles": 1}),
        Option("small", _("Small or thin frames"), {"spectacles": 4}),
        Option("large", _("Large or thick frames"), {"spectacles": 5.5}),
        # They come off, and say nothing of how the person looks in a photo.
        Option("sunglasses", _("Sunglasses"), {}),
    ), is_drawn=True),
    # Any other answer than its option is the witness's own account of the marks.
    PlainQuestion("marks", _("Marks"), _("Did you notice any scars, tattoos or other marks, or none?"), (
        Option("none", _("None that I noticed"), {}),
    )),
)
# fmt: on
PLAIN = {question.key: question for question in _QUESTIONS}
MARKS = PLAIN["marks"]


def to_ask(replies: Mapping[str, Any]) -> list[PlainQuestion]:
    """In order, less those that the answers so far make moot."""
    return [each for each in _QUESTIONS if not each.moot_after or each.moot_after not in replies.items()]


def descriptors(replies: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for question in to_ask(replies):
        value = replies.get(question.key, UNSEEN)
        if option := question.option(value):
            found |= option.descriptors
        elif value != UNSEEN:
            found[question.key] = value
    return found
