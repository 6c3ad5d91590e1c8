"""What each part of refining by labels is worth: python -m benchmarks.refinement_ablation

A prior is fitted to half of its usual people. Simulated crowds then label some of the other half.
"""

from dataclasses import fields, replace
from unittest import mock

import numpy as np

from benchmarks.prior_ablation import training_data
from benchmarks.publishing import publish
from semface_core.attributes import COLUMN, KEYS
from semface_core.estimation import bayes, prior, refinement
from semface_core.estimation.belief import Belief
from semface_core.estimation.refinement import DEFAULTS, Settings
from semface_core.features import Stacked
from semface_core.figures import Table
from semface_core.fitting.corpus import OTHER, Corpus
from semface_core.fitting.fit_prior import fit
from semface_core.fitting.linear import correlations
from semface_core.fitting.london import NEUTRAL, SMILING
from semface_core.fitting.stages import surprise
from semface_core.ratings import simulate
from semface_core.types import Floats
from semface_core.vision.measurements import MEASURED

LABELS_PER_FACE, ANSWER_NOISE = 10, 0.7
NONE = 1e-6
UNCLEAR = 4
ABLATIONS = {
    "Nothing": DEFAULTS,
    "The literal estimate": replace(DEFAULTS, odds_of_literal=0),
    "Widening the prior": replace(DEFAULTS, widening=0),
    "Learning the blocks' variances": replace(DEFAULTS, spread=0),
    "Caution with few faces": replace(DEFAULTS, few_faces=NONE),
    "Imagined faces": replace(DEFAULTS, imagined_faces=0),
}


def people(corpus: Corpus) -> Stacked:
    photos = {field.name: getattr(corpus.photos, field.name) for field in fields(corpus.photos)}
    return Stacked(photos, np.ones(len(corpus.person), int))


def scores(labelled: Corpus, others: Corpus, keys: list[str], settings: Settings) -> str:
    """The correlation and the surprise on the photos of `others`."""
    rng, count = np.random.default_rng(0), LABELS_PER_FACE * len(labelled.person)
    labels = {
        key: simulate.comparisons(truth, count, rng, noise=ANSWER_NOISE)
        for key, truth in zip(keys, labelled.truth.T, strict=True)
    }
    rated = bayes.rate(bayes.train(people(labelled), labels, rng, settings).model, people(others))
    columns = [COLUMN[key] for key in keys]
    belief = Belief(rated.mean[:, columns], rated.sd[:, columns] ** 2)
    return f"{correlations(belief.mean, others.truth).mean():.3f} / {surprise(belief, others.truth):.3f}"


def standard(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def main() -> None:
    studio, everyday = training_data(__doc__)
    half = fit(studio.select(studio.person % 2 == 0), everyday.select(everyday.person % 2 == 0)).prior
    sitters = studio.select(studio.person % 2 == 1)
    crowds = {
        "25 sitters, by their lengths": (
            *(sitters.select(sitters.of_kind(view)) for view in (NEUTRAL, SMILING)),
            list(MEASURED),
        )
    }
    rest, keys = everyday.select((everyday.person % 2 == 1) & everyday.of_kind(OTHER)), list(KEYS[::3])
    as_judged = standard(rest.truth)
    meanings = {
        "as judged": as_judged,
        "with half of another attribute": standard(2 * as_judged + np.roll(as_judged, 1, 1)),
    }
    for meaning, truth in meanings.items():
        meant, order = replace(rest, truth=truth[:, ::3]), np.arange(len(truth))
        for count in (15, 300):
            crowds[f"{count} of LFW, {meaning}"] = (
                meant.select(order < count),
                meant.select(order >= 300),
                keys,
            )
    men = rest.select(rest.truth[:, COLUMN["masculinity"]] > UNCLEAR)
    keys = ["masculinity", "hair_length", "eyebrow_thickness"]
    men, order = (
        replace(men, truth=standard(men.truth[:, [COLUMN[key] for key in keys]])),
        np.arange(len(men.person)),
    )
    crowds["200 men of LFW, against each other"] = men.select(order < 200), men.select(order >= 200), keys
    with mock.patch.object(prior, "shipped", return_value=half):
        rows = [
            [name, *(scores(*crowd, each) for crowd in crowds.values())] for name, each in ABLATIONS.items()
        ]
        with mock.patch.object(refinement, "sources", return_value={"shape": NONE}):
            rows.append(["The Gaussian process", *(scores(*crowd, DEFAULTS) for crowd in crowds.values())])
    publish(
        "refinement-ablation",
        Table(
            measured="Correlation / surprise (lower is better) on unlabelled photos, with one part taken "
            "out. A column says whom a simulated crowd labelled and what it meant, "
            f"with {LABELS_PER_FACE} labels a face.",
            header=["Taken out", *crowds],
            rows=rows,
            caveat="One draw of labels. The sitters' unlabelled photos are their own smiling ones.",
            command="python -m benchmarks.refinement_ablation",
        ),
    )


if __name__ == "__main__":
    main()
