"""Comparisons as the witness's screen chooses them: python -m benchmarks.four_steps [DATA_FOLDER]"""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.everyday import CAVEAT, DESCRIPTION, WITNESSES
from benchmarks.interviews import GUESSERS, answered, ten_face_form
from benchmarks.publishing import publish
from benchmarks.witnesses import Bench, installation, options, percent
from semface_core.figures import Table
from semface_core.search import interview
from semface_core.search.bayes import is_guessing
from semface_core.search.probe import LESS, MORE, SAME
from semface_core.search.testimony import Testimony

MEASURED = (
    "The witness's screen asks only about features that people can judge, with references of the stated sex. "
    f"Here its comparisons follow a statement, plain answers and picks. {WITNESSES}"
)


def rows(bench: Bench) -> list[list[str]]:
    from retrieval.interviews.references import of_stated_sex

    begun, everyone = bench.witnesses(*DESCRIPTION), np.array(bench.reference_ids)
    interviewer_of, rng = cache(bench.ranker.interviewer), np.random.default_rng(0)
    form = ten_face_form(bench, next(iter(bench.oracles.values())))

    def short(name: str, oracle: interview.Oracle, questions: int | None = None) -> Testimony:
        ids = tuple(of_stated_sex(bench.ranker, bench.reference_ids, begun[name]))
        shown = {key: oracle[key][np.isin(everyone, ids)] for key in interview.JUDGEABLE}
        return interview.replay(interviewer_of(ids), begun[name], shown, questions)

    def guessing(choices: list[int], count: int) -> dict[str, interview.Oracle]:
        oracles = list(bench.oracles.items())[:count]
        return {name: {key: rng.choice(choices, len(everyone)) for key in each} for name, each in oracles}

    def refused(witnesses: list[Testimony]) -> str:
        count = sum(is_guessing(bench.ranker.weigher.memory(each)) for each in witnesses)
        return f"{count} of {len(witnesses)}"

    ended = {name: short(name, oracle) for name, oracle in bench.oracles.items()}
    longest = {name: short(name, oracle, 80) for name, oracle in bench.oracles.items()}
    found, found_at_80 = bench.ranks(ended) <= 20, bench.ranks(longest) <= 20
    asked = pd.Series([len(each.comparisons) for each in ended.values()])
    table = [
        [
            "Comparisons until it ends: median (quartiles)",
            "{:.0f} ({:.0f} to {:.0f})".format(*asked.quantile([0.5, 0.25, 0.75])),
        ],
        ["In the top 20 then, %", percent(found)],
        ["The same, less that after 80 comparisons, points", percent(found.astype(int) - found_at_80)],
    ]
    constant = [each for answer in (MORE, LESS, SAME) for each in guessing([answer], 20).items()]
    kinds = {
        "Coin-tossers": list(guessing([MORE, LESS], GUESSERS).items()),
        "Constant answerers": constant,
        "Honest witnesses": list(bench.oracles.items()),
    }
    for kind, oracles in kinds.items():
        interviews = (
            list(ended.values()) if kind == "Honest witnesses" else [short(*each) for each in oracles]
        )
        forms = [answered(form, oracle) for _name, oracle in oracles]
        table.append(
            [f"{kind} refused: short interview; ten-face form", f"{refused(interviews)}; {refused(forms)}"]
        )
    return table


def main() -> None:
    given = options(__doc__)
    with installation(given.home):
        table = rows(Bench(given.data, "everyday"))
    caveat = f"Guessers are simulated, and answer the earlier steps honestly. {CAVEAT}"
    publish(
        "four-steps",
        Table(MEASURED, ["On everyday", "Result"], table, caveat, "python -m benchmarks.four_steps"),
    )


if __name__ == "__main__":
    main()
