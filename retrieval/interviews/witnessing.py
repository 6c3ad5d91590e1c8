"""What a witness does. Each step can safely be sent twice, since a reply may be lost on the way back."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from retrieval.interviews import questions, replies
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Answer, Confidence, Description, Interview, Reply
from retrieval.interviews.planning import lock, record, require_unfinished
from retrieval.interviews.showing import require_described, require_faces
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
def answer(
    interview: Interview,
    *,
    key: UUID,
    attribute: str,
    value: str,
    face: int | None = None,
    as_of: datetime | None = None,
) -> Answer:
    """Append an answer, a correction, a skip or the taking back of one.

    `as_of` is when the question was sent. If it has been answered since, this answer was held up on another
    device, and corrects nothing: the witness never saw what it would replace.
    """
    lock(interview)
    whole_attribute = value in (Answer.Value.SKIP, Answer.Value.RESTORE)
    face = None if whole_attribute else face
    if stored := interview.answers.filter(key=key).select_related("face").first():
        if (stored.attribute, stored.face and stored.face.number, stored.value) != (attribute, face, value):
            raise InterviewError(_("That key belongs to a different answer."))
        return stored
    require_described(interview)
    if attribute not in interview.attributes:
        raise InterviewError(_("This interview does not ask about that feature."))

    rivals = interview.answers.filter(attribute=attribute, is_late=False)
    if whole_attribute:
        face_id, is_correction = None, value == Answer.Value.RESTORE
    else:
        shown = interview.showings.filter(attribute=attribute, face__number=face or 0)
        if (face_id := shown.values_list("face", flat=True).first()) is None:
            raise InterviewError(_("That question has not been asked."))
        rivals = rivals.filter(Q(face=face_id) | Q(face=None))
        is_correction = _last(rivals.filter(face=face_id)) not in (None, value)
    is_late = _has_changed_since(rivals, as_of)
    if not (is_late or whole_attribute) and _last(rivals.filter(face=None)) == Answer.Value.SKIP:
        raise InterviewError(_("That feature was skipped. Take back the skip to answer about it."))
    return interview.answers.create(
        key=key,
        attribute=attribute,
        face_id=face_id,
        value=value,
        is_correction=is_correction and not is_late,
        is_late=is_late,
    )


@transaction.atomic
def reply(
    interview: Interview, *, key: UUID, question: str, value: Any, as_of: datetime | None = None
) -> Reply:
    """Append a plain answer, the picks on a screen, or the features remembered, as `answer` does."""
    lock(interview)
    value = replies.checked(interview, question, value)
    if stored := interview.replies.filter(key=key).first():
        if (stored.question, stored.value) != (question, value):
            raise InterviewError(_("That key belongs to a different answer."))
        return stored
    require_described(interview)
    rivals = interview.replies.filter(question=question, is_late=False)
    is_late = _has_changed_since(rivals, as_of)
    is_correction = not is_late and _last(rivals) not in (None, value)
    return interview.replies.create(
        key=key, question=question, value=value, is_correction=is_correction, is_late=is_late
    )


def _last(log: QuerySet[Answer] | QuerySet[Reply]) -> Any:
    return log.values_list("value", flat=True).last()


def _has_changed_since(log: QuerySet[Answer] | QuerySet[Reply], moment: datetime | None) -> bool:
    return moment is not None and log.filter(at__gt=moment, is_late=False).exists()


def set_checking(interview: Interview, is_checking: bool) -> None:
    interview.is_checking = is_checking
    Interview.objects.unfinished().filter(pk=interview.pk).update(is_checking=is_checking)


@transaction.atomic
def set_paused(interview: Interview, paused: bool) -> None:
    lock(interview)
    require_unfinished(interview)
    if paused != bool(interview.paused_at):
        interview.paused_at = timezone.now() if paused else None
        interview.save()
        record(interview, "paused" if paused else "resumed")


@transaction.atomic
def seal(interview: Interview, *, confidence: str, as_of: datetime | None = None) -> None:
    """A witness may stop early. Whether they said enough is judged when staff ask for a ranking."""
    lock(interview)
    if Confidence.objects.filter(interview=interview, words=confidence).exists():
        return
    require_faces(interview)
    if any(_has_changed_since(log.all(), as_of) for log in (interview.answers, interview.replies)):
        raise InterviewError(_("Your answers have changed on another device. Please check them again."))
    Confidence.objects.create(interview=interview, words=confidence)
    interview.state, interview.ended_at, interview.paused_at = Interview.State.SEALED, timezone.now(), None
    interview.save()
    interview_sealed.send(Interview, interview=interview)
    record(interview, "sealed", answers=interview.answers.count() + interview.replies.count())
