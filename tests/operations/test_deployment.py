"""One installation's life in real processes: embedded, backed up, then moved to PostgreSQL, Redis and S3."""

import base64
import itertools
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from semface_core.attributes import KEYS
from semface_site import serving
from tests import needs, services, support
from tests.installation import Api, Installation, children_of, wait_until_healthy
from tests.services import wait_for

pytestmark = pytest.mark.services

ASKED = ("nose_width", "face_width", "lip_thickness", "eye_size", "mouth_width")
REFERENCES, PEOPLE = range(support.REFERENCES), range(support.REFERENCES, support.REFERENCES + 4)
JOB_BEGAN = re.compile(r"Job (\S+) \((\w+)\) began")
PUBLIC_URL = "https://localhost"


class ProxiedApi(Api):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.headers["X-Forwarded-Proto"] = "https"


def has_more(key, one, other):
    return (
        support.faces()[one].attributes[KEYS.index(key)] > support.faces()[other].attributes[KEYS.index(key)]
    )


def enrol(api, gallery_id, numbers, role="search"):
    files = [("files", (f"Sitter{number}.jpg", support.photo(number))) for number in numbers]
    return api.call("POST", f"galleries/{gallery_id}/enrolments/", files=files, data={"role": role})["job"]


def label_and_retrain(api, gallery_id, worker):
    rows = [
        f"{worker},{key},Sitter{a},Sitter{b},Sitter{a if has_more(key, a, b) else b}"
        for key in ASKED
        for a, b in itertools.combinations(REFERENCES, 2)
    ]
    table = "\n".join(["worker,attribute,left,right,label", *rows])
    api.call("POST", f"galleries/{gallery_id}/labels/import/", files={"file": ("labels.csv", table)})
    return wait_for(
        lambda: next((run for run in runs(api, gallery_id) if run["label_count"] >= len(rows)), None)
    )


def runs(api, gallery_id):
    return api.call("GET", f"galleries/{gallery_id}/runs/")["results"]


