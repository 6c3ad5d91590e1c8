import hashlib
import io
import os
import tarfile
import zipfile

import pytest
from django.core.management import CommandError, call_command

from semface_core.errors import MissingModelError
from semface_core.vision import manifest, packs
from semface_core.vision.manifest import Archive, ModelFile
from semface_core.vision.pull import pull

WEIGHTS = b"weights" * 100


def digest(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index in a folder, named in pip's settings, that holds the whole manifest."""
    wheel, sdist = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("inner/a.bin", WEIGHTS)
    with tarfile.open(fileobj=sdist, mode="w:gz") as archive:
        member = tarfile.TarInfo("inner/b.bin")
        member.size = len(WEIGHTS)
        archive.addfile(member, io.BytesIO(WEIGHTS))
    files = []
    for name, filename, data in [
        ("a", "a-1.0-cp38-cp38-win32.whl", wheel.getvalue()),
        ("b", "b-1.0.tar.gz", sdist.getvalue()),
    ]:
        folder = tmp_path / "simple" / name
        folder.mkdir(parents=True)
        (folder / filename).write_bytes(data)
        (folder / "index.html").write_text(f'<a href="{filename}#sha256={digest(data)}">{filename}</a>')
        source = Archive(f"{name}==1.0", digest(data), len(data))
        files.append(ModelFile(f"{name}.bin", source, f"inner/{name}.bin", digest(WEIGHTS), "CC0-1.0"))
    monkeypatch.setattr(manifest, "FILES", tuple(files))
    monkeypatch.setenv("SEMFACE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "simple").as_uri())
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    return tmp_path / "simple"


@pytest.mark.parametrize("setting", ["PIP_QUIET", "PIP_VERBOSE"])
def test_the_users_index_is_used_however_talkative_their_pip_is(index, monkeypatch, setting):
    monkeypatch.setenv(setting, "2")
    pull("base")
    assert packs.is_pulled("base")


def test_the_command_fills_the_folder_from_the_users_index(index):
    assert not packs.is_pulled("base")
    out = io.StringIO()
    call_command("pull_models", stdout=out, stderr=io.StringIO())
    assert out.getvalue().strip() == str(manifest.models_folder())
    assert [file.read() for file in manifest.FILES] == [WEIGHTS, WEIGHTS]
    assert pull() == []


def test_a_damaged_file_is_named_and_only_it_is_fetched_again(index):
    first, second = manifest.FILES
    manifest.models_folder().mkdir()
    first.path.write_bytes(WEIGHTS)
    second.path.write_bytes(WEIGHTS[:10])
    with pytest.raises(MissingModelError, match=r"b\.bin is damaged.*semface pull_models"):
        second.read()
    seen = []
    assert pull(progress=lambda *step: seen.append(step)) == [second]
    assert seen[-1] == ("b==1.0", second.source.size, second.source.size)


def test_a_download_with_another_digest_is_discarded(index):
    next((index / "a").glob("*.whl")).write_bytes(b"something else")
    with pytest.raises(CommandError, match="SHA-256"):
        call_command("pull_models", stderr=io.StringIO())
    assert not [path for path in manifest.models_folder().iterdir() if path.name != ".lock"]


def test_an_index_without_the_package_says_where_to_put_the_file(index):
    (index / "a" / "index.html").write_text("<html></html>")
    with pytest.raises(MissingModelError, match=r"(?s)does not offer a==1\.0.*copy the file into"):
        pull()
