"""The faces of nobody that ship with SemFace, measured beforehand so that no gallery has to.

After a change to the features, measure them again: `python -m semface_core.synthetic.stock`.
"""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.types import Arrays, Floats, Image
from semface_core.vision.packs import FEATURES_VERSION

FOLDER = Path(__file__).with_name("portraits")
ATTRIBUTES, MEASUREMENTS = FOLDER / "attributes.safetensors", FOLDER / "measurements.safetensors"
COUNT = 340
PACK = "base"
REFERENCES, DEMO_PEOPLE = range(240), range(240, COUNT)


@dataclass(frozen=True)
class StockFace:
    picture: bytes
    """A WebP file, aligned as a portrait is."""
    attributes: Floats
    """What it was drawn to have, in between-person standard deviations."""
    features_version: str
    features: Arrays
    geometry: Arrays
    identity: Floats
    """Under PACK."""
    quality: dict[str, float]

    @property
    def image(self) -> Image:
        import PIL.Image

        return np.asarray(PIL.Image.open(io.BytesIO(self.picture)))


def path_of(number: int) -> Path:
    return FOLDER / f"{number:03}.webp"


def load(numbers: range) -> list[StockFace]:
    measured = arrays.load(MEASUREMENTS.read_bytes())
    attributes = arrays.load(ATTRIBUTES.read_bytes())["attributes"].astype(float)

    def group(name: str, number: int) -> Arrays:
        keys = (key for key in measured if key.startswith(f"{name}."))
        return {key.partition(".")[2]: measured[key][number] for key in keys}

    return [
        StockFace(
            picture=path_of(number).read_bytes(),
            attributes=attributes[number],
            features_version=measured["version"].tobytes().decode(),
            features=group("features", number),
            geometry=group("geometry", number),
            identity=measured["identity"][number],
            quality={key: float(value) for key, value in group("quality", number).items()},
        )
        for number in numbers
    ]


def measure() -> Arrays:
    from semface_core.vision.analysis import analyse_photos

    rows: list[Arrays] = []
    for face in analyse_photos((path_of(number).read_bytes() for number in range(COUNT)), PACK):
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
