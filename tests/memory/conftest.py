import pytest

from tests.interviews.support import well_rated_gallery
from tests.memory.support import memory_study


@pytest.fixture
def gallery(db):
    return well_rated_gallery("research")


@pytest.fixture
def study(gallery, researcher):
    return memory_study(gallery, researcher)
