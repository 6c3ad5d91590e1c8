import numpy as np
import PIL.Image

from labelling.training import snapshots
from records.gallery import references
from records.gallery.models import Subject
from semface_core import arrays
from semface_core.attributes import COLUMN
from semface_core.synthetic import stock
from semface_core.synthetic.composites import blending, cast, donors
from semface_core.vision.analysis import analyse_photos
from semface_core.vision.packs import FEATURES_VERSION
from tests import needs


def test_the_shipped_measurements_are_what_the_models_give_today():
    """If not, run `python -m semface_core.synthetic.stock`."""
    files = [stock.path_of(7).read_bytes()]
    (shipped,), (fresh,) = stock.analyse(files, stock.PACK), analyse_photos(files)
    assert arrays.load(stock.MEASUREMENTS.read_bytes())["version"].tobytes().decode() == FEATURES_VERSION
    assert shipped.features.keys() == fresh.features.keys()
    for key, value in fresh.features.items():
        gap = np.linalg.norm(shipped.features[key].astype(float) - value.astype(float))
        assert gap <= 0.1 * np.linalg.norm(value.astype(float)) + 0.01, key
    assert np.abs(shipped.landmarks - fresh.landmarks).max() < 2
    assert np.abs(shipped.portrait.astype(int) - fresh.portrait).mean() < 15


def test_a_new_gallery_s_references_span_sex_and_age_and_need_no_model(gallery, run_jobs, monkeypatch):
    monkeypatch.setattr("semface_core.vision.analysis.analyse_photos", None)
    references.add_shipped_faces(gallery, stock.DEMO_PEOPLE[:2], Subject.Role.SEARCH, prefix="person-")
    references.add_synthetic_references(gallery)
    references.add_synthetic_references(gallery)
    run_jobs()
    ids = list(references.reference_faces(gallery).order_by("key").values_list("pk", flat=True))
    assert len(ids) == len(stock.REFERENCES)
    rated = snapshots.load(snapshots.published(gallery)).of(ids).mean
    drawn = stock.attributes()[stock.REFERENCES]
    for key in ("masculinity", "age", "build", "skin_tone", "hair_length", "facial_hair", "spectacles"):
        assert np.corrcoef(rated[:, COLUMN[key]], drawn[:, COLUMN[key]])[0, 1] > 0.6, key


def test_the_shipped_faces_take_over_from_those_that_a_release_drew(gallery, monkeypatch):
    monkeypatch.setattr(stock, "REFERENCES", range(10))
    for number in range(12):
        gallery.subjects.create(name=f"synthetic-reference-{number}", role="reference", is_synthetic=True)
    assert references.reference_faces(gallery).count() == 12
    references.add_synthetic_references(gallery)
    assert {key[:-3] for key in references.reference_faces(gallery).values_list("key", flat=True)} == {
        references.SHIPPED
    }


def test_the_code_still_draws_a_shipped_face():
    sitters, shipped = donors.read_donors(needs.data("london")), PIL.Image.open(stock.path_of(0))
    rng = np.random.default_rng([0, 0])
    part = cast.part(0, rng)
    picture = blending.compose(part, blending.attributes_of(part, rng), sitters, rng)
    assert np.abs(picture.astype(int) - np.asarray(shipped)).mean() < 3
