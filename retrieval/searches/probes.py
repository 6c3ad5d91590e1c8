"""What a search looks for, as the JSON that it stores.

{"witnesses": [{"label": "W-1", "answers": [["nose_width", <reference subject's id>, 1], ...]}, ...]}
{"signature": {"nose_width": [<mean>, <sd>], ...}}
{"vector": [...]}
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from labelling.training.snapshots import Ratings
from semface_core.attributes import COLUMN, KEYS
from semface_core.search.probe import LESS, MORE, UNSURE, Probe
from semface_core.types import Signatures

Statement = tuple[str, int, int]
"""An attribute's key, a reference subject's id, and 1 (more), -1 (less) or 0 (not sure)."""
Testimony = tuple[str, Sequence[Statement]]
"""A witness's label and answers."""
StoredProbe = dict[str, Any]

ANSWERS = {"more": MORE, "less": LESS, "unsure": UNSURE}
MOST_ANSWERS = 10_000
"""Of one witness. The ten-face form has 260 at most."""


def of_witnesses(witnesses: Iterable[Testimony]) -> StoredProbe:
    return {
        "witnesses": [
            {"label": label, "answers": [[key, int(face), int(answer)] for key, face, answer in statements]}
            for label, statements in witnesses
        ]
    }


def of_signature(signature: Signatures) -> StoredProbe:
    ratings = zip(KEYS, signature.mean[0].tolist(), signature.sd[0].tolist(), strict=True)
    return {"signature": {key: [mean, sd] for key, mean, sd in ratings if np.isfinite(mean + sd)}}


def signature(probe: StoredProbe) -> Signatures:
    mean, sd = np.array([probe["signature"].get(key, [np.nan, np.nan]) for key in KEYS]).T
    return Signatures(mean[None], sd[None])


def reference_ids(probe: StoredProbe) -> list[int]:
    return sorted({face for witness in probe.get("witnesses", []) for _key, face, _ in witness["answers"]})


def as_arrays(statements: Sequence[Statement], ratings: Ratings) -> tuple[Probe, Signatures]:
    """The answers and the signatures of their references. An erased one has none, and is passed over."""
    probe = Probe.of((COLUMN[key], face, answer) for key, face, answer in statements)
    faces, rows = np.unique(probe.reference, return_inverse=True)
    return Probe(probe.attribute, rows, probe.answer), ratings.of(faces)
