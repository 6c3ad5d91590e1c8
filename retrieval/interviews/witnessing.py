"""What a witness does. Each step can safely be sent twice, since a reply may be lost on the way back."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from retrieval.interviews import questions
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Answer, Confidence, Description, Interview
from retrieval.interviews.planning import lock, record, require_unfinished
from retrieval.interviews.signals import interview_sealed


@transaction.atomic
def begin(interview: Interview) -> None:
    """The witness has read the instructions."""
    lock(interview)
    if interview.begun_at:
        return
    require_unfinished(interview)
    interview.state, interview.begun_at = Interview.State.UNDER_WAY, timezone.now()
    interview.language = get_language() or ""
    interview.save()
    record(interview, "begun", instructions=interview.instructions_version)


@transaction.atomic
def lock_description(interview: Interview, **account: Any) -> None:
    """`account` holds the fields of a Description."""
    lock(interview)
    if Description.objects.filter(interview=interview, **account).exists():
        return
    require_unfinished(interview)
    if not interview.begun_at:
        raise InterviewError(_("Read the instructions first."))
    if interview.is_described:
        raise InterviewError(_("The first description is locked, and cannot be changed."))
    Description.objects.create(interview=interview, **account)
    if interview.form == Interview.Form.TEN_FACES:
        questions.choose_ten_faces(interview)
    record(interview, "described")


def finish_practice(interview: Interview) -> None:
    interview.practised_at = interview.practised_at or timezone.now()
    Interview.objects.unfinished().filter(pk=interview.pk).update(practised_at=interview.practised_at)


@transaction.atomic
def answer(interview: Interview, *, key: UUID, attribute: str, value: str, face: int | None = None) -> None:
    """Append an answer, a correction, a skip or the taking back of one."""
    lock(interview)
    whole_attribute = value in (Answer.Value.SKIP, Answer.Value.RESTORE)
    face = None if whole_attribute else face
    if stored := interview.answers.filter(key=key).values_list("attribute", "face__number", "value").first():
        if stored != (attribute, face, value):
            raise InterviewError(_("That key belongs to a different answer."))
        return
    questions.require_comparing(interview)
    if attribute not in interview.attributes:
        raise InterviewError(_("This interview does not ask about that feature."))

    on_attribute = interview.answers.filter(attribute=attribute).values_list("value", flat=True)
    if whole_attribute:
        face_id, is_correction = None, value == Answer.Value.RESTORE
    else:
        shown = interview.showings.filter(attribute=attribute, face__number=face or 0)
        if (face_id := shown.values_list("face", flat=True).first()) is None:
            raise InterviewError(_("That question has not been asked."))
        if on_attribute.filter(face=None).last() == Answer.Value.SKIP:
            raise InterviewError(_("That feature was skipped. Take back the skip to answer about it."))
        is_correction = on_attribute.filter(face=face_id).last() not in (None, value)
    interview.answers.create(
        key=key, attribute=attribute, face_id=face_id, value=value, is_correction=is_correction
    )


@transaction.atomic
def set_paused(interview: Interview, paused: bool) -> None:
    lock(interview)
    require_unfinished(interview)
    if paused != bool(interview.paused_at):
        interview.paused_at = timezone.now() if paused else None
        interview.save()
        record(interview, "paused" if paused else "resumed")


@transaction.atomic
def seal(interview: Interview, *, confidence: str) -> None:
    """A witness may stop early. Whether they said enough is judged when staff ask for a ranking."""
    lock(interview)
    if Confidence.objects.filter(interview=interview, words=confidence).exists():
        return
    questions.require_comparing(interview)
    Confidence.objects.create(interview=interview, words=confidence)
    interview.state, interview.ended_at, interview.paused_at = Interview.State.SEALED, timezone.now(), None
    interview.save()
    interview_sealed.send(Interview, interview=interview)
    record(interview, "sealed", answers=interview.answers.count())
