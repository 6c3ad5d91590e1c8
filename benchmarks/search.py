"""Comparisons on omi and london, wrong memories and poor photos: python -m benchmarks.search [DATA_FOLDER]"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.publishing import publish
from benchmarks.witnesses import OUTLOOK_HEADER, Bench, installation, options, outlook_row, percent, trial
from semface_core.figures import Searched, Table
from semface_core.search import leads, model, simulate
from semface_core.search.bayes import Weigher
from semface_core.search.faces import Faces
from semface_core.search.index import SearchIndex
from semface_core.search.probe import Noise
from semface_core.search.testimony import Testimony

COMMAND = "python -m benchmarks.search"
SIMULATED = Noise.uniform(0.7, 0.5)
"""How simulated witnesses err, as in london. The search is told only the answer noise, as by a crowd."""
ASSUMED = Noise.of_model({"answer_noise": SIMULATED.answer})


def accuracy(omi: Bench, london: Bench) -> None:
    """Through the command."""

    def rows(bench: Bench) -> list[list[str]]:
        found = {
            method: bench.printed_ranks("rank", bench.file("answers"), "--method", method)
            for method in ("bayes", "paper")
        }
        return [
            [f"`{method}`", percent(ranks <= 1), percent(ranks <= bench.cut), f"{ranks.median():.0f}"]
            for method, ranks in found.items()
        ]

    kinds = [Searched.DESCRIPTION, Searched.COMPARISONS, Searched.PAPER]
    measured = (
        "Where the right face ranks among omi's 400 generated faces, after 60 comparisons on six general "
        "descriptors. Every answer is made from real people's ratings. Intervals are 95%."
    )
    caveat = "Those people had the photos in view, so nothing was forgotten."
    header = ["Method", "First, %", "In the top 10, %", "Median rank"]
    publish("omi", Table(measured, header, rows(omi), caveat, COMMAND, kinds))
    measured = (
        "Where the right face ranks among london's 51 studio photos, after 170 comparisons on 17 lengths "
        "of the face, from 510 simulated witnesses. Intervals are 95%."
    )
    caveat = (
        "This flatters a search: the gallery is tiny, the witnesses describe the very photo that is "
        "searched, and they judge lengths that real people cannot. It is no error rate."
    )
    publish(
        "london",
        Table(
            measured, ["Method", "First, %", "In the top 5, %", "Median rank"], rows(london), caveat, COMMAND
        ),
    )


def wrong_memories(bench: Bench) -> None:
    rng, witnesses = np.random.default_rng(0), bench.witnesses("answers")
    truth = pd.read_csv(bench.folder / "truth.csv", index_col="subject").rename(index=bench.ids)
    seen, values = bench.targets.set_index("witness").subject.map(bench.ids), truth.to_dict()

    def backwards(name: str, mirrored: bool) -> Testimony:
        """A mirrored memory is answered afresh, from the negative of the truth."""
        wrong = rng.choice(truth.columns, 2, replace=False)
        remembered = {key: rng.normal(-values[key][seen[name]], SIMULATED.memory[0]) for key in wrong}

        def afresh(key: str, face: int) -> int:
            return int(np.sign(rng.normal(remembered[key] - values[key][face], SIMULATED.answer[0])))

        comparisons = [
            (key, face, answer if key not in remembered else afresh(key, face) if mirrored else -answer)
            for key, face, answer in witnesses[name].comparisons
        ]
        return replace(witnesses[name], comparisons=comparisons)

    sound = bench.ranks(witnesses) <= bench.cut
    rows = [["None", percent(sound), ""]]
    for kind, mirrored in (("More and less swapped", False), ("The opposite feature remembered", True)):
        found = bench.ranks({name: backwards(name, mirrored) for name in witnesses}) <= bench.cut
        rows.append([kind, percent(found), percent((sound.astype(int) - found) / sound.mean())])
    measured = "On london, each of the 510 witnesses gets 2 of the 17 attributes backwards."
    header = ["Two attributes backwards", "In the top 5, %", "Share lost, %"]
    publish("london-wrong-memories", Table(measured, header, rows, "The witnesses are simulated.", COMMAND))


def simulated_trials(rng: np.random.Generator, size: int, count: int, sds: tuple[float, ...]) -> pd.DataFrame:
    """Witnesses who fill in the ten-face form. A face is poor if it has the widest of the `sds`."""
    correlation, sd = simulate.correlation(rng), rng.choice(sds, size=(size, 1))
    truth, faces = simulate.gallery(rng, size, sd, correlation)
    reference_truth, references = simulate.gallery(rng, 10, 0.3, correlation)
    index, is_poor = SearchIndex(Faces.numbered(faces), error_correlation=correlation), sd[:, 0] == max(sds)
    weigher, rows = Weigher(Faces.numbered(references), index.population, ASSUMED, model.shipped()), []
    for target in range(count):
        witness = simulate.form(
            simulate.oracle(rng, truth[target], reference_truth, SIMULATED), np.arange(10)
        )
        scores = index.score(evidence := weigher.evidence([witness]))
        ranking = index.ranking(scores)
        found = trial(ranking.rows, ranking.scores, leads.outlook(scores, index.handicaps(evidence)), target)
        rows.append(found | {"is_poor": is_poor[target], "poor_listed": is_poor[found["others"][:10]].mean()})
    return pd.DataFrame(rows)


def outlooks(benches: list[Bench]) -> None:
    rng = np.random.default_rng(1)
    rows = [outlook_row(bench.name, bench.searches(bench.witnesses("answers"))) for bench in benches]
    for size, galleries, count in ((50, 50, 20), (2000, 20, 50), (100_000, 4, 75)):
        trials = [simulated_trials(rng, size, count, (0.5, 0.65, 0.85)) for _ in range(galleries)]
        rows.append(outlook_row(f"Simulated, {size:,} faces", pd.concat(trials, ignore_index=True)))
    measured = (
        'The "No useful lead" notice and the stated list, for comparisons with ten faces. Intervals are 95%.'
    )
    caveat = (
        "omi's answers come from real people's ratings of photos in view. The other witnesses are simulated, "
        "with an assumed memory error of 0.5 standard deviations."
    )
    publish("comparison-lists", Table(measured, OUTLOOK_HEADER, rows, caveat, COMMAND))


def poor_photos() -> None:
    rng, rows = np.random.default_rng(2), []
    for size, galleries in ((100, 20), (2000, 10)):
        trials = pd.concat(
            [simulated_trials(rng, size, 100, (0.5, 0.85)) for _ in range(galleries)], ignore_index=True
        )
        found = [percent(trials["rank"][trials.is_poor == poor] <= 10) for poor in (True, False)]
        rows.append([f"{size:,}", percent(trials.is_poor), percent(trials.poor_listed), *found])
    measured = "Galleries in which half the faces have an sd of 0.85, as from a poor photo, and half of 0.5."
    header = [
        "Faces",
        "Poor photos among targets, %",
        "Among the first ten listed in error, %",
        "In the top 10 if poor, %",
        "If good, %",
    ]
    publish("poor-photos", Table(measured, header, rows, "Faces and witnesses are simulated.", COMMAND))


def main() -> None:
    given = options(__doc__)
    with installation(given.home):
        omi, london = (Bench(given.data, name) for name in ("omi", "london"))
        accuracy(omi, london)
        wrong_memories(london)
        outlooks([omi, london])
    poor_photos()


if __name__ == "__main__":
    main()
