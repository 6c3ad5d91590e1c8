import pytest

from labelling.crowd import work
from tests.crowd.support import add_subjects


@pytest.fixture
def subjects(gallery):
    return add_subjects(gallery)


@pytest.fixture
def no_speed_limit(monkeypatch):
    monkeypatch.setattr(work, "ANSWERS_PER_SECOND", 10**6)
