"""The faces of nobody that ship with SemFace, measured beforehand so that no gallery has to.

After a change to the features, measure them again: `python -m semface_core.synthetic.stock`.
"""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.types import Arrays, Floats
from semface_core.vision.packs import FEATURES_VERSION

if TYPE_CHECKING:
    from semface_core.vision.analysis import AnalysedFace

FOLDER = Path(__file__).with_name("portraits")
ATTRIBUTES, MEASUREMENTS = FOLDER / "attributes.safetensors", FOLDER / "measurements.safetensors"
COUNT = 340
PACK = "base"
REFERENCES, DEMO_PEOPLE = range(240), range(240, COUNT)


def path_of(number: int) -> Path:
    """A WebP file, aligned as a portrait is."""
    return FOLDER / f"{number:03}.webp"


def files() -> list[bytes]:
    return [path_of(number).read_bytes() for number in range(COUNT)]


def attributes() -> Floats:
    """A row per face: what it was drawn to have, in between-person standard deviations."""
    return arrays.load(ATTRIBUTES.read_bytes())["attributes"].astype(float)


def analyse(pictures: Iterable[bytes], pack: str) -> Iterator["AnalysedFace | RefusedInputError"]:
    """`analysis.analyse_photos` for the shipped files. Only another pack's identity vectors need a model."""
    import PIL.Image

    from semface_core.vision.analysis import AnalysedFace, embed_photos

    measured = arrays.load(MEASUREMENTS.read_bytes())
    numbers = {file: number for number, file in enumerate(files())}

    def group(name: str, number: int) -> dict[str, Any]:
        keys = (key for key in measured if key.startswith(f"{name}."))
        return {key.partition(".")[2]: measured[key][number] for key in keys}

    for file in pictures:
        number = numbers[file]
        identity = measured["identity"][number] if pack == PACK else next(embed_photos([file], pack))
        if isinstance(identity, RefusedInputError):
            yield identity
            continue
        regions = group("geometry", number)
        yield AnalysedFace(
            portrait=np.asarray(PIL.Image.open(io.BytesIO(file))),
            landmarks=regions.pop("landmarks"),
            regions=regions,
            identity=identity,
            features=group("features", number),
            quality={key: float(value) for key, value in group("quality", number).items()},
        )


def measure() -> Arrays:
    from semface_core.vision.analysis import analyse_photos

    rows: list[Arrays] = []
    for face in analyse_photos(files(), PACK):
        if isinstance(face, RefusedInputError):
            raise face
        geometry = {"landmarks": face.landmarks, **face.regions}
        rows.append(
            {"identity": face.identity.astype(np.float32)}
            | {f"features.{key}": value for key, value in face.features.items()}
            | {f"geometry.{key}": np.asarray(value, np.float16) for key, value in geometry.items()}
            | {f"quality.{key}": np.asarray(value, np.float32) for key, value in face.quality.items()}
        )
    stacked = {key: np.stack([row[key] for row in rows]) for key in rows[0]}
    return stacked | {"version": np.frombuffer(FEATURES_VERSION.encode(), np.uint8)}


if __name__ == "__main__":
    MEASUREMENTS.write_bytes(arrays.dump(measure()))
