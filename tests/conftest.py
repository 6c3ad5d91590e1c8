import hashlib
import random

import hypothesis
import numpy as np
import pytest
from django.db import connection
from django.db.backends.sqlite3.base import DatabaseOperations

from foundation.append_only import guarded_writes
from records.accounts.models import Role, User
from records.gallery.models import Gallery
from semface_core.vision.appearance import Appearance
from tests import keeping, support

pytest_plugins = ["tests.browser"]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _let_tests_empty_append_only_tables():
    """Django empties SQLite tables with DELETE. The triggers come back with the signal that follows."""
    flush = DatabaseOperations.execute_sql_flush

    def flush_without_triggers(self, statements):
        with connection.cursor() as cursor:
            for name, _table, _operation in guarded_writes():
                cursor.execute(f"DROP TRIGGER IF EXISTS {name}")
        flush(self, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "execute_sql_flush", flush_without_triggers)
        yield


@pytest.fixture(autouse=True, scope="session")
def _run_siglip_once_for_each_head():
    """It is most of an enrolment's time, and many tests enrol the same faces."""
    encode, sources = (
        Appearance.encode,
        [keeping.CORE / "vision" / name for name in ("siglip.py", "manifest.py")],
    )

    def remembered(self, heads):
        def of(head):
            name = f"head-{hashlib.sha256(head.tobytes()).hexdigest()[:24]}"
            return keeping.keep(name, sources, lambda: encode(self, head[None]))

        return list(map(np.concatenate, zip(*map(of, heads), strict=True)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Appearance, "encode", remembered)
        yield


@pytest.fixture(autouse=True)
def _seeded():
    """Memory studies draw their targets, and crowd studies their checks, from this generator."""
    random.seed(0)


def _member(name, role):
    @pytest.fixture(name=name)
    def fixture(db):
        user = User(username=name, role=role)
        user.set_password(support.PASSWORD)
        user.save()
        return user

    return fixture


_administrator = _member("administrator", Role.ADMINISTRATOR)
_researcher = _member("researcher", Role.RESEARCHER)
_investigator = _member("investigator", Role.INVESTIGATOR)
_colleague = _member("colleague", Role.INVESTIGATOR)
_outsider = _member("outsider", Role.INVESTIGATOR)
_officer = _member("officer", Role.DATA_PROTECTION)


@pytest.fixture
def client_of(db):
    return support.signed_in


@pytest.fixture
def run_jobs(db):
    return support.run_jobs


@pytest.fixture
def gallery(db):
    """An empty research gallery."""
    return Gallery.objects.create(name="research")


@pytest.fixture
def rated_gallery(db):
    """Twelve references and eight searchable synthetic faces, with a published snapshot."""
    return support.rated_gallery("rated")


@pytest.fixture
def casework_gallery(db):
    return support.rated_gallery("custody", purpose=Gallery.Purpose.CASEWORK)


def pytest_addoption(parser):
    parser.addoption("--only-database", action="store_true", help="Run only the tests that use the database.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--only-database"):
        items[:] = [
            item
            for item in items
            if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db")
        ]
