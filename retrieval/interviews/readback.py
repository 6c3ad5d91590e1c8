"""A witness's answers, said back in words. It looks at reference faces only, so it gives no feedback."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from foundation.ui.wording import WORDING, Wording
from retrieval.interviews import plain, replies
from retrieval.interviews.answers import CurrentAnswers, subjects_by_face
from retrieval.interviews.models import Answer, Interview
from retrieval.searches.ranker import Ranker
from semface_core.attributes import KEYS
from semface_core.search.probe import UNSURE
from semface_core.search.testimony import Testimony

# In standard deviations between people.
SLIGHT, CLEAR = 0.3, 0.8


@dataclass(frozen=True)
class Line:
    name: str
    words: str
    question: str | None = None
    """Of a reply. A line that sums up comparisons has an `attribute` instead."""
    attribute: str | None = None
    is_skipped: bool = False


def read_back(interview: Interview, answers: CurrentAnswers) -> list[Line]:
    return [*_replies(answers), *_comparisons(interview, answers)]


def _replies(answers: CurrentAnswers) -> list[Line]:
    def in_words(question: str) -> str:
        value = answers.replies[question]
        if question in replies.SCREEN_OF and value:
            # A witness does not know the faces by number.
            return ngettext("%(count)s face picked", "%(count)s faces picked", len(value)) % {
                "count": len(value)
            }
        return replies.in_words(question, value)

    asked = [
        *(question.key for question in plain.to_ask(answers.replies)),
        *replies.SCREEN_OF,
        replies.FEATURES,
    ]
    return [Line(replies.name_of(key), in_words(key), key) for key in asked if key in answers.replies]


def _comparisons(interview: Interview, answers: CurrentAnswers) -> list[Line]:
    """A line for each attribute that was answered or skipped."""
    said = {attribute: _("Not sure") for attribute, _face in answers.values}
    said |= {at[0]: _("Answered") for at, value in answers.values.items() if value != Answer.Value.UNSURE}
    said |= dict.fromkeys(answers.skipped, _("Skipped"))
    if comparisons := answers.comparisons(subjects_by_face(interview)):
        descriptors = plain.descriptors(answers.replies)
        found = Ranker.current(interview.gallery).weigher.memory(
            Testimony(descriptors=descriptors, comparisons=comparisons)
        )
        estimates = zip(KEYS, found.estimate().mean[0], found.described, strict=True)
        compared = {key for key, _face, answer in comparisons if answer != UNSURE}
        # Most people have neither, so "none" would be read back as "About average".
        compared -= {key for key in ("spectacles", "facial_hair") if descriptors.get(key) == 1}
        said |= {
            key: _words(WORDING[key], value)
            for key, value, described in estimates
            if described and key in compared
        }
    return [
        Line(str(WORDING[key].name), said[key], attribute=key, is_skipped=key in answers.skipped)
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
