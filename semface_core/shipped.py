"""The fitted files that ship with the package: their arrays, and a record of how each was made."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
import safetensors

from semface_core import arrays
from semface_core.types import Arrays

Model = TypeVar("Model")

LONDON = "DeBruine and Jones (2017), Face Research Lab London Set, CC BY 4.0: the 51 reference sitters"
LFW = "Huang, Ramesh, Berg and Learned-Miller (2007), Labeled Faces in the Wild: the people of lfw/train"
TEXT_TOWER = "Tschannen and others (2025), SigLIP 2 base, Apache 2.0: the text tower"
DESCRIPTIONS = "benchmarks/labels/descriptions.csv, model-labelled"


@dataclass(frozen=True)
class Provenance:
    command: str
    """What fits the file again."""
    sources: list[str]
    inputs: str
    """`digest` of the files that the fit read."""
    settings: Mapping[str, Any] = field(default_factory=dict)


def digest(paths: Iterable[Path]) -> str:
    """Of the files' contents, whatever their names and order."""
    each = sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(each)).hexdigest()


def write(path: Path, fitted: Arrays, provenance: Provenance) -> None:
    path.write_bytes(arrays.dump(fitted, {"provenance": json.dumps(asdict(provenance))}))


def provenance_of(path: Path) -> Provenance:
    with safetensors.safe_open(path, "numpy") as file:
        return Provenance(**json.loads(file.metadata()["provenance"]))


def flatten(model: Any, name: str = "") -> dict[str, Any]:
    """The arrays inside nested dataclasses and dictionaries, each named by its path."""
    if is_dataclass(model):
        model = {part.name: getattr(model, part.name) for part in fields(model)}
    if not isinstance(model, dict):
        return {name.removeprefix("."): model}
    return {
        key: array for part, value in model.items() for key, array in flatten(value, f"{name}.{part}").items()
    }


def rebuild(kind: type[Model], flat: Arrays) -> Model:
    """Undoes `flatten`. Every array comes back in float32."""
    return _rebuild(kind, flat, "")


def _rebuild(kind: Any, flat: Arrays, prefix: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{name: _rebuild(part, flat, f"{prefix}{name}.") for name, part in get_type_hints(kind).items()}
        )
    if get_origin(kind) is dict:
        names = {key.removeprefix(prefix).split(".")[0] for key in flat if key.startswith(prefix)}
        return {name: _rebuild(kind.__args__[1], flat, f"{prefix}{name}.") for name in sorted(names)}
    return flat[prefix.removesuffix(".")].astype(np.float32)
