import pytest

from retrieval.interviews.ranking import rank
from tests.casework.support import authorised_case, rate_truly
from tests.interviews.support import sealed_interview


@pytest.fixture
def case(casework_gallery, investigator, colleague):
    return authorised_case(casework_gallery, investigator, colleague)


@pytest.fixture
def interview(casework_gallery, case, investigator):
    return sealed_interview(casework_gallery, investigator, questions=16, case=case)


@pytest.fixture
def search(interview, investigator):
    """All eight searchable faces are its candidates."""
    made = rank([interview], by=investigator)
    assert made.candidate_count == 8, made.refusal
    return made


@pytest.fixture
def casework_gallery(casework_gallery):
    return rate_truly(casework_gallery)


@pytest.fixture
def rated_gallery(rated_gallery):
    return rate_truly(rated_gallery)
