"""No model stays in use, or comes back, that was fitted to labels or people since taken away."""

import pytest

from foundation.jobs.runner import TryAgainError
from labelling.crowd import joining
from labelling.training import fitting, publishing, snapshots
from oversight.protection.erasure import erase
from oversight.protection.people import WorkerPerson
from semface_core.errors import RefusedInputError


def add_worker(gallery, name):
    worker = gallery.workers.create(source="imported", name=name)
    left, right = gallery.subjects.references()[:2]
    gallery.comparisons.create(worker=worker, attribute=0, left=left, right=right, outcome=1)
    return worker


def test_the_clean_run_is_published_however_much_worse(rated_gallery, run_jobs, monkeypatch):
    before = snapshots.published(rated_gallery).run
    withdraws, is_erased = (add_worker(rated_gallery, name) for name in ("ann", "bob"))
    fitting.train(rated_gallery)
    monkeypatch.setattr(publishing, "why_worse", lambda run, current: "Accuracy fell.")
    for leave, labels_left in (
        (lambda: joining.withdraw(withdraws), 1),
        (lambda: erase(WorkerPerson(is_erased)), 0),
    ):
        with_theirs = snapshots.published(rated_gallery).run
        leave()
        run_jobs()
        assert snapshots.published(rated_gallery).run.label_count == labels_left
        with pytest.raises(RefusedInputError, match="withdrawn"):
            publishing.publish(with_theirs)
    publishing.publish(before)


def test_a_fit_starts_over_if_a_worker_withdraws_while_it_runs(rated_gallery):
    worker, runs = add_worker(rated_gallery, "ann"), rated_gallery.runs.count()

    def withdraw(done, total, message=""):
        if message.startswith("Fitting"):
            joining.withdraw(worker)

    with pytest.raises(TryAgainError):
        fitting.train(rated_gallery, progress=withdraw)
    assert rated_gallery.runs.count() == runs
