"""The kinds of reply, what each may hold, and how it reads in words.

| Question | Value |
|---|---|
| A plain question | One of its options, or `unseen`. For `marks`, also the witness's words |
| `likeness-N` | Face numbers from screen N, most alike first. Empty for "none of these" |
| `features` | The parts of the face that the witness remembers |
"""

from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview
from retrieval.interviews.plain import MARKS, PLAIN, UNSEEN, UNSEEN_WORDS
from semface_core.search.interview import MOST_SCREENS

MOST_PICKS = 3
LONGEST_MARKS = 500
SCREEN_OF = {f"likeness-{number}": number for number in range(1, MOST_SCREENS + 1)}
PICKS_ON = {number: question for question, number in SCREEN_OF.items()}

FEATURES = "features"
FEATURES_WORDS = _("Which of these can you still picture?")
FEATURE_NAMES = {
    "face": _("The shape of the face"),
    "eyebrows": _("The eyebrows"),
    "eyes": _("The eyes"),
    "nose": _("The nose"),
    "mouth": _("The mouth and lips"),
    "chin": _("The chin"),
}
QUESTIONS = [*PLAIN, *SCREEN_OF, FEATURES]


def checked(interview: Interview, question: str, value: Any) -> Any:
    """The value as it is stored."""
    if not interview.has_four_steps:
        raise InterviewError(_("This interview does not ask that."))
    if question in SCREEN_OF:
        if (screen := interview.screens.filter(number=SCREEN_OF[question]).first()) is None:
            raise InterviewError(_("That question has not been asked."))
        if not _is_choice_from(screen.faces, value) or len(value) > MOST_PICKS:
            raise InterviewError(
                _("Choose at most %(most)s of the faces on the screen.") % {"most": MOST_PICKS}
            )
        return value
    if question == FEATURES:
        if _is_choice_from(list(FEATURE_NAMES), value):
            return [feature for feature in FEATURE_NAMES if feature in value]
    elif value == UNSEEN or PLAIN[question].option(value):
        return value
    elif question == MARKS.key and isinstance(value, str):
        if not 0 < len(value.strip()) <= LONGEST_MARKS or not value.strip().isprintable():
            raise InterviewError(
                _("Describe the marks in one line of at most %(most)s letters.") % {"most": LONGEST_MARKS}
            )
        return value.strip()
    raise InterviewError(_("That is not one of the answers to this question."))


def _is_choice_from(offered: list[Any], value: Any) -> bool:
    is_list = isinstance(value, list) and all(type(each) is type(offered[0]) for each in value)
    return is_list and len(set(value) & set(offered)) == len(value)


def name_of(question: str) -> str:
    if question in SCREEN_OF:
        return gettext("Likenesses, screen %(number)s") % {"number": SCREEN_OF[question]}
    return gettext("Features remembered") if question == FEATURES else str(PLAIN[question].name)


def in_words(question: str, value: Any) -> str:
    if question in SCREEN_OF:
        picked = gettext("Picked, most alike first: face %(faces)s") % {"faces": ", ".join(map(str, value))}
        return picked if value else gettext("None of these")
    if question == FEATURES:
        return "; ".join(str(FEATURE_NAMES[feature]) for feature in value) or gettext("None of these")
    option = PLAIN[question].option(value)
    return str(option.words if option else UNSEEN_WORDS if value == UNSEEN else value)
