from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from foundation.jobs import queue, runner, sweep
from foundation.jobs.models import Job, Queue
from foundation.jobs.registry import KINDS, JobKind
from semface_core.errors import SemFaceError


@pytest.fixture
def kind(db, monkeypatch):
    def declare(handler, every=None):
        monkeypatch.setitem(KINDS, "trial", JobKind("trial", handler, Queue.QUICK, every))
        return KINDS["trial"]

    return declare


def state_of(job):
    job.refresh_from_db()
    return job.state


def lose_worker_of(job):
    Job.objects.filter(pk=job.pk).update(state="running", attempt=job.attempt + 1, lease_until=timezone.now())


def test_a_message_delivered_twice_runs_the_job_once(kind):
    calls = []
    job = queue.enqueue(kind(lambda progress, number: calls.append(number)), number=7)
    runner.run(job.pk)
    runner.run(job.pk)
    assert calls == [7]
    assert state_of(job) == "done"


def test_a_job_lost_with_its_worker_runs_again(kind, run_jobs):
    job = queue.enqueue(kind(lambda progress: None))
    lose_worker_of(job)
    sweep.sweep()
    run_jobs()
    assert (state_of(job), job.attempt) == ("done", 2)


def test_a_job_that_keeps_killing_its_worker_is_given_up(kind):
    job = queue.enqueue(kind(lambda progress: None))
    while state_of(job) == "queued":
        lose_worker_of(job)
        sweep.sweep()
    assert (job.state, job.attempt) == ("failed", runner.MAX_ATTEMPTS)


def test_delayed_requests_share_one_job_and_an_urgent_one_brings_it_forward(kind):
    trial = kind(lambda progress: None)
    job = queue.enqueue(trial, key="k", delay=60)
    assert queue.enqueue(trial, key="k", delay=60) == job
    runner.run(job.pk)
    assert state_of(job) == "queued"
    runner.run(queue.enqueue(trial, key="k").pk)
    assert state_of(job) == "done"


def test_jobs_with_one_key_never_overlap(kind):
    second_states = []

    def handler(progress):
        if not second_states:
            second = queue.enqueue(KINDS["trial"], key="k")
            runner.run(second.pk)
            second_states.append(state_of(second))

    runner.run(queue.enqueue(kind(handler), key="k").pk)
    assert second_states == ["queued"]


def test_a_cancelled_job_stops_at_its_next_report(kind):
    reached = []

    def handler(progress):
        queue.cancel(job)
        progress(1, 2, "Half way")
        reached.append("end")

    job = queue.enqueue(kind(handler))
    runner.run(job.pk)
    assert (state_of(job), reached) == ("cancelled", [])


def test_a_failure_keeps_its_cause_and_only_its_owner_may_retry(kind, client_of, investigator, outsider):
    def handler(progress):
        raise SemFaceError("No models.")

    job = queue.enqueue(kind(handler), by=investigator)
    runner.run(job.pk)
    assert (state_of(job), job.error) == ("failed", "No models.")
    assert b"No models." in client_of(investigator).get(reverse("dashboard:home")).content
    assert client_of(outsider).post(reverse("jobs:retry", args=[job.pk])).status_code == 404
    client_of(investigator).post(reverse("jobs:retry", args=[job.pk]))
    assert state_of(job) == "queued"


def test_a_scheduled_job_is_queued_once_per_interval(kind):
    kind(lambda progress: None, every=timedelta(hours=1))
    trials = Job.objects.filter(kind="trial")
    sweep.queue_scheduled_jobs()
    runner.run(trials.get().pk)
    sweep.queue_scheduled_jobs()
    assert trials.count() == 1
    trials.update(created_at=timezone.now() - timedelta(hours=2))
    sweep.queue_scheduled_jobs()
    assert trials.count() == 2
