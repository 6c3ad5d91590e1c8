"""The shipped reference faces against omi's: python -m benchmarks.references [DATA_FOLDER]"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.publishing import publish
from benchmarks.witnesses import Bench, Witnesses, installation, options, percent
from semface_core.figures import Searched, Table
from semface_core.search.testimony import Screen, Testimony
from semface_core.synthetic import stock

PICKS = Path(__file__).with_name("labels") / "shipped_picks.csv"
MEASURED = (
    "What one screen of 30 likenesses adds on everyday, with omi's generated photographs and with the faces "
    "that SemFace ships. Each of 150 witnesses picked five from each. The gain is how many times the "
    "person's rank shrinks (geometric mean), and the share kept is the ratio of the gains' logarithms. "
    "Intervals are 95%."
)
CAVEAT = (
    "The picks are model-labelled with the photo in view, in a separate pass for each set of faces. "
    "With nothing else given, the screen itself tells the sex and age. No figure covers comparisons with "
    "the shipped faces."
)


def picks_of_shipped_faces(bench: Bench) -> Witnesses:
    """Adds the faces to the gallery. Its interviews go on using its own references."""
    from foundation.jobs.queue import finishing_jobs
    from foundation.jobs.registry import no_progress
    from records.gallery.references import add_shipped_faces
    from retrieval.searches.ranker import Ranker

    with finishing_jobs(no_progress):
        subjects = add_shipped_faces(bench.gallery, stock.REFERENCES, "reference")
    ids = {number: subject.pk for number, subject in enumerate(subjects) if subject}
    bench.ranker = Ranker.current(bench.gallery)

    def faces(numbers: str) -> tuple[int, ...]:
        return tuple(ids[int(number)] for number in numbers.split())

    return {
        witness: Testimony(witness, screens=[Screen(faces(shown), faces(picked))])
        for witness, shown, picked in pd.read_csv(PICKS).itertuples(index=False)
    }


def rows(bench: Bench, name: str, before: Witnesses | None, picks: dict[str, Witnesses]) -> list[list[str]]:
    """With nothing `before` the picks, the person could be at any rank."""
    size = len(bench.ranker.index)
    alone = bench.ranks(before).clip(upper=size) if before else None
    start = np.log(np.arange(1, size + 1)).mean() if alone is None else np.log(alone)
    draws = np.random.default_rng(0).integers(len(bench.targets), size=(2000, len(bench.targets)))
    table, gains = [[name, "None", "1" if alone is None else percent(alone <= 20, 0), "", ""]], []
    for faces, picked in picks.items():
        both = {key: replace((before or picked)[key], screens=each.screens) for key, each in picked.items()}
        ranks = bench.ranks(both).clip(upper=size)
        gain = (start - np.log(ranks)).to_numpy()
        gains.append(np.r_[gain.mean(), gain[draws].mean(axis=1)])
        kept = with_interval(100 * gains[-1] / gains[0], 0) if len(gains) > 1 else ""
        table.append(["", faces, percent(ranks <= 20, 0), with_interval(np.exp(gains[-1]), 2), kept])
    return table


def with_interval(values: np.ndarray, digits: int) -> str:
    """The estimate is first, then its resamplings."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def main() -> None:
    given = options(__doc__)
    with installation(given.home):
        bench = Bench(given.data, "everyday")
        picks = {"omi's": bench.witnesses("picks"), "Shipped": picks_of_shipped_faces(bench)}
        table = [
            *rows(bench, "Nothing else", None, picks),
            *rows(bench, "Plain answers", bench.witnesses("descriptors"), picks),
            *rows(bench, "Statement and plain answers", bench.witnesses("statements", "descriptors"), picks),
        ]
    header = ["The witness also gives", "Likenesses", "In the top 20, %", "Gain", "Share kept, %"]
    command = "python -m benchmarks.references"
    publish("shipped-references", Table(MEASURED, header, table, CAVEAT, command, [Searched.DESCRIPTION]))


if __name__ == "__main__":
    main()
