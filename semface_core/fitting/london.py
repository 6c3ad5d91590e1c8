"""The London Set's reference sitters. Nothing here reads a benchmark target."""

import csv
from pathlib import Path

import numpy as np

from semface_core.types import Floats


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sitters(data: Path) -> list[str]:
    return sorted(
        row["subject"] for row in rows_of(data / "bench/london/faces.csv") if row["role"] == "reference"
    )


def photos(data: Path, view: str) -> list[Path]:
    return [data / "london" / view / f"{sitter}.jpg" for sitter in sitters(data)]


def landmarks(data: Path) -> Floats:
    """Sitters x 189 x 2, on the neutral front photos."""
    found = {(row["subject"], int(row["point"])): row for row in rows_of(data / "london/landmarks.csv")}
    return np.array(
        [
            [[float(found[sitter, point][axis]) for axis in "xy"] for point in range(189)]
            for sitter in sitters(data)
        ]
    )


def truth(data: Path) -> dict[str, Floats]:
    """Each measured attribute's value per sitter."""
    found = {row.pop("subject"): row for row in rows_of(data / "bench/london/truth.csv")}
    rows = [found[sitter] for sitter in sitters(data)]
    return {key: np.array([float(row[key]) for row in rows]) for key in rows[0]}
