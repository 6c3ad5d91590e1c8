"""The short interview and the ten-face form: python -m benchmarks.interviews [DATA_FOLDER]"""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.support import show
from benchmarks.witnesses import Bench, installation, options, percent
from semface_core.attributes import COLUMN, KEYS
from semface_core.search import evidence, interview, simulate
from semface_core.search.probe import Noise, Probe

RANDOM_FORMS = 5


def form_answers(bench: Bench, faces: dict[str, list[str]]) -> pd.DataFrame:
    """What each witness's oracle says of their ten faces."""
    pairs = pd.DataFrame(
        [(witness, face) for witness in faces for face in faces[witness]], columns=["witness", "reference"]
    )
    return bench.oracle.melt(["witness", "attribute"], var_name="reference", value_name="answer").merge(pairs)


def description_errors(bench: Bench, answers: pd.DataFrame) -> pd.Series:
    """Per witness, the mean squared error of their description, which no gallery photo affects."""
    truth = pd.read_csv(bench.folder / "truth.csv", index_col="subject")
    truth = ((truth - truth.mean()) / truth.std()).reindex(columns=KEYS)
    rows, names = pd.factorize(answers.reference)
    references = bench.ranker.ratings.of([bench.ids[name] for name in names])
    everyone = Probe(answers.attribute.map(COLUMN).to_numpy(), rows, answers.answer.to_numpy())
    given, errors = answers.groupby("witness").indices, []
    for witness, subject in bench.targets.itertuples(index=False):
        found = evidence.from_answers(everyone.select(given[witness]), references, bench.ranker.noise)
        errors.append(np.nanmean((found.estimate().mean[0] - truth.loc[subject].to_numpy()) ** 2))
    return pd.Series(errors, bench.targets.subject)


def questions_until_it_stops(bench: Bench) -> float:
    from retrieval.searches.files import read_oracles

    subject_ids, oracles = read_oracles((bench.folder / "oracle.csv").read_bytes(), bench.gallery)
    setting = bench.ranker.ratings.of(subject_ids), bench.ranker.population, bench.ranker.noise
    asked = [
        interview.replay(interview.ShortInterview(*setting, each.columns), each.answers)
        for each in oracles.values()
    ]
    return float(np.median([len(probe) for probe in asked]))


def measure(bench: Bench) -> tuple[list[list[Any]], list[Any]]:
    rng, names, witnesses = np.random.default_rng(0), bench.oracle.columns[2:], bench.targets.witness
    references = bench.ranker.ratings.of([bench.ids[name] for name in names])
    columns = sorted(bench.oracle.attribute.map(COLUMN).unique())
    ten = list(names[interview.choose_form(references, bench.ranker.noise, columns)])
    chosen = form_answers(bench, dict.fromkeys(witnesses, ten))
    drawn = [
        form_answers(bench, {witness: list(rng.permutation(names)[:10]) for witness in witnesses})
        for _ in range(RANDOM_FORMS)
    ]

    full, given = 10 * len(columns), bench.ranks("rank", bench.answers)
    results = {
        ("The file's ten faces", full): [given],
        ("The file's ten faces, `paper`", full): [bench.ranks("rank", bench.answers, "--method", "paper")],
        ("Ten at random", full): [bench.ranks("rank", answers) for answers in drawn],
        ("The chosen ten", full): [bench.ranks("rank", chosen)],
    }
    for count in (20, 40, 70):
        results["Short interview", count] = [
            bench.ranks("replay_interviews", bench.oracle, "--questions", count)
        ]
    results["Short interview, until it stops", f"{questions_until_it_stops(bench):.0f}"] = [
        bench.ranks("replay_interviews", bench.oracle)
    ]

    def hits(runs: list[pd.Series], cut: int) -> pd.Series:
        return sum((ranks <= cut).astype(float) for ranks in runs) / len(runs)

    rows = [
        [
            bench.name,
            *name,
            percent(hits(runs, 1)),
            percent(hits(runs, bench.cut)),
            percent(hits(runs, bench.cut) - hits([given], bench.cut)),
        ]
        for name, runs in results.items()
    ]
    ours, random = results["The chosen ten", full], results["Ten at random", full]
    random_error = sum(description_errors(bench, answers) for answers in drawn) / RANDOM_FORMS
    gains = [percent(hits(ours, cut) - hits(random, cut)) for cut in (1, bench.cut)]
    return rows, [
        bench.name,
        percent((random_error - description_errors(bench, chosen)) / random_error.mean()),
        *gains,
    ]


def simulated_forms() -> None:
    """One set of references gives one chosen form, whose rating errors are luck. Many sets average it."""
    rng, noise, rows = np.random.default_rng(0), Noise.uniform(0.7, 0.5), []
    for number in range(150):
        correlation = simulate.correlation(rng)
        values, references = simulate.gallery(rng, 50, 0.3, correlation)
        chosen = interview.choose_form(references, noise, simulate.FACIAL)
        for face in simulate.gallery(rng, 10, 0.3, correlation)[0]:
            oracle = simulate.oracle(rng, face, values, noise)
            probes = simulate.form(oracle, chosen), simulate.form(oracle, rng.permutation(50)[:10])
            estimates = [evidence.from_answers(probe, references, noise).estimate() for probe in probes]
            rows.append((number, *(np.nanmean((each.mean[0] - face) ** 2) for each in estimates)))
    errors = pd.DataFrame(rows, columns=["set", "chosen", "random"]).set_index("set")
    print(
        "Simulated: less squared error, %:", percent((errors.random - errors.chosen) / errors.random.mean())
    )


def main() -> None:
    given = options(__doc__)
    with installation(given.home) as scratch:
        measured = [measure(Bench(given.data, name, scratch)) for name in given.galleries]
    header = [
        "Gallery",
        "Questions",
        "Answers",
        "Rank-1, %",
        "Rank-5 (omi: rank-10), %",
        "Against the file's ten, points",
    ]
    show(header, [row for rows, _gains in measured for row in rows])
    header = [
        "Gallery",
        "Less squared error in the description, %",
        "Rank-1, points",
        "Rank-5 (omi: rank-10), points",
    ]
    show(header, [gains for _rows, gains in measured])
    simulated_forms()


if __name__ == "__main__":
    main()
