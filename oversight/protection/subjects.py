"""What is held on a gallery's subjects, and deleting it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from pathlib import PurePosixPath

import numpy as np
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from aggregation.models import Lookup
from aggregation.models import Person as VideoPerson
from foundation.jobs.models import Job
from labelling.crowd.jobs import request_ratings
from labelling.crowd.models import Comparison, Rating
from labelling.training import snapshots
from labelling.training.erasure import fitted_to, forget_subjects, stop_training_on
from labelling.training.models import Run, Snapshot
from oversight.protection import gaps, holdings
from oversight.protection.holdings import Rows, stored_files
from oversight.protection.models import Entry, Erasure
from records.cases.models import Case
from records.gallery.galleries import clean_name, next_revision
from records.gallery.models import Enrolment, FileReport, Gallery, Subject, Upload
from records.gallery.signals import subjects_changed
from records.gallery.uploads import uploads_naming
from records.gallery.vectors import BATCH
from retrieval.interviews.models import Interview, ReferenceFace, Witness
from retrieval.memory.models import Trial
from retrieval.reviews.models import Review
from retrieval.searches.models import Candidate, Search
from semface_core.errors import SemFaceError
from semface_core.types import Ints

SNAPSHOTS, MODELS = "snapshots with their signature", "models fitted to them (retired)"
MATCHED = "people in cases' videos whom face recognition matched to them (left out of bundles)"


def with_aliases(subject_ids: Collection[int]) -> QuerySet[Subject]:
    return Subject.objects.filter(Q(pk__in=subject_ids) | Q(merged_into__in=subject_ids))


def cases_relying_on(subjects: QuerySet[Subject]) -> QuerySet[Case]:
    """Those in which one of them was ranked, or shown to a witness."""
    ranked = Candidate.objects.filter(subject__in=subjects).values("search__case")
    shown = ReferenceFace.objects.filter(subject__in=subjects).values("interview__case")
    return Case.objects.filter(Q(pk__in=ranked) | Q(pk__in=shown))


def _needed() -> tuple[Rows, Rows]:
    """The places in rankings, and the faces shown to witnesses, that a case keeps from erasure."""
    held, is_open = Case.objects.filter(legal_hold=True), Case.objects.open()
    reviewed = Review.objects.filter(candidate__search__case__in=is_open).values("candidate")
    return (
        Candidate.objects.filter(Q(search__in=Search.objects.filter(case__in=held)) | Q(pk__in=reviewed)),
        ReferenceFace.objects.filter(interview__case__in=held | is_open).exclude(subject=None),
    )


def cases_keeping(subject_ids: Collection[int]) -> QuerySet[Case]:
    ranked, shown = (rows.filter(subject__in=subject_ids) for rows in _needed())
    return Case.objects.filter(
        Q(pk__in=ranked.values("search__case")) | Q(pk__in=shown.values("interview__case"))
    )


def people_kept(gallery: Gallery) -> set[int]:
    """The ids of those whom a case keeps from erasure; for a second name, the person's."""
    return {
        person or pk
        for rows in _needed()
        for pk, person in rows.filter(subject__gallery=gallery).values_list("subject", "subject__merged_into")
    }


def _matches(subject_ids: Collection[int]) -> QuerySet[Lookup]:
    ranked_in = Candidate.objects.filter(subject__in=subject_ids).values("search")
    return Lookup.objects.filter(kind=Lookup.Kind.IDENTITY, search__in=ranked_in)


def matched_in_cases(subject_ids: Collection[int]) -> int:
    """These people in videos stay: a match is no proof of who they are, and the footage is evidence."""
    return _matches(subject_ids).exclude(video__case=None).values("person").distinct().count()


def with_likenesses(subject_ids: Collection[int]) -> list[Rows]:
    """The subjects, after what mock witnesses said of them and their matches in videos outside any case."""
    witnesses = list(Trial.objects.filter(target__in=subject_ids).values_list("witness", flat=True))
    interviews = Interview.objects.filter(witness__in=witnesses)
    matched = list(_matches(subject_ids).filter(video__case=None).values_list("person", flat=True))
    searches = [
        *interviews.exclude(searches=None).values_list("searches", flat=True),
        *Lookup.objects.filter(person__in=matched).exclude(search=None).values_list("search", flat=True),
    ]
    return [
        *([Search.objects.filter(pk__in=searches)] if searches else []),
        *([interviews, Witness.objects.filter(pk__in=witnesses)] if witnesses else []),
        *([VideoPerson.objects.filter(pk__in=matched)] if matched else []),
        Subject.objects.filter(pk__in=subject_ids),
    ]


