"""What an interview's logs amount to."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from retrieval.interviews import plain
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Answer, Interview
from retrieval.interviews.replies import PICKS_ON
from retrieval.searches.probes import ANSWERS
from semface_core.errors import RefusedInputError
from semface_core.search.testimony import Comparison, Screen, Testimony
from semface_core.words.reading import read


@dataclass
class CurrentAnswers:
    """The answers that stand, after corrections and skips."""

    values: dict[tuple[str, int], str] = field(default_factory=dict)
    """Comparisons by attribute and face number, in the order first answered. None on a skipped attribute."""
    skipped: set[str] = field(default_factory=set)
    just_skipped: str | None = None
    """The attribute, if the last entry is a skip."""
    replies: dict[str, Any] = field(default_factory=dict)
    screens: dict[int, list[int]] = field(default_factory=dict)
    """The face numbers on each screen of likenesses that was shown."""

    @classmethod
    def of(cls, interview: Interview) -> "CurrentAnswers":
        answers = cls(
            replies=dict(interview.replies.filter(is_late=False).values_list("question", "value")),
            screens=dict(interview.screens.reverse().values_list("number", "faces")),
        )
        log = interview.answers.filter(is_late=False).values_list("attribute", "face__number", "value")
        for attribute, face, value in log:
            answers.just_skipped = attribute if value == Answer.Value.SKIP else None
            if value == Answer.Value.SKIP:
                answers.skipped.add(attribute)
            elif value == Answer.Value.RESTORE:
                answers.skipped.discard(attribute)
            else:
                answers.values[attribute, face] = value
        answers.values = {at: value for at, value in answers.values.items() if at[0] not in answers.skipped}
        return answers

    def comparisons(self, subjects: dict[int, int]) -> list[Comparison]:
        """The answers about these faces, given as subject ids by face number."""
        return [
            (attribute, subjects[face], ANSWERS[value])
            for (attribute, face), value in self.values.items()
            if face in subjects
        ]

    def testimony(self, interview: Interview) -> Testimony:
        """All that the witness has given so far. Only `testimony()` may be ranked on."""
        subjects, description = subjects_by_face(interview), interview.description

        def present(faces: list[int]) -> tuple[int, ...]:
            return tuple(subjects[face] for face in faces if face in subjects)

        picks = {at: self.replies[question] for at, question in PICKS_ON.items() if question in self.replies}
        day = description.seen_on or description.given_on or timezone.localdate(description.locked_at)
        given = Testimony(
            interview.witness.pseudonym,
            descriptors=plain.descriptors(self.replies),
            # Picks that have all been erased must not read as "none of these".
            screens=[
                Screen(present(self.screens[number]), present(picked))
                for number, picked in picks.items()
                if present(picked) or not picked
            ],
            comparisons=self.comparisons(subjects),
            seen_on=day.isoformat(),
        )
        return given if why_unread(description.words) else replace(given, statement=read(description.words))


def why_unread(words: str) -> str:
    """Why a witness's words cannot be searched, if so. They are kept, and the rest is searched."""
    try:
        read(words)
    except RefusedInputError as refusal:
        return str(refusal)
    return ""


def subjects_by_face(interview: Interview) -> dict[int, int]:
    """Erased faces are left out."""
    return dict(interview.faces.exclude(subject=None).values_list("number", "subject"))


def testimony(interview: Interview) -> Testimony:
    """The probe of a sealed interview. Every ranking starts here, so none exists before the seal."""
    if not interview.is_sealed:
        raise InterviewError(
            _("%(interview)s is not sealed, so nothing can be ranked.") % {"interview": interview}
        )
    if not interview.witness.is_usable:
        raise InterviewError(
            _("The witness of %(interview)s has been erased or restricted.") % {"interview": interview}
        )
    return CurrentAnswers.of(interview).testimony(interview)
