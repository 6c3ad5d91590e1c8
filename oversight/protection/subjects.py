"""What is held on a gallery's subjects, and deleting it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import reduce
from pathlib import PurePosixPath

import numpy as np
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from foundation.jobs.models import Job
from labelling.crowd.jobs import request_ratings
from labelling.training import rating, snapshots
from labelling.training.erasure import forget_subjects
from labelling.training.models import Run, Snapshot
from oversight.protection.holdings import Rows, stored_files
from records.cases.models import Case
from records.gallery.galleries import clean_name
from records.gallery.models import Enrolment, FileReport, Gallery, Subject, Upload
from records.gallery.uploads import entries_of
from retrieval.interviews.models import Interview, ReferenceFace, Witness
from retrieval.memory.models import Trial
from retrieval.searches.models import Candidate, Search
from semface_core.errors import SemFaceError
from semface_core.types import Ints

SNAPSHOTS, MODELS = "snapshots with their signature", "models fitted to them (retired)"


def with_aliases(subject_ids: Collection[int]) -> QuerySet[Subject]:
    return Subject.objects.filter(Q(pk__in=subject_ids) | Q(merged_into__in=subject_ids))


def cases_relying_on(subjects: QuerySet[Subject]) -> QuerySet[Case]:
    """Those in which one of them was ranked, or shown to a witness."""
    ranked = Candidate.objects.filter(subject__in=subjects).values("search__case")
    shown = ReferenceFace.objects.filter(subject__in=subjects).values("interview__case")
    return Case.objects.filter(Q(pk__in=ranked) | Q(pk__in=shown))


def people_under_hold(gallery: Gallery) -> set[int]:
    """The ids of those whom a case under a legal hold relies on; for a second name, the person's."""
    ranked = Candidate.objects.filter(search__case__legal_hold=True).values("subject")
    shown = ReferenceFace.objects.filter(interview__case__legal_hold=True).values("subject")
    held = gallery.subjects.filter(Q(pk__in=ranked) | Q(pk__in=shown))
    return {person or pk for pk, person in held.values_list("pk", "merged_into")}


def with_mock_descriptions(subject_ids: Collection[int]) -> list[Rows]:
    """The subjects, after the interviews in which mock witnesses described them and the searches made so."""
    witnesses = list(Trial.objects.filter(target__in=subject_ids).values_list("witness", flat=True))
    interviews = Interview.objects.filter(witness__in=witnesses)
    described = [
        Search.objects.filter(pk__in=interviews.values("searches")),
        interviews,
        Witness.objects.filter(pk__in=witnesses),
    ]
    return [*(described if witnesses else []), Subject.objects.filter(pk__in=subject_ids)]


def uploads_of(gallery: Gallery, names: Collection[str]) -> list[Rows]:
    """Waiting files and refusals. Nothing points from them to the subject, so they are found by name."""
    batches = [
        pk
        for pk, name in gallery.enrolments.exclude(subject_name="").values_list("pk", "subject_name")
        if clean_name(name) in names
    ]
    with ExitStack() as archives:
        waiting = [
            upload.pk
            for upload in Upload.objects.filter(enrolment__gallery=gallery, enrolment__subject_name="")
            if any(entry.subject in names for entry in entries_of(upload, Subject.Role.SEARCH, archives))
        ]
    unattached = FileReport.objects.filter(enrolment__gallery=gallery, subject=None)
    refused = [pk for pk, path in unattached.values_list("pk", "name") if _names_one_of(path, names)]
    return [
        Enrolment.objects.filter(pk__in=batches),
        Upload.objects.filter(pk__in=waiting),
        FileReport.objects.filter(pk__in=refused),
    ]


def _names_one_of(path: str, names: Collection[str]) -> bool:
    file = PurePosixPath(path)
    return any(clean_name(part) in names for part in (file.stem, *file.parent.parts))


def require_not_being_enrolled(uploads: Rows) -> None:
    """A running job has the file open and would enrol the person again. The lock keeps one from starting."""
    jobs = Job.objects.select_for_update().filter(pk__in=uploads.values("enrolment__job"))
    if any(job.state == Job.State.RUNNING for job in jobs):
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
    retired = sum(rating.was_fitted_to(run, subject_ids) for run in gallery.runs.exclude(models_file=""))
    return +Counter({SNAPSHOTS: rewritten, MODELS: retired})


def forget(gallery: Gallery, subject_ids: Sequence[int]) -> tuple[Counter[str], list[str]]:
    """Take them out of snapshots and models. Returns the counts, and the files that this replaces."""
    training = [Run.objects.filter(gallery=gallery), Snapshot.objects.filter(run__gallery=gallery)]
    before = set(stored_files(training))
    changed = forget_subjects(gallery, subject_ids)
    request_ratings(gallery.pk)
    counts = Counter({SNAPSHOTS: changed["snapshots"], MODELS: changed["models"]})
    return +counts, sorted(before.difference(stored_files(training)))
