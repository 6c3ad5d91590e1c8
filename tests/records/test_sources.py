import errno
import io
import zipfile

import pytest

from records.gallery import sources
from records.gallery.galleries import SubjectNames
from records.gallery.sources import entries_at, entries_in_zip
from semface_core.errors import RefusedInputError

FILES = {
    "ann.jpg": b"1",
    "Bob Lee/a.JPG": b"2",
    "Bob Lee/old/b.png": b"3",
    ".DS_Store": b"",
    "Thumbs.db": b"",
}
EXPECTED = [("Bob Lee", b"2"), ("Bob Lee", b"3"), ("ann", b"1")]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer


def contents(entries):
    return [(entry.subject, entry.read()) for entry in entries]


@pytest.fixture
def folder(tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return tmp_path


def test_in_a_folder_a_file_is_a_subject_and_so_is_a_subfolder(folder):
    assert contents(entries_at(folder, "search")) == EXPECTED


@pytest.mark.parametrize("prefix", ["", "faces/", "faces\\"])
def test_a_zip_reads_like_the_folder_it_was_made_from(prefix):
    files = {prefix + name: data for name, data in FILES.items()} | {"__MACOSX/._ann.jpg": b""}
    assert contents(entries_in_zip(zipped(files), "faces.zip", "search")) == EXPECTED


def test_a_manifest_gives_names_and_roles_with_paths_relative_to_itself(folder):
    (folder / "m.csv").write_text("Subject;Role;Path\nA;Reference;ann.jpg\nB;;Bob Lee\\a.JPG\n")
    entries = entries_at(folder / "m.csv", "study")
    assert [(entry.subject, entry.role, entry.read()) for entry in entries] == [
        ("A", "reference", b"1"),
        ("B", "study", b"2"),
    ]


def test_a_manifest_in_a_zip_reaches_nothing_outside_it(folder):
    manifest = f"subject,path\nA,./a.jpg\nB,{folder / 'ann.jpg'}\n"
    inside, outside = entries_in_zip(zipped({"manifest.csv": manifest, "a.jpg": b"9"}), "z.zip", "search")
    assert inside.read() == b"9"
    with pytest.raises(RefusedInputError, match="not in the zip"):
        outside.read()


def test_a_bad_role_is_refused_with_its_row(folder):
    (folder / "m.csv").write_text("subject,role,path\nA,suspect,ann.jpg\n")
    with pytest.raises(RefusedInputError, match='Row 2: the role "suspect"'):
        entries_at(folder / "m.csv", "search")


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_ARCHIVE_FILES", "holds more"), ("MAX_ARCHIVE_BYTES", "unpacks")]
)
def test_an_archive_past_a_limit_is_refused_unopened(monkeypatch, limit, cause):
    monkeypatch.setattr(sources, limit, 2)
    with pytest.raises(RefusedInputError, match=cause):
        entries_in_zip(zipped(FILES), "faces.zip", "search")


def test_names_in_files_match_loosely_only_where_one_subject_fits(gallery):
    names = SubjectNames(gallery, [("Ann", 1), ("bo", 2), ("BO", 3), ("007", 4)])
    assert (names["ann"], names["ANN "], names["bo"], names["7"]) == (1, 1, 2, 4)
    with pytest.raises(RefusedInputError, match="could be any of bo, BO"):
        names["Bo"]
    with pytest.raises(RefusedInputError, match="not a subject"):
        names["Cy"]


def test_a_huge_directory_is_refused_before_it_is_parsed(monkeypatch):
    archive = zipped({f"{number}.jpg": b"" for number in range(4000)})
    monkeypatch.setattr(sources, "MAX_ARCHIVE_FILES", 2)
    monkeypatch.delattr(zipfile, "ZipInfo")
    with pytest.raises(RefusedInputError, match="holds more than 2 files"):
        entries_in_zip(archive, "faces.zip", "search")


def test_a_full_disk_is_not_blamed_on_the_photo():
    def open_on_full_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        sources.Entry("a.jpg", "a", "search", open_on_full_disk).read()
