"""The features of training photos, kept on disk because the networks take half a second a photo."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.types import Arrays
from semface_core.vision.manifest import sha256_of
from semface_core.vision.outliner import WEIGHTS
from semface_core.vision.packs import FEATURES_VERSION

DEFAULT_FOLDER = platformdirs.user_cache_path("semface") / "features"

Analyse = Callable[[Iterable[bytes]], Iterable[Arrays | None]]


def as_enrolled(files: Iterable[bytes]) -> Iterator[Arrays | None]:
    from semface_core.vision.analysis import analyse_photos

    return (None if isinstance(face, RefusedInputError) else face.features for face in analyse_photos(files))


@dataclass(frozen=True)
class FeatureCache:
    """One file per photo, named by its content, in a folder for each version of the features."""

    folder: Path = DEFAULT_FOLDER

    def features(
        self, files: Sequence[bytes], analyse: Analyse = as_enrolled, recipe: str = "enrolled"
    ) -> list[Arrays | None]:
        """None for a refused photo. Each way to `analyse` needs a `recipe` name of its own."""
        # A refit of the outline networks changes the features before anyone has raised the version.
        folder = self.folder / f"{FEATURES_VERSION}-{sha256_of(WEIGHTS)[:8]}" / recipe
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / hashlib.sha256(file).hexdigest() for file in files]
        missing = {path: file for path, file in zip(paths, files, strict=True) if not path.exists()}
        for path, found in zip(missing, analyse(missing.values()) if missing else [], strict=True):
            partial = path.with_suffix(".partial")
            partial.write_bytes(arrays.dump(found or {}))
            partial.replace(path)
        return [arrays.load(path.read_bytes()) or None for path in paths]
