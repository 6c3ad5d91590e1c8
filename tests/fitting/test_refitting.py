import hashlib
import io
import json
import tarfile
import zipfile
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from semface_core import shipped
from semface_core.errors import RefusedInputError
from semface_core.estimation import prior
from semface_core.fitting import cache, london, sources
from semface_core.fitting.__main__ import LABELS
from semface_core.fitting.cache import FeatureCache
from semface_core.fitting.recipes import RECIPES, Inputs, prior_inputs
from semface_core.fitting.settings import DEFAULTS
from semface_core.vision.packs import FEATURES_VERSION
from tests import needs


def test_every_shipped_file_says_how_it_was_made():
    for name, recipe in RECIPES.items():
        made = shipped.provenance_of(recipe.file)
        assert made.command.endswith(f"--only {name}")
        assert made.sources


def test_the_shipped_prior_was_fitted_with_todays_settings_labels_and_features():
    made = shipped.provenance_of(prior.FILE)
    assert made.settings == asdict(DEFAULTS) | {"features_version": FEATURES_VERSION}
    assert made.inputs == shipped.digest(prior_inputs(Inputs(needs.data(), LABELS, FeatureCache())))


def test_the_cache_analyses_each_photo_once_for_each_version(tmp_path, monkeypatch):
    analysed = []

    def analyse(files):
        for file in files:
            analysed.append(file)
            yield {"size": np.array(len(file))} if file else None

    def sizes(*files):
        return [found and int(found["size"]) for found in FeatureCache(tmp_path).features(files, analyse)]

    assert sizes(b"a", b"", b"a") == [1, None, 1]
    assert sizes(b"", b"bb", b"a") == [None, 2, 1]
    monkeypatch.setattr(cache, "FEATURES_VERSION", "next")
    assert sizes(b"a") == [1]
    assert analysed == [b"a", b"", b"bb", b"a"]


@pytest.fixture
def publishers(tmp_path, monkeypatch):
    """Small archives in the published layouts, as local files."""
    photo, listed = io.BytesIO(), []
    Image.new("RGB", (90, 90)).save(photo, "JPEG")
    for view in sources.SIDES:
        with zipfile.ZipFile(archive := tmp_path / f"{view}.zip", "w") as packed:
            for number in ("001", "004"):
                packed.writestr(f"{view}/{number}_03.jpg", photo.getvalue())
                packed.writestr(f"__MACOSX/{view}/._{number}_03.jpg", "")
                packed.writestr(f"{view}/{number}_03.tem", "189\n" + "30.5\t60\n" * 189 + "44\n0\n")
        listed.append({"name": archive.name, "download_url": archive.as_uri(), "computed_md5": md5(archive)})
    (record := tmp_path / "record.json").write_text(json.dumps({"files": listed}))
    with tarfile.open(archive := tmp_path / "lfw.tgz", "w:gz") as packed:
        for name in ("Ann/Ann_0001", "Ann/Ann_0002", "Ann/Ann_0009", "Bob/Bob_0001"):
            packed.addfile(tarfile.TarInfo(f"lfw-deepfunneled/{name}.jpg"))
    monkeypatch.setattr(london, "sitters", lambda: ["l004"])
    monkeypatch.setattr(sources, "LONDON_RECORD", record.as_uri())
    monkeypatch.setattr(sources, "LFW", replace(sources.LFW, url=archive.as_uri(), md5=md5(archive)))
    return archive


def md5(path):
    return hashlib.md5(path.read_bytes()).hexdigest()


def test_only_the_training_people_are_unpacked(publishers, tmp_path):
    sources.prepare(data := tmp_path / "data", ["Ann"])
    assert sorted(path.stem for path in data.glob("l*/**/*.jpg")) == ["Ann_0001", "Ann_0002", *["l004"] * 5]
    assert london.landmarks(data).tolist() == [[[305, 600]] * 189]
    assert Image.open(london.photos(data, london.NEUTRAL)[0]).size == (900, 900)


@pytest.mark.parametrize(("fault", "cause"), [("unlink", "Save it as"), ("touch", "MD5")])
def test_a_missing_or_damaged_download_names_the_cause(publishers, tmp_path, fault, cause):
    publishers.unlink()
    if fault == "touch":
        publishers.touch()
    with pytest.raises(RefusedInputError, match=cause):
        sources.prepare(tmp_path / "data", ["Ann"])
    assert not (tmp_path / "data/lfw/train").exists()
