"""Chosen comparisons, the stopping rule and guessers: python -m benchmarks.interviews [DATA_FOLDER]"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.everyday import DESCRIPTION
from benchmarks.publishing import publish
from benchmarks.witnesses import Bench, Witnesses, first_comparisons, installation, options, percent
from semface_core.attributes import COLUMN
from semface_core.figures import Table
from semface_core.search import interview
from semface_core.search.bayes import is_guessing
from semface_core.search.form import choose_form
from semface_core.search.probe import LESS, MORE, SAME
from semface_core.search.testimony import Testimony

COMMAND = "python -m benchmarks.interviews"
GUESSERS = 60
CAVEAT = (
    "everyday's witnesses are a model with the photo in view, london's are simulated, and omi's answers "
    "are made from real people's ratings of photos in view. No real person's recall was tested."
)


def ten_face_form(bench: Bench, oracle: interview.Oracle) -> Testimony:
    references = bench.ranker.ratings.of(bench.reference_ids)
    ten = choose_form(references, bench.ranker.weigher.noise, [COLUMN[key] for key in oracle])
    return Testimony(comparisons=[(key, bench.reference_ids[row], row) for key in oracle for row in ten])


def answered(form: Testimony, oracle: interview.Oracle) -> Testimony:
    return replace(
        form, comparisons=[(key, face, int(oracle[key][row])) for key, face, row in form.comparisons]
    )


def lengths(bench: Bench, begun: Witnesses, ended: Witnesses, forms: Witnesses) -> list[list[str]]:
    longest = bench.interviewed(begun, 80 if begun else 40)
    results = {"The ten-face form" if not begun else "None": begun or forms}
    results |= {f"{count} chosen": first_comparisons(longest, count) for count in (20, 80 if begun else 40)}
    baseline = bench.ranks(longest if begun else forms) <= bench.cut
    rows = []
    for name, witnesses in (results | {"Until the interview ends": ended}).items():
        ranks, asked = (
            bench.ranks(witnesses),
            np.median([len(each.comparisons) for each in witnesses.values()]),
        )
        found = ranks <= bench.cut
        rows.append(
            [
                bench.name,
                name,
                f"{asked:.0f}",
                percent(ranks <= 1),
                percent(found),
                percent(found.astype(int) - baseline),
            ]
        )
    return rows


def refusals(bench: Bench, begun: Witnesses, honest: Witnesses, form: Testimony | None) -> list[str]:
    """Guessers give an honest witness's statement, plain answers and picks, where the benchmark has them."""
    rng, names = np.random.default_rng(0), list(bench.oracles)

    def is_refused(witness: Testimony) -> bool:
        return is_guessing(bench.ranker.weigher.memory(witness))

    def guesser_is_refused(name: str, choices: list[int]) -> bool:
        oracle = {key: rng.choice(choices, len(bench.reference_ids)) for key in bench.oracles[name]}
        so_far = begun.get(name, Testimony())
        return is_refused(
            answered(form, oracle) if form else interview.replay(bench.interviewer, so_far, oracle)
        )

    tossers = pd.Series([guesser_is_refused(name, [MORE, LESS]) for name in names[:GUESSERS]])
    starts = names[:10] if begun else names[:1]
    constant = [guesser_is_refused(name, [answer]) for name in starts for answer in (MORE, LESS, SAME)]
    sincere = pd.Series([is_refused(honest[name]) for name in bench.targets.witness], bench.targets.subject)
    kind = "Ten faces" if form else "Short"
    return [bench.name, kind, percent(tossers, 0), f"{sum(constant)} of {len(constant)}", percent(sincere)]


def main() -> None:
    given, accuracy, refused = options(__doc__), [], []
    with installation(given.home):
        for name in ("everyday", "london", "omi"):
            bench = Bench(given.data, name)
            begun = bench.witnesses(*DESCRIPTION) if name == "everyday" else {}
            form = ten_face_form(bench, next(iter(bench.oracles.values())))
            forms = {witness: answered(form, oracle) for witness, oracle in bench.oracles.items()}
            ended = bench.interviewed(begun)
            accuracy += lengths(bench, begun, ended, forms)
            refused += [refusals(bench, begun, ended, None), refusals(bench, {}, forms, form)]
    measured = (
        "How many comparisons it takes, catch questions included. On everyday they follow a statement, plain "
        "answers and picks. A list is 20 long on everyday, 5 on london and 10 on omi. The last column is a "
        "paired difference, from 80 comparisons on everyday and from the ten-face form elsewhere. "
        "Intervals are 95%."
    )
    header = ["Gallery", "Comparisons", "Median number", "First, %", "In the list, %", "Difference, points"]
    publish("interview-lengths", Table(measured, header, accuracy, CAVEAT, COMMAND))
    measured = f"Who is refused a ranking as a guesser. There are {GUESSERS} coin-tossers in each row."
    header = ["Gallery", "Form", "Coin-tossers, %", "Constant answerers", "Honest witnesses, %"]
    publish(
        "interview-guessers", Table(measured, header, refused, f"Guessers are simulated. {CAVEAT}", COMMAND)
    )


if __name__ == "__main__":
    main()
