import numpy as np
import pytest

from semface_core.search import simulate
from tests.search.support import publish


def _with_sure_ratings(gallery):
    """So that a short interview gives a ranking, whatever the estimator makes of faces without labels."""
    ids = np.array(gallery.subjects.order_by("pk").values_list("pk", flat=True))
    publish(gallery, ids, simulate.gallery(np.random.default_rng(3), len(ids), 0.3)[1])
    return gallery


@pytest.fixture
def rated_gallery(rated_gallery):
    return _with_sure_ratings(rated_gallery)


@pytest.fixture
def casework_gallery(casework_gallery):
    return _with_sure_ratings(casework_gallery)
