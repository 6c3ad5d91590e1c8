"""What erasure leaves in the files of a PostgreSQL cluster of the test's own."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import psycopg
import pytest

from tests import services
from tests.protection.support import found_in

pytestmark = pytest.mark.services

SCRIPT = """
import os
import psycopg
from django.core.management import call_command
from records.gallery.models import Gallery

gallery = Gallery.objects.create(name="faces")
for name in os.environ["NAMES"].split():
    photo = gallery.subjects.create(name=name, role="search").photos.create(sha256=name[::-1])
    photo.embeddings.create(model="any", vector=bytes.fromhex(name) + os.urandom(5000))
    gallery.enrolments.create().uploads.create(name=name)
# Without this the command would go on to retrain.
gallery.subjects.update(is_restricted=True)
from django.db import connection
connection.cursor().execute("ANALYZE")
# The statistics of a table that is now empty still quote its rows.
connection.cursor().execute("DELETE FROM gallery_upload")

from oversight.protection import commands, overwriting
from oversight.protection.models import Erasure
commands.TRIES, overwriting.PATIENCE_SECONDS = 1, 0
with psycopg.connect(os.environ["ELSEWHERE"]) as other:
    other.execute("SELECT pg_current_xact_id()")
    call_command("erase", "faces", os.environ["NAMES"].split()[0], "--yes")
overwriting.PATIENCE_SECONDS = 5
commands.ErasingCommand().finish(list(Erasure.objects.all()))
"""


def test_no_byte_is_left_in_tables_statistics_or_the_write_ahead_log(tmp_path):
    erased, *others = (uuid.uuid4().hex for _ in range(3))

    def traces(name):
        return {"name": name.encode(), "hash": name[::-1].encode(), "vector": bytes.fromhex(name)}

    with services.postgresql() as server, psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET wal_recycle = off")
        connection.execute("SELECT pg_reload_conf()")
        [folder] = connection.execute("SHOW data_directory").fetchone()
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("SEMFACE_")},
            "DJANGO_SETTINGS_MODULE": "semface_site.settings",
            "SEMFACE_HOME": str(tmp_path),
            "SEMFACE_DATABASE_URL": server.url(),
            "ELSEWHERE": server.new_database("another"),
            "NAMES": " ".join([erased, *others]),
        }
        manage = [sys.executable, Path(__file__).parents[2] / "manage.py"]
        subprocess.run([*manage, "migrate", "--skip-checks"], env=environment, check=True)
        done = subprocess.run(
            [*manage, "shell", "-c", SCRIPT], env=environment, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        held_back, later = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
        assert held_back["state"] == "erased", "a transaction in another database is still open"
        assert "still open" in held_back["caveat"]
        assert (later["state"], later["caveat"]) == ("complete", "")
        assert found_in(folder, traces(erased)) == set()
        assert found_in(folder, traces(others[0])) == {"name", "hash", "vector"}
