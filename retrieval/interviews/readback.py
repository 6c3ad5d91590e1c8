"""A witness's answers, said back in words. It looks at reference faces only, so it gives no feedback."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from foundation.ui.wording import WORDING, Wording
from retrieval.interviews.answers import CurrentAnswers, subjects_by_face
from retrieval.interviews.models import Answer, Interview
from retrieval.searches.ranker import Ranker
from semface_core.attributes import KEYS
from semface_core.search.testimony import Testimony

# In standard deviations between people.
SLIGHT, CLEAR = 0.3, 0.8


@dataclass(frozen=True)
class Line:
    attribute: str
    name: str
    words: str
    is_skipped: bool


def read_back(interview: Interview, answers: CurrentAnswers) -> list[Line]:
    """A line for each attribute that was answered or skipped."""
    said = {attribute: _("Not sure") for attribute, _face in answers.values}
    said |= {at[0]: _("Answered") for at, value in answers.values.items() if value != Answer.Value.UNSURE}
    said |= dict.fromkeys(answers.skipped, _("Skipped"))
    if statements := answers.statements(subjects_by_face(interview)):
        found = Ranker.current(interview.gallery).weigher.memory(Testimony(comparisons=statements))
        estimates = zip(KEYS, found.estimate().mean[0], found.described, strict=True)
        said |= {key: _words(WORDING[key], value) for key, value, described in estimates if described}
    return [
        Line(key, str(WORDING[key].name), said[key], key in answers.skipped)
        for key in interview.attributes
        if key in said
    ]


def _words(wording: Wording, value: float) -> str:
    if abs(value) < SLIGHT:
        return _("About average")
    trait = {"trait": wording.more if value > 0 else wording.less}
    if abs(value) < CLEAR:
        # Translators: the trait is a whole answer, such as "Narrower nose".
        return _("%(trait)s than average") % trait
    return _("%(trait)s than most people") % trait
