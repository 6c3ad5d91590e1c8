import errno
import io
import os
import zipfile
from functools import partial

import pytest

from records.gallery import sources
from records.gallery.galleries import SubjectNames
from records.gallery.manifests import Layout
from records.gallery.sources import Source
from semface_core.errors import RefusedInputError
from tests import needs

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


def entries_of(source, role):
    entries = source.entries(role)
    if source.faults:
        raise RefusedInputError(source.faults[0])
    return entries


def entries_at(path, role="search", **layout):
    (source := Source(Layout(**layout))).add_path(path)
    return entries_of(source, role)


def uploaded(*files):
    (source := Source()).add_uploads((name, partial(io.BytesIO, data)) for name, data in files)
    return entries_of(source, "search")


def entries_in_zip(archive):
    return uploaded(("faces.zip", archive.getvalue()))


def contents(entries):
    return [(entry.subject, entry.read()) for entry in entries if not entry.is_skipped]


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
    assert contents(entries_in_zip(zipped(files))) == EXPECTED


def test_a_manifest_gives_names_and_roles_with_paths_relative_to_itself(folder):
    (folder / "m.csv").write_text("Subject;Role;Path\nA;Reference;ann.jpg\nB;;Bob Lee\\a.JPG\n")
    entries = entries_at(folder / "m.csv", "study")
    assert [(entry.subject, entry.role, entry.read()) for entry in entries] == [
        ("A", "reference", b"1"),
        ("B", "study", b"2"),
    ]


def test_a_manifest_in_a_zip_reaches_nothing_outside_it(folder):
    manifest = f"subject,path\nA,./a.jpg\nB,{folder / 'ann.jpg'}\n"
    inside, outside = entries_in_zip(zipped({"manifest.csv": manifest, "a.jpg": b"9"}))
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
        entries_in_zip(zipped(FILES))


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
        entries_in_zip(archive)


def test_a_full_disk_is_not_blamed_on_the_photo():
    def open_on_full_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        sources.Entry("a.jpg", "a", "search", open_on_full_disk).read()


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("dot_prefix", {"first", "second"}),
        ("unicode_path_field", {"\u0410\u043d\u043d\u0430", "\u041e\u043b\u0435\u0433"}),
        *(
            (f"{system}_{kind}", {"Zoë Müller", "José Núñez"})
            for system in ("mac", "windows")
            for kind in ("manifest", "photos")
        ),
    ],
)
def test_a_zip_from_any_system_gives_names_as_they_were_spelt(name, people):
    entries = entries_at(needs.data(f"field/zips/{name}.zip"))
    assert {key for key, photo in contents(entries) if photo} == people


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_files_whose_names_collide_are_each_a_person_and_every_file_has_an_entry():
    names = ["a.jpg", "a.jpg", "a.png", "Zoe\u0308.jpg", "Zoë.jpg", ".hidden.jpg"]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for number, name in enumerate(names):
            archive.writestr(name, str(number))
    entries = uploaded(("faces.zip", buffer.getvalue()), ("a.jpg", b"loose"))
    keys, photos = zip(*contents(entries), strict=True)
    assert (len(entries), len(set(keys)), len(set(photos))) == (7, 6, 6)


def test_latin_1_file_names_that_differ_in_one_letter_are_two_people(tmp_path):
    try:
        for name in (b"M\xfcller.jpg", b"M\xf6ller.jpg"):
            (tmp_path / os.fsdecode(name)).write_bytes(name)
    except OSError:
        pytest.skip("This file system takes only UTF-8 names.")
    assert [key for key, _photo in contents(entries_at(tmp_path))] == ["Möller", "Müller"]


def test_a_manifest_sent_with_its_photos_finds_them_without_their_folders_and_names_the_rest():
    manifest = b"subject,path\nA,photos\\A.JPG\nB,\n"
    found, empty, unlisted = uploaded(("list.csv", manifest), ("a.jpg", b"1"), ("z.jpg", b"2"))
    assert (found.read(), empty.cause) == (b"1", "Row 3 names no photo.")
    assert (unlisted.name, unlisted.is_skipped) == ("z.jpg", True)


def test_hundreds_of_zips_are_not_all_open_at_once():
    opened = []

    def open_zip(number):
        opened.append(zipped({f"{number}.jpg": str(number)}))
        return opened[-1]

    with Source() as source:
        source.add_uploads((f"{number}.zip", partial(open_zip, number)) for number in range(100))
        assert contents(source.entries("search")) == [(str(n), str(n).encode()) for n in range(100)]
        assert sum(not file.closed for file in opened) <= sources.MAX_OPEN_ARCHIVES
    assert all(file.closed for file in opened)
