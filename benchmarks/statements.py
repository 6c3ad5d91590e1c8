"""Ablations of the statement model: python -m benchmarks.statements [DATA_FOLDER]"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.preprocessing import normalize

from benchmarks.publishing import CHECKOUT, publish
from benchmarks.witnesses import percent
from semface_core.figures import Table
from semface_core.fitting import recipes
from semface_core.fitting.cache import FeatureCache
from semface_core.fitting.fit_statements import DEFAULTS, Described, left_out_models
from semface_core.fitting.text_tower import text_vectors
from semface_core.types import Floats

TOP = 12
"""The same share of 1,184 people as 20 is of 2,000."""
WHOLE_TEXT_EVERY = 4
"""Encoding every statement would take four minutes."""


def ranks_in(scores: Floats, targets: np.ndarray) -> pd.Series:
    own = scores[np.arange(len(targets)), targets]
    return pd.Series((scores >= own[:, None]).sum(axis=1), targets)


def whole_text_ranks(statements: list[str], described: Described, cache: Path) -> pd.Series:
    """The cosine with the whole text, less each face's log-sum-exp over the other statements."""
    targets = np.arange(0, len(statements), WHOLE_TEXT_EVERY)
    texts = text_vectors([statements[target].lower() for target in targets], cache)
    logits = 100 * normalize(texts) @ normalize(described.pooled).T
    others = np.array([logsumexp(np.delete(logits, row, axis=0), axis=0) for row in range(len(logits))])
    return ranks_in(logits - others, targets)


def main(inputs: recipes.Inputs) -> None:
    described, texts, recaller = recipes.statement_inputs(inputs)

    def ranks(models: list) -> pd.Series:
        rows = [
            recaller.scores([one], described.faces, model)
            for one, model in zip(described.readings, models, strict=True)
        ]
        return ranks_in(np.vstack(rows), np.arange(len(rows)))

    def refitted(**changes: float) -> list:
        return left_out_models(described, texts, recaller, replace(DEFAULTS, **changes))

    models = refitted()
    results = {
        "The shipped method": ranks(models),
        "Without detectors": ranks([replace(model, detectors={}) for model in models]),
        "Detectors left as the text tower starts them": ranks(refitted(departure_penalty=1e4)),
        "Ratings left as the vocabulary lists them": ranks(refitted(listed_as=1e6)),
        "SigLIP 2 on the whole text (every fourth statement)": whole_text_ranks(
            list(pd.read_csv(inputs.descriptions).statement), described, inputs.text_cache
        ),
    }
    found = (results["The shipped method"] <= TOP).astype(int)
    rows = [
        [name, percent(each <= 1, 0), percent(each <= TOP, 0), percent(((each <= TOP) - found).dropna(), 1)]
        for name, each in results.items()
    ]
    rows[0][-1] = ""
    measured = (
        f"Each of {len(found):,} people in lfw/train is sought among all of them by a statement about "
        f"another photo, in five folds. The top {TOP} is the same share as the top 20 of 2,000. "
        "Intervals are 95%, and differences are paired."
    )
    caveat = (
        "The statements are model-labelled. The vocabulary, the settings and the look vector were made "
        "with these people in view, so the figures flatter a little."
    )
    header = ["Method", "First, %", f"In the top {TOP}, %", "Difference, points"]
    publish("statements", Table(measured, header, rows, caveat, "python -m benchmarks.statements"))


if __name__ == "__main__":
    data = Path(sys.argv[1]) if sys.argv[1:] else CHECKOUT.parent / "shared" / "data"
    main(recipes.Inputs(data, CHECKOUT / "benchmarks" / "labels", FeatureCache()))
