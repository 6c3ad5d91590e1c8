import pytest

from tests.aggregation.footage import analysed_video


@pytest.fixture
def video(investigator):
    return analysed_video(investigator)
