"""Screens of reference faces, from which the witness picks those that look most like the person."""

import random
from dataclasses import dataclass

from django.utils.translation import gettext as _

from retrieval.interviews.answers import CurrentAnswers, subjects_by_face
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview
from retrieval.interviews.references import References
from retrieval.interviews.replies import FEATURES, PICKS_ON
from retrieval.interviews.showing import require_faces, sending, showable_faces

SCREEN_SIZE = 18
"""Three rows on a laptop and six on a phone."""


@dataclass(frozen=True)
class Likeness:
    face: int
    portrait: str


@dataclass(frozen=True)
class Likenesses:
    number: int
    question: str
    faces: list[Likeness]
    picked: list[int] | None
    """What stands, if the witness has come back to this screen."""


def ask_next(interview: Interview, answers: CurrentAnswers) -> Likenesses | None:
    """None once there is no further screen."""
    require_faces(interview)
    if not interview.has_four_steps or FEATURES in answers.replies or answers.values:
        return None
    number = len(answers.screens)
    if number and PICKS_ON[number] not in answers.replies and _still_there(interview, answers, number):
        return ask_again(interview, answers, number)
    if number + 1 not in PICKS_ON:
        return None
    subjects = subjects_by_face(interview)
    seen = {subjects.get(face) for faces in answers.screens.values() for face in faces}
    given = answers.testimony(interview)
    chosen = References(interview.gallery).interviewer(given).next_screen(given, SCREEN_SIZE)
    if not (fresh := [pk for pk in chosen or () if pk not in seen]):
        return None
    # A face's place must say nothing of how well it fits. The seed gives two devices the same screen.
    random.Random(interview.pk).shuffle(fresh)
    return _show(interview, answers, number + 1, fresh)


def ask_again(interview: Interview, answers: CurrentAnswers, number: int) -> Likenesses:
    if number not in answers.screens:
        raise InterviewError(_("That question cannot be shown again."))
    return _show(interview, answers, number, _still_there(interview, answers, number))


def _still_there(interview: Interview, answers: CurrentAnswers, number: int) -> list[int]:
    showable = showable_faces(interview)
    return [showable[face] for face in answers.screens[number] if face in showable]


def _show(interview: Interview, answers: CurrentAnswers, number: int, subject_ids: list[int]) -> Likenesses:
    with sending(interview, subject_ids, small=True) as faces:
        interview.screens.create(number=number, faces=[face.number for face, _portrait in faces])
    shown = [Likeness(face.number, portrait) for face, portrait in faces]
    return Likenesses(number, PICKS_ON[number], shown, answers.replies.get(PICKS_ON[number]))
