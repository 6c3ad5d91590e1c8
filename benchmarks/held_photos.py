"""How often the right or wrong photo is held back: python -m benchmarks.held_photos [DATA_FOLDER]"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.publishing import publish
from benchmarks.witnesses import installation, options, percent
from semface_core.figures import Table
from semface_core.vision.packs import DEFAULT_PACK

STRANGERS = 50
"""Offered to each record at each size."""


def vectors_by_person(folder: Path) -> dict[str, np.ndarray]:
    from semface_core.vision.analysis import embed_photos

    paths, found = sorted(folder.glob("*/*.jpg")), defaultdict(list)
    for path, vector in zip(paths, embed_photos(map(Path.read_bytes, paths), DEFAULT_PACK), strict=True):
        if isinstance(vector, np.ndarray):
            found[path.parent.name].append(vector)
    return {person: np.array(vectors) for person, vectors in found.items()}


def row(name: str, people: dict[str, np.ndarray]) -> list[str]:
    """A person's photos come in their files' order, and one that is held back does not join the record."""
    from records.gallery.strangers import HELD_BELOW, likeness

    rng, limit = np.random.default_rng(0), HELD_BELOW[DEFAULT_PACK]
    owners = np.repeat(list(people), [len(photos) for photos in people.values()])
    everyone, held, caught = np.concatenate(list(people.values())), [], []
    for person, photos in people.items():
        record, others = photos[:1], everyone[owners != person]
        for photo in photos[1:]:
            caught += [(person, likeness(each, record) < limit) for each in rng.choice(others, STRANGERS)]
            held.append((person, likeness(photo, record) < limit))
            record = record if held[-1][1] else np.vstack([record, photo])
    true, false = (pd.DataFrame(trials).set_index(0)[1] for trials in (held, caught))
    return [name, f"{true.sum()} of {len(true):,}", percent(true), percent(false)]


def main() -> None:
    data = options(__doc__).data
    with installation():
        rows = [row("lfw/test", vectors_by_person(data / "lfw" / "test"))]
    measured = (
        "Each person's photos join their record in turn, and before each, photos of others are offered. "
        "The threshold was chosen on lfw/train. Intervals are 95%, over people."
    )
    caveat = (
        "The strangers are drawn at random. Relatives, and people of one age and look photographed in one "
        "booth, pass more often. The other model packs have not been measured."
    )
    header = ["Photos", "True photos held back", "Held back, %", "Strangers caught, %"]
    publish("held-photos", Table(measured, header, rows, caveat, "python -m benchmarks.held_photos"))


if __name__ == "__main__":
    main()
