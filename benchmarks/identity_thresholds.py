"""A pack's similarity thresholds and their error rates: python -m benchmarks.identity_thresholds [PACK]

Thresholds come from pairs of different people in lfw/train, and are checked on lfw/test.
"""

import argparse
from pathlib import Path

import numpy as np

from semface_core.vision import packs
from semface_core.vision.analysis import embed_photos

RATES = {"same_person": 1e-3, "duplicate": 1e-6}


def scores(paths: list[Path], pack: str) -> tuple[np.ndarray, np.ndarray]:
    """The similarities of pairs of one person, and of different people."""
    results = zip(paths, embed_photos((path.read_bytes() for path in paths), pack), strict=True)
    names, vectors = zip(*((p.parent.name, v) for p, v in results if isinstance(v, np.ndarray)), strict=True)
    print(f"{paths[0].parents[1].name}: {len(names)} of {len(paths)} photos were accepted")
    person = np.unique(names, return_inverse=True)[1]
    first, second = np.triu_indices(len(person), 1)
    similarity = packs.similarity(np.array(vectors), np.array(vectors))[first, second]
    same = person[first] == person[second]
    return similarity[same], similarity[~same]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", nargs="?", choices=packs.PACKS, default=packs.DEFAULT_PACK)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    options = parser.parse_args()
    train, test = (sorted((options.data / "lfw" / part).glob("*/*.jpg")) for part in ("train", "test"))
    strangers = scores(train, options.pack)[1]
    same, different = scores(test, options.pack)
    for name, rate in RATES.items():
        shipped = getattr(packs.thresholds(options.pack), name)
        print(
            f"{name}: {np.quantile(strangers, 1 - rate):.4f} on train. At {shipped}, test accepts "
            f"{np.mean(same >= shipped):.1%} of {len(same):,} pairs of one person "
            f"and {np.sum(different >= shipped)} of {len(different):,} pairs of different people."
        )


if __name__ == "__main__":
    main()
