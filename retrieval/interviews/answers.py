"""What an interview's log of answers amounts to."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Answer, Interview
from semface_core.search.testimony import Comparison, Testimony

SIGN: dict[str, int] = {Answer.Value.MORE: 1, Answer.Value.LESS: -1, Answer.Value.UNSURE: 0}


@dataclass
class CurrentAnswers:
    """The answers that stand, after corrections and skips."""

    values: dict[tuple[str, int], str] = field(default_factory=dict)
    """By attribute and face number, in the order first answered. None is on a skipped attribute."""
    skipped: set[str] = field(default_factory=set)
    just_skipped: str | None = None
    """The attribute, if the last entry is a skip."""

    @classmethod
    def of(cls, interview: Interview) -> "CurrentAnswers":
        answers = cls()
        for attribute, face, value in interview.answers.values_list("attribute", "face__number", "value"):
            answers.just_skipped = attribute if value == Answer.Value.SKIP else None
            if value == Answer.Value.SKIP:
                answers.skipped.add(attribute)
            elif value == Answer.Value.RESTORE:
                answers.skipped.discard(attribute)
            else:
                answers.values[attribute, face] = value
        answers.values = {at: value for at, value in answers.values.items() if at[0] not in answers.skipped}
        return answers

    def statements(self, subjects: dict[int, int]) -> list[Comparison]:
        """The answers about these faces, given as subject ids by face number."""
        return [
            (attribute, subjects[face], SIGN[value])
            for (attribute, face), value in self.values.items()
            if face in subjects
        ]


def subjects_by_face(interview: Interview) -> dict[int, int]:
    """Erased faces are left out."""
    return dict(interview.faces.exclude(subject=None).values_list("number", "subject"))


def statements(interview: Interview) -> list[Comparison]:
    """The probe of a sealed interview. Every ranking starts here, so none exists before the seal."""
    if not interview.is_sealed:
        raise InterviewError(
            _("%(interview)s is not sealed, so nothing can be ranked.") % {"interview": interview}
        )
    if not interview.witness.is_usable:
        raise InterviewError(
            _("The witness of %(interview)s has been erased or restricted.") % {"interview": interview}
        )
    return CurrentAnswers.of(interview).statements(subjects_by_face(interview))


def testimony(interview: Interview) -> Testimony:
    return Testimony(interview.witness.pseudonym, comparisons=statements(interview))
