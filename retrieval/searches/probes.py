"""What a search looks for, as the JSON that it stores.

{"witnesses": [<Testimony.as_json()>, ...]}, with "clip": <the id of a search from a video> if that counts too
{"signature": {"nose_width": [<mean>, <sd>], ...}}, with its "look" and the "weights" of the two
{"vector": [...], "structure": [...]}
"""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from semface_core.attributes import KEYS
from semface_core.search.probe import LESS, MORE, SAME, UNSURE
from semface_core.search.resemblance import Weights
from semface_core.search.testimony import Testimony
from semface_core.types import Signatures

StoredProbe = dict[str, Any]

ANSWERS = {"more": MORE, "less": LESS, "same": SAME, "unsure": UNSURE}
MOST_ANSWERS = 10_000
"""Of one witness. The ten-face form has 260 at most."""
MOST_SCREENS, LARGEST_SCREEN = 20, 200


def of_witnesses(testimonies: Iterable[Testimony]) -> StoredProbe:
    return {"witnesses": [testimony.as_json() for testimony in testimonies]}


def witnesses(probe: StoredProbe) -> list[Testimony]:
    return [Testimony.from_json(witness) for witness in probe.get("witnesses", [])]


def of_signature(signature: Signatures) -> StoredProbe:
    ratings = zip(KEYS, signature.mean[0].tolist(), signature.sd[0].tolist(), strict=True)
    probe = {"signature": {key: [mean, sd] for key, mean, sd in ratings if np.isfinite(mean + sd)}}
    if signature.look is None:
        return probe
    return probe | {"look": signature.look[0].tolist(), "weights": asdict(Weights())}


def signature(probe: StoredProbe) -> Signatures:
    mean, sd = np.array([probe["signature"].get(key, [np.nan, np.nan]) for key in KEYS]).T
    return Signatures(mean[None], sd[None])


def reference_ids(probe: StoredProbe) -> list[int]:
    return sorted({face for witness in witnesses(probe) for face in witness.reference_ids})
