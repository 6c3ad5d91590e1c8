import io
import shutil

import pytest
from django.core.management import call_command

from records.gallery.models import Gallery
from tests import needs

_analysed = {}


@pytest.fixture
def model_runs(monkeypatch):
    """The files given to the models. Each distinct one really goes through them once per test process."""
    from semface_core.vision import analysis

    real, given = analysis.analyse_photos, []

    def analyse(files, pack):
        for data in files:
            given.append(data)
            if data not in _analysed:
                (_analysed[data],) = real([data], pack)
            yield _analysed[data]

    monkeypatch.setattr(analysis, "analyse_photos", analyse)
    return given


@pytest.fixture
def export(tmp_path):
    """A copy of the custody export's folder."""
    folder = shutil.copytree(needs.data("field/custody"), tmp_path / "custody", copy_function=shutil.copyfile)
    for each in (folder, folder / "photos"):
        each.chmod(0o700)
    return folder


@pytest.fixture
def custody(db, model_runs, export):
    """Three real faces, with records."""
    call_command("enrol", "custody", export / "week_1.csv", id="Custody number", stderr=io.StringIO())
    return Gallery.objects.get(name="custody")
