"""Every command that reads or changes a gallery, run once in a process of its own."""

import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from benchmarks.scale.timing import Timing, seconds
from benchmarks.support import semface
from records.gallery.enrolment import encode_jpeg
from records.gallery.models import Gallery
from semface_core import synthetic
from tests.access.calls import comparisons_file, ten_face_form
from tests.aggregation import footage

Row = tuple[str, Timing]
EXPIRE = "Gallery.objects.update(expires_on='2000-01-01')"


def timed(command: str, *arguments: object, note: str = "", **settings: str) -> Row:
    took = seconds(partial(semface, command, *arguments, stdout=subprocess.DEVNULL, **settings))
    return f"`{command}`{note and ', '}{note}", Timing(took, took)


def time_retraining(gallery: Gallery) -> Iterator[Row]:
    yield timed("retrain", gallery, "--force")
    yield timed("retrain", gallery, note="with nothing new")


def time_everyday_commands(gallery: Gallery, folder: Path) -> Iterator[Row]:
    _write_inputs(gallery, folder)
    yield timed("rank", gallery, folder / "answers.csv", "--top", 100, note="one witness")
    oracle = (folder / "oracle.csv", "--questions", 20, "--top", 100)
    yield timed("replay_interviews", gallery, *oracle, note="one witness")
    yield timed("replay_bundle", folder / "bundle.zip")
    yield timed("signatures", gallery)
    yield timed("export_labels", gallery)
    yield timed("evaluate", gallery, "--folds", 2, "--trials", 1, note="two folds and one trial")
    yield timed("analyse_video", folder / "clip.mp4", "--gallery", gallery, note="two seconds of footage")
    yield timed("verify_audit")
    yield timed("create_user", folder.name, "--role", "researcher")
    yield timed("create_token", folder.name)
    yield timed("reset_access", folder.name)
    yield timed("purge", note="with nothing due")
    yield timed("enrol", gallery, folder / "newcomer.jpg", note="one photo")
    yield timed("import_comparisons", gallery, folder / "labels.csv", note="ten rows")
    yield timed("erase", gallery, "newcomer", "--yes")


def time_keeping(gallery: Gallery, folder: Path, second_database: str) -> Iterator[Row]:
    """The restored copy is the one that expires."""
    copy = {"SEMFACE_HOME": str(folder / "restored"), "SEMFACE_DATABASE_URL": second_database}
    yield timed("check_integrity")
    yield timed("backup", folder / "backup")
    yield timed("restore", folder / "backup", **copy)
    semface("shell", "--command", EXPIRE, **copy)
    yield timed("purge", note="of the whole gallery", **copy)
    assert semface("shell", "--verbosity", 0, "--command", "print(Subject.objects.count())", **copy) == "0\n"


def _write_inputs(gallery: Gallery, folder: Path) -> None:
    names, form = dict(gallery.subjects.references().values_list("pk", "name")), ten_face_form(gallery)
    rows = [f"w,{each['attribute']},{names[each['reference']]},{each['answer']}" for each in form]
    (folder / "answers.csv").write_text("\n".join(["witness,attribute,reference,answer", *rows]))
    rows = [",".join(["witness,attribute", *(names[each["reference"]] for each in form[:10])])]
    for key, answers in groupby(form, itemgetter("attribute")):
        rows.append(",".join(["w", key, *("1" if each["answer"] == "more" else "-1" for each in answers)]))
    (folder / "oracle.csv").write_text("\n".join(rows))
    (folder / "labels.csv").write_bytes(comparisons_file(gallery, folder.name))
    (folder / "clip.mp4").write_bytes(footage.clip())
    (folder / "newcomer.jpg").write_bytes(
        encode_jpeg(synthetic.sample_faces(1, np.random.default_rng())[0].image)
    )
