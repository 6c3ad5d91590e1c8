"""Wrong memories, wide intervals and the outlook of a list: python -m benchmarks.search [DATA_FOLDER]"""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.support import show
from benchmarks.witnesses import Bench, installation, options, percent
from semface_core.search import bayes, evidence, leads, simulate
from semface_core.search.index import SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.probe import Noise
from semface_core.types import Floats

SIMULATED = Noise.uniform(0.7, 0.5)
"""How simulated witnesses err, as in london. The search is told only the answer noise, as by a crowd."""
ASSUMED = Noise.of_model({"answer_noise": SIMULATED.answer})
OUTLOOK_HEADER = [
    "Gallery",
    "Witnesses",
    '"No useful lead" when absent, %',
    "When present, %",
    "List holds the person, %",
    "Median list",
]


def wrong_memories(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    answers, truth = bench.answers, pd.read_csv(bench.folder / "truth.csv", index_col="subject")
    wrong = {witness: set(rng.choice(truth.columns, 2, replace=False)) for witness in bench.targets.witness}
    chosen = np.array(
        [key in wrong[witness] for witness, key in zip(answers.witness, answers.attribute, strict=True)]
    )

    # A mirrored memory is answered afresh, from the negative of the truth.
    seen = bench.targets.set_index("witness").subject[answers.witness]
    values = truth.stack()
    target, reference = (
        values[list(zip(faces, answers.attribute, strict=True))].to_numpy()
        for faces in (seen, answers.reference)
    )
    memory = answers.groupby(["witness", "attribute"]).ngroup().to_numpy()
    errors = rng.normal(0, SIMULATED.memory[0], memory.max() + 1)[memory]
    gap = -target + errors - reference + rng.normal(0, SIMULATED.answer[0], len(answers))
    kinds = {
        "More and less swapped": answers.answer.map({"more": "less", "less": "more", "unsure": "unsure"}),
        "The opposite feature remembered": np.where(gap > 0, "more", "less"),
    }
    sound = bench.ranks("rank", answers) <= bench.cut
    rows = [["None", percent(sound), ""]]
    for name, backwards in kinds.items():
        found = (
            bench.ranks("rank", answers.assign(answer=np.where(chosen, backwards, answers.answer)))
            <= bench.cut
        )
        rows.append([name, percent(found), percent((sound.astype(int) - found) / sound.mean())])
    show(["Two attributes backwards", "Rank-5, %", "Share of rank-5 lost, %"], rows)


class Simulation:
    def __init__(
        self, size: int, rng: np.random.Generator, sds: tuple[float, ...] = (0.5, 0.65, 0.85)
    ) -> None:
        self.rng, self.correlation = rng, simulate.correlation(rng)
        self.sd = rng.choice(sds, size=(size, 1))
        self.truth, faces = simulate.gallery(rng, size, self.sd, self.correlation)
        self.reference_truth, self.references = simulate.gallery(rng, 10, 0.3, self.correlation)
        self.index = SearchIndex(faces, error_correlation=self.correlation)

    def likelihood(self, face: Floats) -> Likelihood:
        probe = simulate.form(simulate.oracle(self.rng, face, self.reference_truth, SIMULATED), np.arange(10))
        return Likelihood(evidence.from_answers(probe, self.references, ASSUMED), self.index.population)

    def outlooks(self, trials: int) -> list[tuple[Any, ...]]:
        size, rows = len(self.index), []
        for stranger in simulate.gallery(self.rng, trials, 0.65, self.correlation)[0]:
            target = self.rng.integers(size)
            present, absent = self.likelihood(self.truth[target]), self.likelihood(stranger)
            scores = bayes.score(present, self.index, np.arange(size))
            top = None if size < bayes.SCORE_ALL_BELOW else 100
            outlooks = (
                leads.outlook(each, bayes.rank(each, self.index, top).scores, size)
                for each in (present, absent)
            )
            rows.append((np.count_nonzero(scores >= scores[target]), *outlooks))
        return rows


def outlook_row(name: str, trials: pd.DataFrame) -> list[Any]:
    lengths = trials.present.map(lambda outlook: outlook.list_length)
    absent, present = (trials[kind].map(lambda outlook: not outlook.useful) for kind in ("absent", "present"))
    held = trials["rank"] <= lengths
    return [name, len(trials), percent(absent), percent(present), percent(held), f"{lengths.median():,.0f}"]


def simulated_outlooks() -> None:
    rng, rows = np.random.default_rng(1), []
    for size, galleries, trials in ((50, 50, 20), (2000, 20, 50), (100_000, 5, 80)):
        found = [row for _ in range(galleries) for row in Simulation(size, rng).outlooks(trials)]
        rows.append(
            outlook_row(
                f"Simulated, {size:,} faces", pd.DataFrame(found, columns=["rank", "present", "absent"])
            )
        )
    show(OUTLOOK_HEADER, rows)


def wide_intervals() -> None:
    rng, rows = np.random.default_rng(2), []
    for _ in range(30):
        world = Simulation(100, rng, (0.5, 0.85))
        wide = world.sd[:, 0] > 0.6
        for target in range(100):
            ranking = bayes.rank(world.likelihood(world.truth[target]), world.index)
            belief = np.exp(ranking.scores - ranking.scores[0])
            rows.append(
                (
                    wide[target],
                    belief @ wide[ranking.rows] / belief.sum(),
                    wide[ranking.rows[:10]].mean(),
                    target in ranking.rows[:10],
                )
            )
    table = pd.DataFrame(rows, columns=["target", "belief", "listed", "found"])
    shares = [percent(table[column]) for column in ("target", "belief", "listed")]
    found = [percent(table.found[table.target == wide]) for wide in (True, False)]
    header = ["Wide faces' share of targets, %", "Of the posterior, %", "Of the top ten, %"]
    show([*header, "Rank-10 if wide, %", "Rank-10 if sure, %"], [[*shares, *found]])


def main() -> None:
    given = options(__doc__)
    with installation(given.home) as scratch:
        benches = [Bench(given.data, name, scratch) for name in given.galleries]
        wrong_memories(benches[0])
        show(OUTLOOK_HEADER, [outlook_row(bench.name, bench.outlooks()) for bench in benches])
    simulated_outlooks()
    wide_intervals()


if __name__ == "__main__":
    main()
