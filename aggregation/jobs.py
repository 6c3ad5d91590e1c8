"""The handlers import their work late, because the web process loads this module and never the models."""

from aggregation.models import Lookup, Person, Video
from foundation.jobs.models import Queue
from foundation.jobs.registry import Progress, job


@job(Queue.VIDEO)
def analyse_video(progress: Progress, video_id: int) -> None:
    from aggregation import processing

    if video := Video.objects.filter(pk=video_id, analysed_at=None, purged_at=None).first():
        processing.analyse(video, progress)


@job(Queue.QUICK)
def weigh_frames(progress: Progress, person_id: int) -> None:
    from aggregation import pooling

    if person := Person.objects.filter(pk=person_id).first():
        pooling.weigh(person)


def _finish(progress: Progress, lookup_id: int) -> None:
    from aggregation import searching

    if lookup := Lookup.objects.filter(pk=lookup_id, finished_at=None).first():
        searching.finish(lookup, progress)


@job(Queue.QUICK)
def look_up_person(progress: Progress, lookup_id: int) -> None:
    _finish(progress, lookup_id)


@job(Queue.VIDEO)
def rank_people_by_description(progress: Progress, lookup_id: int) -> None:
    _finish(progress, lookup_id)
