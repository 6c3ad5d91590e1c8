import errno
import logging
import socket
import subprocess
import time
from unittest import mock

import pytest
from django.db import OperationalError
from django.test import Client
from django.urls import reverse

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import KINDS, JobKind
from records.accounts import tokens
from tests import needs
from tests.crowd.support import Visitor, add_subjects, open_study

API = "/api/galleries/"
UPLOAD = "multipart/form-data; boundary=x"
NAME = "Alice Example"


@pytest.fixture
def log(caplog):
    """Everything logged, as the real handler would write it."""
    real = next(handler for handler in logging.root.handlers if handler.name == "stderr")
    caplog.handler.setFormatter(real.formatter)
    return caplog


def claiming(client, megabytes, content_type, path=API):
    """The body is never sent, so reading it would fail the test."""
    return client.generic("POST", path, b"-", content_type, CONTENT_LENGTH=str(megabytes * 10**6))


def test_oversized_requests_are_refused_from_their_headers(client, client_of, researcher):
    staff = client_of(researcher)
    assert claiming(staff, 6, "application/json").json() == {"detail": "The request is larger than 5 MB."}
    assert claiming(staff, 5001, UPLOAD).json() == {"detail": "The request is larger than 5,000 MB."}
    assert claiming(Client(enforce_csrf_checks=True), 6, UPLOAD, "/sign-in/").status_code == 413


def test_a_token_may_upload_large_files(researcher, gallery, tmp_path):
    (tmp_path / "large.jpg").write_bytes(bytes(6 * 10**6))
    script = Client(headers={"Authorization": f"Bearer {tokens.issue(researcher, name='script')}"})
    with (tmp_path / "large.jpg").open("rb") as file:
        assert script.post(f"{API}{gallery.pk}/enrolments/", {"files": file}).status_code == 202


def test_deep_json_and_null_characters_are_refused(client_of, researcher):
    client = client_of(researcher)
    assert "nested too deeply" in client.post(API, "[" * 10**5, "application/json").json()["detail"]
    assert client.get("/galleries/?q=%00").status_code == 400


def test_a_flood_is_refused_without_a_query_until_the_minute_ends(settings, db, django_assert_num_queries):
    settings.REQUESTS_PER_MINUTE, settings.REDIS_URL = 3, ""
    client = Client()
    assert [client.get("/health/").status_code for _request in range(3)] == [200] * 3
    with django_assert_num_queries(0):
        refused = client.get("/health/")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 61
    assert client.get("/health/", REMOTE_ADDR="127.0.0.2").status_code == 200
    # Other visitors at the address go on, until together they reach its limit.
    assert [client.get(f"/{n}/").status_code for n in range(13)] == [404] * 12 + [429]
    with mock.patch("time.time", return_value=time.time() + 61):
        assert client.get("/health/").status_code == 200


@pytest.mark.parametrize(("proxies", "seen"), [(0, "127.0.0.1"), (1, "127.0.0.4"), (2, "127.0.0.3")])
def test_only_the_addresses_that_proxies_added_are_believed(settings, client, db, proxies, seen):
    settings.PROXIES = proxies
    response = client.get("/health/", headers={"X-Forwarded-For": "127.0.0.2, 127.0.0.3, 127.0.0.4"})
    assert response.wsgi_request.META["REMOTE_ADDR"] == seen


@pytest.mark.parametrize(
    ("forwarded", "seen"),
    [("127.0.0.4:{}", "127.0.0.4"), ("[::1]:{}", "::1"), ("::1", "::1"), ("unknown", "127.0.0.1")],
)
def test_a_proxy_that_adds_a_port_does_not_stop_the_lock_out(settings, client, researcher, forwarded, seen):
    settings.PROXIES = 1
    for port in range(50000, 50005):
        wrong = {"username": "researcher", "password": "wrong"}
        response = client.post("/sign-in/", wrong, headers={"X-Forwarded-For": forwarded.format(port)})
    assert (response.status_code, response.wsgi_request.META["REMOTE_ADDR"]) == (429, seen)


def test_processes_share_their_counts_and_count_alone_while_redis_is_down(settings, db, tmp_path):
    def statuses():
        return [process.get("/health/").status_code for _turn in range(2) for process in processes]

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings.REQUESTS_PER_MINUTE, settings.REDIS_URL = 3, f"redis://127.0.0.1:{port}"
    # Each client loads middleware of its own, as a process does.
    processes = [Client(), Client()]
    command = [needs.program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as redis:
        try:
            next(line for line in redis.stdout if "Ready to accept" in line)
            assert statuses() == [200, 200, 200, 429]
        finally:
            redis.kill()
    assert [*statuses(), *statuses()] == [200] * 6 + [429] * 2


def test_pages_allow_no_inline_or_foreign_content(client, db):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    assert not any(word in policy for word in ("unsafe", "*", "http"))


def test_a_database_that_is_down_is_named_even_before_the_view(client_of, researcher):
    client = client_of(researcher)
    client.raise_request_exception = False
    with mock.patch("django.contrib.sessions.backends.db.SessionStore.load", side_effect=OperationalError):
        response = client.get("/galleries/")
    assert response.status_code == 503
    assert "not answering" in response.text


def test_a_full_disk_is_named_and_the_client_told_to_retry(client_of, researcher):
    client = client_of(researcher)
    client.raise_request_exception = False
    with mock.patch("records.gallery.galleries.create_gallery", side_effect=OSError(errno.ENOSPC, "Full")):
        response = client.post(API, {"name": "new"})
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "disk is full" in response.json()["detail"]


def test_a_failed_request_logs_its_route_and_code_but_no_key_or_data(log, gallery):
    add_subjects(gallery)
    visitor = Visitor(open_study(gallery)).start()
    visitor.client.raise_request_exception = False
    with mock.patch("labelling.crowd.work.resume", side_effect=KeyError(NAME)):
        assert visitor.client.get(reverse("crowd:work", args=[visitor.worker.key])).status_code == 500
    assert "500 on /crowd/work/<slug:key>/" in log.text
    assert "KeyError" in log.text
    assert "worker.py" in log.text
    assert NAME not in log.text
    assert visitor.worker.key not in log.text


def test_a_failed_job_and_a_failed_sign_in_log_no_name(log, client, run_jobs, monkeypatch):
    def fail(progress):
        raise ValueError(NAME) from FileNotFoundError(errno.ENOENT, "No such file", NAME)

    monkeypatch.setitem(KINDS, "fail", JobKind("fail", fail, Queue.QUICK, None))
    enqueue(KINDS["fail"])
    run_jobs(allow_failure=True)
    client.post("/sign-in/", {"username": NAME, "password": "wrong"})
    assert "FileNotFoundError: No such file\nwhich led to" in log.text
    assert NAME not in log.text
