"""Which comparison comes next."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from retrieval.interviews import plain
from retrieval.interviews.answers import CurrentAnswers
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview, ReferenceFace
from retrieval.interviews.references import References
from retrieval.interviews.replies import FEATURE_NAMES, FEATURES
from retrieval.interviews.showing import require_faces, sending, showable_faces
from semface_core import attributes
from semface_core.attributes import COLUMN
from semface_core.search.form import FORM_FACES, choose_form
from semface_core.search.interview import MOST_QUESTIONS

FEWEST_QUESTIONS = 20
"""Of a witness who gave no plain answers, even where today's ratings could make little of them: ratings
improve later, and a memory does not."""
# The plain question that shows whether the witness saw each of these. The others go by part of the face.
SEEN_IF_ANSWERED = {
    "masculinity": "sex",
    "age": "age",
    "build": "build",
    "skin_tone": "skin",
    "hair_length": "hair_length",
    "forehead_hair": "hair_length",
    "hair_colour": "hair_colour",
    "facial_hair": "beard",
    "spectacles": "glasses",
}


@dataclass(frozen=True)
class Question:
    attribute: str
    face: int
    portrait: str
    answer: str | None
    """What stands, if the witness has come back to this question."""
    done: int
    at_most: int


def choose_ten_faces(interview: Interview) -> None:
    references = References(interview.gallery)
    rows = choose_form(references.signatures, references.noise, [COLUMN[key] for key in interview.attributes])
    ReferenceFace.objects.bulk_create(
        ReferenceFace(interview=interview, number=number, subject_id=references.subject_ids[row])
        for number, row in enumerate(rows, start=1)
    )


def ask_next(interview: Interview, answers: CurrentAnswers) -> Question | None:
    """None once there is nothing more to ask."""
    require_faces(interview)
    chosen = _next(interview, answers)
    return _show(interview, answers, *chosen) if chosen else None


def has_more(interview: Interview, answers: CurrentAnswers) -> bool:
    return _next(interview, answers) is not None


def ask_again(interview: Interview, answers: CurrentAnswers, attribute: str, face: int) -> Question:
    subject_id = showable_faces(interview).get(face)
    if subject_id is None or (attribute, face) not in answers.values:
        raise InterviewError(_("That question cannot be shown again."))
    return _show(interview, answers, attribute, subject_id)


def _next(interview: Interview, answers: CurrentAnswers) -> tuple[str, int] | None:
    """An attribute and a subject's id."""
    choose = _next_of_form if interview.form == Interview.Form.TEN_FACES else _next_of_short_interview
    return choose(interview, answers)


def _next_of_form(interview: Interview, answers: CurrentAnswers) -> tuple[str, int] | None:
    faces = showable_faces(interview)
    unanswered = (
        (attribute, subject_id)
        for attribute in interview.attributes
        if attribute not in answers.skipped
        for number, subject_id in faces.items()
        if (attribute, number) not in answers.values
    )
    return next(unanswered, None)


def _next_of_short_interview(interview: Interview, answers: CurrentAnswers) -> tuple[str, int] | None:
    references, given = References(interview.gallery), answers.testimony(interview)
    if not references.subject_ids:
        return None
    question = references.interviewer(given).next_question(
        given,
        [key for key in interview.attributes if _is_remembered(key, answers)],
        may_end=bool(given.descriptors) or len(answers.values) >= FEWEST_QUESTIONS,
    )
    return (question.attribute, question.reference) if question else None


def _is_remembered(attribute: str, answers: CurrentAnswers) -> bool:
    """Unless the witness has said otherwise."""
    if attribute in answers.skipped:
        return False
    if question := SEEN_IF_ANSWERED.get(attribute):
        is_asked = plain.PLAIN[question] in plain.to_ask(answers.replies)
        return is_asked and answers.replies.get(question) not in (plain.UNSEEN, "sunglasses")
    return attributes.ALL[COLUMN[attribute]].region in answers.replies.get(FEATURES, FEATURE_NAMES)


def _show(interview: Interview, answers: CurrentAnswers, attribute: str, subject_id: int) -> Question:
    with sending(interview, [subject_id]) as ((face, portrait),):
        interview.showings.create(face=face, attribute=attribute)
    answer = answers.values.get((attribute, face.number))
    return Question(attribute, face.number, portrait, answer, *progress(interview, answers))


def progress(interview: Interview, answers: CurrentAnswers) -> tuple[int, int]:
    """Questions answered, and how many there can be in all."""
    done = len(answers.values)
    if interview.form == Interview.Form.SHORT:
        return done, max(MOST_QUESTIONS, done + 1)
    return done, FORM_FACES * (len(interview.attributes) - len(answers.skipped))
