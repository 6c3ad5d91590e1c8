"""From the publishers' archives to the folders that the fits read. No benchmark target is unpacked."""

import csv
import hashlib
import io
import json
import tarfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.request import urlopen, urlretrieve

import numpy as np
from PIL import Image

from semface_core.errors import RefusedInputError
from semface_core.fitting import london


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    md5: str
    """As its publisher states it."""

    def into(self, folder: Path) -> Path:
        """A copy that is there already is used, so a user can fetch it from any mirror."""
        path = folder / self.name
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                Path(urlretrieve(self.url, path.with_suffix(".partial"))[0]).replace(path)
            except OSError as error:
                raise RefusedInputError(
                    f"Could not download {self.url} ({error}). Save it as {path}."
                ) from error
        with path.open("rb") as file:
            if hashlib.file_digest(file, "md5").hexdigest() != self.md5:
                raise RefusedInputError(f"{path} does not have the published MD5. Delete it and try again.")
        return path


LFW = Download(
    "lfw-deepfunneled.tgz",
    "https://vis-www.cs.umass.edu/lfw/lfw-deepfunneled.tgz",
    "68331da3eb755a505a502b5aacb3c201",
)
MOST_PHOTOS = 8
"""Of one person in LFW."""

LONDON_RECORD = "https://api.figshare.com/v2/articles/5047666/versions/5"
SIDES = dict.fromkeys((*london.VIEWS, london.PROFILE), 450) | {london.NEUTRAL: 900}
"""The pixels that each view is reduced to."""
JPEG_QUALITY = 90


def prepare(data: Path, people: Collection[str]) -> None:
    """Fill in whichever of the two sets the folder lacks. Each appears only once it is whole."""
    downloads = data / "downloads"
    if not (data / "london").exists():
        listed = _london_downloads()
        for view in SIDES:
            _unpack_view(listed[f"{view}.zip"].into(downloads), view, downloads / "london")
        (downloads / "london").replace(data / "london")
    if not (data / "lfw/train").exists():
        _unpack_lfw(LFW.into(downloads), people, downloads / "train")
        (data / "lfw").mkdir(exist_ok=True)
        (downloads / "train").replace(data / "lfw/train")


def _london_downloads() -> dict[str, Download]:
    try:
        with urlopen(LONDON_RECORD, timeout=60) as response:
            files = json.load(response)["files"]
    except OSError as error:
        raise RefusedInputError(
            f"Could not read the London Set's record, {LONDON_RECORD} ({error})."
        ) from error
    return {
        file["name"]: Download(file["name"], file["download_url"], file["computed_md5"]) for file in files
    }


def _unpack_view(archive: Path, view: str, folder: Path) -> None:
    """The archive holds `004_03.jpg` for the sitter `l004`, and for the neutral view its template too."""
    (folder / view).mkdir(parents=True, exist_ok=True)
    rows = []
    with zipfile.ZipFile(archive) as packed:
        names = {(path.name[:3], path.suffix): str(path) for path in map(PurePosixPath, packed.namelist())}
        for sitter in london.sitters():
            photo = Image.open(io.BytesIO(packed.read(names[sitter[1:], ".jpg"])))
            reduced = photo.resize((SIDES[view], SIDES[view]), Image.Resampling.LANCZOS)
            reduced.save(folder / view / f"{sitter}.jpg", quality=JPEG_QUALITY)
            if view == london.NEUTRAL:
                # A PsychoMorph template gives the number of points, and then a line for each.
                lines = packed.read(names[sitter[1:], ".tem"]).decode().splitlines()
                points = np.loadtxt(lines, skiprows=1, max_rows=london.POINTS) * reduced.width / photo.width
                rows += [(sitter, number, *point.round(1)) for number, point in enumerate(points)]
    if rows:
        with (folder / "landmarks.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("subject", "point", "x", "y"), *rows])


def _unpack_lfw(archive: Path, people: Collection[str], folder: Path) -> None:
    wanted = {f"{name}_{number + 1:04}.jpg": name for name in people for number in range(MOST_PHOTOS)}
    with tarfile.open(archive) as packed:
        for member in packed:
            name = PurePosixPath(member.name).name
            if name in wanted and (photo := packed.extractfile(member)):
                (folder / wanted[name]).mkdir(parents=True, exist_ok=True)
                (folder / wanted[name] / name).write_bytes(photo.read())
