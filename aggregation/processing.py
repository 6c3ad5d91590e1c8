"""The analysis of a stored video. It loads the models, so only workers import this."""

import tempfile
from typing import IO

import numpy as np
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation import people, pooling, videos
from aggregation.models import Face, LikelyMerge, Person, Video
from foundation.jobs.registry import Progress
from foundation.jobs.runner import TryAgainError
from semface_core import arrays
from semface_core.errors import SemFaceError
from semface_core.saan.aggregator import aggregator_for
from semface_core.types import Ints
from semface_core.video.analysis import follow_faces, outline
from semface_core.video.frames import Frame
from semface_core.video.grouping import group, group_as_one
from semface_core.video.preview import Preview
from semface_core.video.tracking import Moment, Track
from semface_core.vision.embedder import embedder_for


def analyse(video: Video, progress: Progress) -> None:
    """Each track is stored as it ends, as a person with no number, so memory holds none of its pictures."""
    video.people.all().delete()
    try:
        with video.original.open() as original, tempfile.TemporaryFile() as copy:
            _analyse(video, original.file, copy, progress)
    except BaseException:
        # A cancelled analysis must leave no faces behind.
        video.people.filter(number=None).delete()
        raise


def _analyse(video: Video, original: IO[bytes], copy: IO[bytes], progress: Progress) -> None:
    embedder, aggregator = embedder_for(video.pack), aggregator_for(video.pack)
    drafts, outlines = [], []
    with videos.open_footage(video, original) as clip, Preview(clip, copy) as preview:
        task = _("Finding faces")

        def each_frame(frame: Frame) -> None:
            total = clip.duration and max(clip.duration, frame.time)
            progress(int(frame.time * 10), int((total or 0) * 10), task)
            preview.add(frame)

        for track in follow_faces(clip, embedder, aggregator, each_frame):
            drafts.append(_store(video, track))
            outlines.append(outline(track, aggregator))
    video.model, video.aggregator = embedder.model_id, aggregator.version
    video.duration, video.damage, video.breaks = clip.read_until, clip.damage, clip.breaks
    video.width, video.height = clip.width, clip.height

    as_one = video.stills and video.shows_one_person
    grouping = group_as_one(outlines) if as_one else group(outlines, aggregator.calibration)
    kept = _join(video, drafts, grouping.numbers)
    LikelyMerge.objects.bulk_create(
        LikelyMerge(person=kept[first], other=kept[second]) for first, second in grouping.likely_merges
    )
    for done, person in enumerate(kept):
        progress(done, len(kept), _("Weighing frames"))
        people.refresh(person)
        pooling.weigh(person)
    video.preview.save("preview", File(copy), save=False)
    try:
        _publish(video, kept)
    except BaseException:
        video.preview.delete(save=False)
        raise


def _store(video: Video, track: Track) -> int:
    person = Person.objects.create(video=video)
    Face.objects.bulk_create([_face(person, moment) for moment in track.moments])
    return person.pk


def _face(person: Person, moment: Moment) -> Face:
    best, picture = moment.best, moment.picture
    assert picture
    measured = {"mesh": picture.mesh, "embedding": best.embedding, "cues": best.cues}
    face = Face(
        person=person,
        time=best.time,
        start=moment.start,
        end=moment.end,
        box=picture.place,
        flaw=best.flaw,
        quality=best.quality,
        measured=b""
        if best.flaw
        else arrays.dump({name: np.asarray(each) for name, each in measured.items()}),
    )
    face.picture.save("face", ContentFile(picture.jpeg), save=False)
    return face


def _join(video: Video, drafts: list[int], numbers: Ints) -> list[Person]:
    kept = []
    for number in np.unique(numbers):
        first, *others = (drafts[row] for row in np.flatnonzero(numbers == number))
        if others:
            Face.objects.filter(person__in=others).update(person=first)
            Person.objects.filter(pk__in=others).delete()
        kept.append(Person(pk=first, video=video))
    return kept


@transaction.atomic
def _publish(video: Video, kept: list[Person]) -> None:
    if videos.lock(video).purged_at:
        raise SemFaceError(_("The footage was purged before its analysis ended."))
    if set(video.people.values_list("pk", flat=True)) != {person.pk for person in kept}:
        raise TryAgainError("Another worker had begun the same video.")
    for number, person in enumerate(kept, video.numbers_used + 1):
        person.number = number
    Person.objects.bulk_update(kept, ["number"], batch_size=200)
    video.numbers_used, video.analysed_at = video.numbers_used + len(kept), timezone.now()
    read = ["width", "height", "duration", "damage", "breaks"]
    video.save(update_fields=[*read, "preview", "model", "aggregator", "numbers_used", "analysed_at"])