def metric(api, name, **labels):
    families = text_string_to_metric_families(api.get("/metrics/").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def wait_until_idle(api):
    wait_for(
        lambda: (
            metric(api, "semface_jobs", state="queued") + metric(api, "semface_jobs", state="running") == 0
        )
    )


def answers_file(folder):
    rows = [
        f"w,{key},Sitter{reference},{'more' if has_more(key, PEOPLE[0], reference) else 'less'}"
        for key in ASKED
        for reference in REFERENCES
    ]
    (folder / "answers.csv").write_text("\n".join(["witness,attribute,reference,answer", *rows]))
    return folder / "answers.csv"


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """The main job done under `serve`, and a backup made while it runs."""
    folder = tmp_path_factory.mktemp("embedded")
    with Installation(folder, SEMFACE_RETRAIN_DEBOUNCE_SECONDS="1", SEMFACE_WORKER_REST_SECONDS="10") as site:
        address = site.serve()
        token = site.run("create_token", "admin").strip()
        api = Api(address, token)
        gallery_id = api.call("POST", "galleries/", json={"name": "faces"})["id"]
        api.finish(enrol(api, gallery_id, REFERENCES, "reference"))
        api.finish(enrol(api, gallery_id, PEOPLE))
        run = label_and_retrain(api, gallery_id, "first")
        wait_until_idle(api)
        with closing(sqlite3.connect(site.home / "semface.sqlite3")) as database, database:
            # As if the gallery made last had been deleted.
            database.execute("UPDATE sqlite_sequence SET seq = 40 WHERE name = 'gallery_gallery'")
        site.run("backup", folder / "backup")
        answers = answers_file(folder)
        ranking = site.run("rank", "faces", answers)
        yield SimpleNamespace(**locals())


def test_the_embedded_worker_enrols_and_retrains(embedded):
    assert embedded.run["is_published"]
    assert len(embedded.ranking.splitlines()) == 1 + len(PEOPLE)
    assert metric(embedded.api, "semface_jobs", state="failed") == 0
    assert all(embedded.api.get("/health/all/").json().values())


def test_idle_workers_give_back_their_models_and_are_replaced(embedded):
    def children():
        return children_of(embedded.site.processes["serve"].pid)

    def holds_models(pid):
        return "libtorch" in Path(f"/proc/{pid}/maps").read_text()

    wait_for(lambda: not any(map(holds_models, children())), ignoring=OSError)
    wait_for(lambda: len(children()) == 1 + len(serving.WORKERS))
    assert "stopped" not in embedded.site.log("serve")


def test_a_backup_can_be_checked_without_semface(embedded):
    check = [needs.program("sha256sum"), "--check", "--quiet", "SHA256SUMS"]
    assert subprocess.run(check, cwd=embedded.folder / "backup").returncode == 0


def test_a_command_keeps_its_temporary_files_inside_the_home(embedded):
    """SQLite unlinks one as soon as it is open, so it shows only among the descriptors."""
    script = """
import os, tempfile
from django.db import connection
cursor = connection.cursor()
cursor.execute("CREATE TEMP TABLE spilled AS SELECT zeroblob(5000000)")
files = [os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd")]
print(tempfile.gettempdir(), *(os.path.dirname(name) for name in files if "etilqs" in name))
"""
    if sys.platform != "linux":
        needs.lacking("open files are found through Linux's /proc")
    python, *sqlite = embedded.site.run("shell", "--verbosity", 0, "--command", script).split()
    assert {python} == set(sqlite) == {str(embedded.site.home.resolve() / "tmp")}


def test_serve_restarts_what_dies_and_leaves_nothing_if_killed_itself(embedded):
    serve = embedded.site.processes["serve"]
    if sys.platform != "linux":
        needs.lacking("processes are found through Linux's /proc")
    web_server, _quick, training, *_others = children_of(serve.pid)
    os.killpg(web_server, signal.SIGKILL)
    # Whichever process would run the next job.
    for process in children_of(training) or [training]:
        os.kill(process, signal.SIGKILL)
    wait_until_healthy(embedded.api)
    embedded.api.finish(embedded.api.call("POST", f"galleries/{embedded.gallery_id}/runs/"))

    def port_is_closed():
        try:
            embedded.api.get("/health/")
        except requests.ConnectionError:
            return True

    serve.kill()
    wait_for(port_is_closed)


@pytest.fixture(scope="module")
def deployed(embedded, tmp_path_factory):
    with services.postgresql() as postgresql, services.Redis() as redis, services.s3() as bucket:
        settings = {
            "SEMFACE_DATABASE_URL": postgresql.new_database("moved"),
            "SEMFACE_REDIS_URL": redis.url,
            "SEMFACE_URL": PUBLIC_URL,
            "SEMFACE_SECRET_KEY": os.urandom(40).hex(),
            "SEMFACE_METRICS_TOKEN": os.urandom(20).hex(),
            "SEMFACE_RETRAIN_DEBOUNCE_SECONDS": "1",
            "SEMFACE_LOG_LEVEL": "info",
        }
        with Installation(tmp_path_factory.mktemp("deployed"), **settings, **bucket) as site:
            site.run("restore", embedded.folder / "backup")
            ranking = site.run("rank", "faces", embedded.answers)
            addresses = [site.web("web1"), site.web("web2")]
            apis = [ProxiedApi(address, embedded.token) for address in addresses]
            for api in apis:
                wait_until_healthy(api, "/health/")
            yield SimpleNamespace(**locals())


def test_the_move_to_postgresql_and_s3_keeps_rankings_and_reuses_no_id(embedded, deployed):
    assert deployed.ranking == embedded.ranking
    assert deployed.apis[0].call("POST", "galleries/", json={"name": "next"})["id"] == 41
    assert not (deployed.site.home / "files").exists()


def test_the_deployment_check_passes_and_plain_http_is_sent_to_https(deployed):
    assert "no issues" in deployed.site.run("check", "--deploy", "--fail-level", "WARNING")
    visitor = ProxiedApi(deployed.addresses[0])
    page = visitor.get("/sign-in/")
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert "Secure" in page.headers["Set-Cookie"]
    assert visitor.get("/static/css/site.css").ok
    plain = visitor.get("/sign-in/", headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
    assert plain.headers["Location"] == f"{PUBLIC_URL}/sign-in/"


def test_erasure_empties_the_bucket_of_a_person(deployed, tmp_path):
    site, bucket = deployed.site, services.bucket_at(deployed.bucket)
    (tmp_path / "visitor.jpg").write_bytes(support.photo(PEOPLE[-1] + 1))
    site.run("enrol", "visitors", tmp_path / "visitor.jpg")

    def contents():
        return {item.key: item.get()["Body"].read() for item in bucket.objects.all()}

    before = contents()
    assert support.photo(PEOPLE[-1] + 1) in before.values()
    assert json.loads(site.run("erase", "visitors", "visitor", "--yes"))["state"] == "complete"
    gone = before.keys() - contents().keys()
    assert sorted(name.split("/")[0] for name in gone) == ["models", "originals", "portraits", "snapshots"]
    assert site.run("check_integrity") == "No faults found.\n"


def test_a_command_names_a_database_that_it_cannot_use(deployed, tmp_path):
    site = Installation(tmp_path, SEMFACE_DATABASE_URL=deployed.postgresql.url("absent"))
    complaint = site.run("verify_audit", status=1)
    assert complaint.startswith("The database or file store failed")
    assert '"absent" does not exist' in complaint


def test_the_metrics_token_opens_the_metrics_and_nothing_else(deployed):
    monitor = ProxiedApi(deployed.addresses[0], deployed.settings["SEMFACE_METRICS_TOKEN"])
    assert metric(monitor, "semface_disk_free_bytes") > 0
    assert monitor.get("/api/galleries/").status_code == 403
    assert ProxiedApi(deployed.addresses[0], "wrong").get("/metrics/").status_code == 403


def test_two_web_processes_and_two_workers_share_one_load(embedded, deployed):
    site, apis, redis, gallery_id = deployed.site, deployed.apis, deployed.redis, embedded.gallery_id
    monitor = ProxiedApi(deployed.addresses[1], deployed.settings["SEMFACE_METRICS_TOKEN"])
    newcomers = range(PEOPLE[-1] + 1, PEOPLE[-1] + 5)

    jobs = [enrol(apis[0], gallery_id, newcomers[:1])]
    [message] = map(json.loads, redis.client.lrange("bulk", 0, -1))
    assert json.loads(base64.b64decode(message["body"]))[:2] == [[jobs[0]["id"]], {}]
    assert "Sitter" not in str(message)
    # Uploads are taken while Redis is down, and the message that it held is lost.
    redis.kill()
    jobs.append(enrol(apis[1], gallery_id, newcomers[1:2]))
    assert not monitor.get("/health/all/").json()["broker"]
    redis.start()

    for name in ("worker1", "worker2"):
        site.start(name, "worker", "--name", name)
    # Workers whose jobs end while Redis is down must take more afterwards.
    wait_for(lambda: any("(enrol_photos)" in site.log(name) for name in ("worker1", "worker2")))
    redis.kill()
    wait_for(lambda: not metric(monitor, "semface_jobs", state="running"))
    redis.start()
    jobs += [enrol(api, gallery_id, [number]) for api, number in zip(apis, newcomers[2:], strict=True)]
    for job in jobs:
        apis[0].finish(job)
    labels = embedded.run["label_count"]
    label_and_retrain(apis[1], gallery_id, "second")
    wait_for(lambda: runs(apis[0], gallery_id)[0]["label_count"] == 2 * labels)
    wait_until_idle(monitor)

    began = [JOB_BEGAN.findall(site.log(name)) for name in ("worker1", "worker2")]
    enrolled = [[job_id for job_id, kind in log if kind == "enrol_photos"] for log in began]
    assert all(began)
    assert sorted(itertools.chain(*enrolled)) == sorted(job["id"] for job in jobs)
    assert metric(monitor, "semface_jobs", state="failed") == 0
    assert all("Sitter" not in site.log(name) for name in site.processes)


def test_a_backup_of_postgresql_and_s3_restores_to_the_embedded_default(embedded, deployed, tmp_path):
    deployed.site.run("backup", tmp_path / "backup")
    laptop = Installation(tmp_path / "laptop")
    laptop.run("restore", tmp_path / "backup")
    assert laptop.run("rank", "faces", embedded.answers) == deployed.site.run(
        "rank", "faces", embedded.answers
    )
    assert laptop.run("check_integrity") == "No faults found.\n"


def test_the_health_check_fails_a_mistyped_bucket_and_uploads_carry_no_optional_checksum(deployed, tmp_path):
    script = """
from django.core.files.storage import default_storage
from semface_site.operations.health import is_healthy
print(is_healthy("storage"), default_storage.connection.meta.client.meta.config.request_checksum_calculation)
"""
    for name, health in (("faces", "True"), ("facse", "False")):
        site = Installation(tmp_path, **deployed.bucket | {"SEMFACE_S3_BUCKET": name})
        assert site.run("shell", "--no-imports", "--command", script).split() == [health, "when_required"]


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"SEMFACE_IDLE_MINUTES": "half an hour"}, "SEMFACE_IDLE_MINUTES must be a number"),
        ({"SEMFACE_URL": "semface.example.org"}, "SEMFACE_URL must start with https://"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, variables, complaint):
    assert complaint in Installation(tmp_path, **variables).run("check", status=1)
