import pytest

from tests.interviews.support import respondent, well_rated_gallery


@pytest.fixture
def gallery(db):
    return well_rated_gallery("research")


@pytest.fixture
def casework_gallery(db):
    return well_rated_gallery("custody", purpose="casework")


@pytest.fixture
def newcomer(gallery, investigator):
    """A witness who has just been handed the ten-face form."""
    return respondent(gallery, investigator, "ten_faces")


@pytest.fixture
def witness(newcomer):
    """The same witness, ready to compare."""
    newcomer.describe().press("practise", value="more")
    return newcomer
