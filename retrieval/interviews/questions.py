"""Which question comes next, and the only way that a face reaches a witness."""

from base64 import b64encode
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from foundation.files import read_stored
from records.gallery.models import Photo, Subject
from retrieval.interviews.answers import CurrentAnswers, subjects_by_face
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview, ReferenceFace
from retrieval.interviews.planning import lock, require_unfinished
from retrieval.interviews.references import References
from semface_core.attributes import COLUMN
from semface_core.search.form import FORM_FACES, choose_form
from semface_core.search.interview import MOST_QUESTIONS
from semface_core.search.testimony import Testimony

FEWEST_QUESTIONS = 20
"""Even where today's ratings could make little of them: ratings improve later, and a memory does not."""


@dataclass(frozen=True)
class Question:
    attribute: str
    face: int
    portrait: str
    """A data URL. A face has no address of its own, so none can be fetched without being logged."""
    answer: str | None
    """What stands, if the witness has come back to this question."""
    done: int
    at_most: int


def require_comparing(interview: Interview) -> None:
    require_unfinished(interview)
    if not interview.is_described:
        raise InterviewError(_("Describe the person in your own words first."))


def choose_ten_faces(interview: Interview) -> None:
    references = References(interview.gallery)
    rows = choose_form(references.signatures, references.noise, [COLUMN[key] for key in interview.attributes])
    ReferenceFace.objects.bulk_create(
        ReferenceFace(interview=interview, number=number, subject_id=references.subject_ids[row])
        for number, row in enumerate(rows, start=1)
    )


def ask_next(interview: Interview, answers: CurrentAnswers) -> Question | None:
    """None once there is nothing more to ask."""
    require_comparing(interview)
    chosen = _next(interview, answers)
    return _show(interview, answers, *chosen) if chosen else None


def has_more(interview: Interview, answers: CurrentAnswers) -> bool:
    return _next(interview, answers) is not None


def ask_again(interview: Interview, answers: CurrentAnswers, attribute: str, face: int) -> Question:
    subject_id = showable_faces(interview).get(face)
    if subject_id is None or (attribute, face) not in answers.values:
        raise InterviewError(_("That question cannot be shown again."))
    return _show(interview, answers, attribute, subject_id)


def showable_faces(interview: Interview) -> dict[int, int]:
    """Subject ids by face number, less any face that has since been erased, restricted or put in doubt."""
    faces = subjects_by_face(interview)
    showable = set(Subject.objects.references().filter(pk__in=faces.values()).values_list("pk", flat=True))
    return {number: subject_id for number, subject_id in faces.items() if subject_id in showable}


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
    references = References(interview.gallery)
    if not references.subject_ids:
        return None
    question = references.interviewer.next_question(
        Testimony(comparisons=answers.statements(subjects_by_face(interview))),
        [key for key in interview.attributes if key not in answers.skipped],
        may_end=len(answers.values) >= FEWEST_QUESTIONS,
    )
    return (question.attribute, question.reference) if question else None


def _show(interview: Interview, answers: CurrentAnswers, attribute: str, subject_id: int) -> Question:
    photos = Photo.objects.filter(subject__in=Subject.objects.references().filter(pk=subject_id))
    if (photo := photos.order_by("created_at").first()) is None:
        raise InterviewError(_("That question cannot be shown again."))
    portrait = data_url(photo)
    with transaction.atomic():
        lock(interview)
        require_comparing(interview)
        if interview.paused_at:
            raise InterviewError(_("The interview is paused."))
        face = interview.faces.filter(subject=subject_id).first() or interview.faces.create(
            subject_id=subject_id, number=interview.faces.count() + 1
        )
        interview.showings.create(face=face, attribute=attribute)
    answer = answers.values.get((attribute, face.number))
    return Question(attribute, face.number, portrait, answer, *progress(interview, answers))


def progress(interview: Interview, answers: CurrentAnswers) -> tuple[int, int]:
    """Questions answered, and how many there can be in all."""
    done = len(answers.values)
    if interview.form == Interview.Form.SHORT:
        return done, max(MOST_QUESTIONS, done + 1)
    return done, FORM_FACES * (len(interview.attributes) - len(answers.skipped))


def data_url(photo: Photo) -> str:
    return "data:image/jpeg;base64," + b64encode(read_stored(photo.portrait)).decode()
