import itertools

import cv2
import numpy as np
import pytest

from records.gallery.enrolment import encode_jpeg
from semface_core import arrays, attributes
from semface_core.errors import RefusedInputError
from semface_core.estimation import prior
from semface_core.vision import analysis, geometry, packs
from semface_core.vision.analysis import analyse_photos
from semface_core.vision.subject import find_subject
from tests import needs, support


@pytest.fixture(scope="module")
def same_face():
    paths = sorted(needs.data("inputs/same_face").iterdir())
    return dict(zip((p.name for p in paths), analyse_photos(p.read_bytes() for p in paths), strict=True))


def scene(width, height, *placed):
    """Synthetic portraits on a plain wall, each given as its number, scale and the place of its eyes."""
    canvas = np.full((height, width, 3), 200, np.uint8)
    for number, scale, place in placed:
        matrix = geometry.frame(np.array(geometry.EYE_CENTRE), 0, scale, place)
        head = cv2.GaussianBlur(support.faces()[number].image, (0, 0), 0.3 / scale)
        matrix[:, 2] += matrix[:, :2] @ [60, 60]
        cv2.warpAffine(
            head[60:450, 60:340], matrix, (width, height), canvas, borderMode=cv2.BORDER_TRANSPARENT
        )
    return canvas


def test_every_way_of_saving_a_photo_gives_the_same_upright_person(same_face):
    plain = same_face["plain.jpg"]
    assert len(same_face) == 15
    for name, face in same_face.items():
        assert packs.similarity(face.identity, plain.identity) > 0.99, name
        assert np.abs(face.landmarks - plain.landmarks).mean() < 1.5, name


def test_the_encoding_hardly_changes_a_signature(same_face):
    names = [name for name in same_face if name not in ("close_up.jpg", "grey16.png")]
    found = prior.shipped().estimate([[same_face[name].features] for name in names]).signatures
    differences = np.abs(found.mean - found.mean[names.index("plain.jpg")])
    assert differences.mean(axis=1).max() < 0.12


def test_each_refused_file_has_its_own_cause_and_the_rest_keep_their_order():
    causes = {
        "two_faces.jpg": "two faces",
        "no_face.png": "No face",
        "cut_short.jpg": "cut short",
        "empty.jpg": "empty",
    }
    bad = [needs.data(f"inputs/refused/{name}").read_bytes() for name in causes]
    first, *refused, last = analyse_photos([support.photo(0), *bad, support.photo(0)])
    assert all(cause in str(error) for cause, error in zip(causes.values(), refused, strict=True))
    assert first.identity == pytest.approx(last.identity, abs=0.01)


def test_a_tilted_face_gives_a_level_portrait_and_compact_features():
    matrix = geometry.frame(np.array(geometry.EYE_CENTRE), 0.5, 0.7, (300, 200))
    (face,) = analyse_photos([encode_jpeg(cv2.warpAffine(support.faces()[1].image, matrix, (640, 480)))])
    assert face.portrait.shape == (500, 400, 3)
    eyes = face.landmarks[[geometry.LEFT_EYE, geometry.RIGHT_EYE]].mean(axis=1)
    assert eyes == pytest.approx(np.array([[149.5, 230], [249.5, 230]]), abs=3)
    assert face.quality["pupil_distance"] == pytest.approx(70, abs=4)
    assert set(face.regions) == set(attributes.REGIONS)
    assert all(face.features[f"gist_{region}"].shape == (512,) for region in attributes.REGIONS)
    assert len(arrays.dump(face.features)) < 19_000


@pytest.mark.parametrize(
    "bystander", [(1, 0.25, (480, 150)), (1, 0.6, (570, 190))], ids=["small", "at the edge"]
)
def test_a_bystander_is_passed_over(bystander):
    mesh = find_subject(scene(600, 400, (0, 0.6, (300, 180)), bystander))
    assert mesh.eyes.mean(axis=0)[:2] == pytest.approx((300, 180), abs=5)


@pytest.mark.parametrize(
    "places", [(300, 450), (150, 560), (120, 300, 480)], ids=["one central", "neither central", "a group"]
)
def test_comparable_faces_are_refused(places):
    with pytest.raises(RefusedInputError, match=r"faces\. Crop it"):
        find_subject(scene(600, 400, *((n, 0.5, (x, 180)) for n, x in enumerate(places))))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_or_head_gives_the_same_portrait(turns):
    image = scene(600, 400, (2, 0.7, (300, 180)))
    upright, turned = analyse_photos(encode_jpeg(np.rot90(image, k)) for k in (0, turns))
    assert np.abs(turned.portrait.astype(int) - upright.portrait).mean() < 4


def test_a_distant_face_in_a_large_photo_is_found():
    mesh = find_subject(scene(4000, 3000, (0, 0.4, (3100, 700))))
    assert mesh.eyes.mean(axis=0)[:2] == pytest.approx((3100, 700), abs=5)


def test_files_are_read_only_a_few_batches_ahead():
    counter = itertools.count()
    next(analyse_photos(b"" for _ in counter))
    assert next(counter) <= analysis.BATCH * (2 * analysis.MAX_THREADS + 1)
