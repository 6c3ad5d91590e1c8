from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from foundation.jobs.queue import enqueue
from retrieval.interviews.models import Interview, Witness
from retrieval.interviews.signals import interview_sealed
from retrieval.memory.jobs import request_noise, score_trial
from retrieval.memory.models import Trial


@receiver(interview_sealed)
def _score(interview: Interview, **_signal: Any) -> None:
    if interview.is_mock:
        enqueue(score_trial, interview_id=interview.pk)


@receiver(post_delete, sender=Trial)
def _delete_description(instance: Trial, **_signal: Any) -> None:
    """A trial goes when its target is erased, and the participant's account of that face must go too."""
    Interview.objects.filter(witness=instance.witness_id).delete()
    Witness.objects.filter(pk=instance.witness_id).delete()
    request_noise(instance)