def enter(receipt: Erasure, subject_ids: Iterable[int]) -> None:
    Entry.objects.bulk_create((Entry(receipt=receipt, subject_id=pk) for pk in subject_ids), BATCH)


def restrict(gallery: Gallery, receipt: Erasure) -> None:
    """Take everyone on the receipt out of use."""
    entered = receipt.entries.values_list("subject_id", flat=True)
    set_restricted(gallery, Subject.objects.filter(pk__in=entered), True)
    receipt.add({MODELS: stop_training_on(gallery, list(entered))})


def set_restricted(gallery: Gallery, chosen: QuerySet[Subject], is_restricted: bool) -> None:
    changing = chosen.exclude(is_restricted=is_restricted)
    if changing.update(is_restricted=is_restricted, revision=next_revision(gallery.pk)):
        subjects_changed.send(Gallery, gallery_id=gallery.pk)


def delete(gallery: Gallery, subject_ids: Collection[int], receipt: Erasure) -> None:
    """Their rows, under all their names. `forget` must follow."""
    gaps.note_subjects(subject_ids, receipt)
    compared = Comparison.objects.filter(Q(left__in=subject_ids) | Q(right__in=subject_ids))
    rated = Rating.objects.filter(subject__in=subject_ids)
    if compared.exists() or rated.exists():
        request_ratings(gallery.pk)
    receipt.leave({MATCHED: matched_in_cases(subject_ids)})
    holdings.delete(holdings.with_dependants(*with_likenesses(subject_ids)), receipt)


def delete_uploads(gallery: Gallery, names: Collection[str], receipt: Erasure) -> None:
    doomed = holdings.with_dependants(*uploads_of(gallery, names))
    _require_not_being_enrolled(next(rows for rows in doomed if rows.model is Upload))
    holdings.delete(doomed, receipt)


def uploads_of(gallery: Gallery, names: Collection[str]) -> list[Rows]:
    """Waiting files and refusals. Nothing points from them to the subject, so they are found by key."""
    batches = [
        pk
        for pk, name in gallery.enrolments.exclude(subject_name="").values_list("pk", "subject_name")
        if clean_name(name) in names
    ]
    unattached = FileReport.objects.filter(enrolment__gallery=gallery, subject=None)
    lines = unattached.values_list("pk", "key", "name")
    refused = [pk for pk, key, path in lines if key in names or _names_one_of(path, names)]
    return [
        Enrolment.objects.filter(pk__in=batches),
        Upload.objects.filter(pk__in=uploads_naming(gallery, names)),
        FileReport.objects.filter(pk__in=refused),
    ]


def _names_one_of(path: str, names: Collection[str]) -> bool:
    file = PurePosixPath(path)
    return any(clean_name(part) in names for part in (file.stem, *file.parent.parts))


def _require_not_being_enrolled(uploads: Rows) -> None:
    """A running job has the file open and would enrol the person again."""
    jobs = Job.objects.filter(pk__in=uploads.values("enrolment__job"))
    if jobs.filter(state=Job.State.RUNNING).exists():
        raise SemFaceError(
            _("An upload with this person in it is being enrolled. Wait for it, or cancel it, and try again.")
        )


def _ids_in_snapshots(gallery: Gallery) -> Iterator[Ints]:
    return map(snapshots.subject_ids_in, stored_files([Snapshot.objects.filter(run__gallery=gallery)]))


def remembered_but_gone(gallery: Gallery) -> list[int]:
    """The deleted subjects who are still in a snapshot, as is everyone that a model was fitted to."""
    remembered = reduce(np.union1d, _ids_in_snapshots(gallery), np.empty(0, np.int64))
    return np.setdiff1d(remembered, list(gallery.subjects.values_list("pk", flat=True))).tolist()


def in_training(gallery: Gallery, subject_ids: Sequence[int]) -> Counter[str]:
    """What `forget` would change."""
    rewritten = sum(bool(np.isin(subject_ids, ids).any()) for ids in _ids_in_snapshots(gallery))
    return +Counter({SNAPSHOTS: rewritten, MODELS: len(fitted_to(gallery, subject_ids))})


def forget(gallery: Gallery, subject_ids: Sequence[int]) -> tuple[Counter[str], list[str]]:
    """Take them out of snapshots and models. Returns the counts, and the files that this replaces."""
    training = [Run.objects.filter(gallery=gallery), Snapshot.objects.filter(run__gallery=gallery)]
    before = set(stored_files(training))
    changed = forget_subjects(gallery, subject_ids)
    counts = Counter({SNAPSHOTS: changed["snapshots"], MODELS: changed["models"]})
    return +counts, sorted(before.difference(stored_files(training)))
