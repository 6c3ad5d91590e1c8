"""The prior on people left out of its fit, and what each part is worth: python -m benchmarks.prior_ablation

It reads only the prior's own training data, through the cache of `python -m semface_core.fitting`.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.publishing import publish
from semface_core.attributes import KEYS, REGIONS
from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import joined
from semface_core.estimation.circumstances import Circumstances
from semface_core.estimation.prior import MEASURED_COLUMNS
from semface_core.figures import Table
from semface_core.fitting import corpus, stages
from semface_core.fitting.__main__ import LABELS
from semface_core.fitting.cache import DEFAULT_FOLDER, FeatureCache
from semface_core.fitting.corpus import DESCRIBED, OTHER, Corpus
from semface_core.fitting.fit_prior import Fit, fit
from semface_core.fitting.linear import correlations
from semface_core.fitting.london import NEUTRAL, PROFILE
from semface_core.fitting.settings import DEFAULTS, Settings
from semface_core.types import Floats
from semface_core.vision.packs import unit
from tests.needs import DATA

COMMAND = "python -m benchmarks.prior_ablation"
NEVER = 1e9
"""A penalty that switches its regression off."""


def without(shares: str, *blocks: str) -> Settings:
    return replace(DEFAULTS, **{shares: dict(getattr(DEFAULTS, shares)) | dict.fromkeys(blocks, 0)})


ABLATIONS = {
    "SigLIP altogether": without("judging_shares", "whole", *REGIONS),
    "SigLIP's regions": without("judging_shares", *REGIONS),
    "SigLIP's pooled vector": without("judging_shares", "whole"),
    "dlib's structure in the scores": without("judging_shares", "structure"),
    "Training on the described photo too": replace(DEFAULTS, described_weight=0),
    "Partial whitening": replace(DEFAULTS, whitening=0),
    "Bends in the calibration": replace(DEFAULTS, knots=2),
    "Hindrance": replace(DEFAULTS, most_hindrance=0),
    "dlib's cue to the lengths": replace(DEFAULTS, structure_penalty=NEVER),
    "Correcting lengths for circumstances": replace(DEFAULTS, distortion_penalty=NEVER),
}
LOOK_ABLATIONS = {
    "Nothing": DEFAULTS,
    "Steadying between photos": replace(DEFAULTS, look_steadying=NEVER),
    "SigLIP's regions": without("look_shares", *REGIONS),
    "SigLIP's pooled vector": without("look_shares", "whole"),
    "dlib's structure": without("look_shares", "structure"),
    "Shape and colours": without("look_shares", "shape", "skin_colour", "hair_colour"),
}


def training_data(description: str | None) -> tuple[Corpus, Corpus]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    parser.add_argument("--cache", type=Path, default=DEFAULT_FOLDER)
    options = parser.parse_args()
    cache = FeatureCache(options.cache)
    return corpus.studio(options.data, cache), corpus.everyday(
        options.data, LABELS / "descriptions.csv", cache
    )


def cover(belief: Belief, truth: Floats) -> float:
    return 100 * float(np.mean(np.abs(belief.mean - truth) < stats.norm.ppf(0.95) * np.sqrt(belief.variance)))


def by_kind(name: str, photos: Corpus, belief: Belief, truth: Floats) -> list[list[str]]:
    rows = []
    for kind in dict.fromkeys(photos.kind[photos.kind != DESCRIBED]):
        own, true = belief.select(photos.of_kind(kind)), truth[photos.of_kind(kind)]
        figures = f"{correlations(own.mean, true).mean():.2f}", f"{np.sqrt(own.variance).mean():.2f}"
        rows.append([name, kind.replace("_", " "), f"{len(true):,}", *figures, f"{cover(own, true):.0f}"])
    return rows


def summary(found: Fit, studio: Corpus, everyday: Corpus) -> list[str]:
    z, other, unseen = (
        found.prior.scale.to_z(everyday.truth),
        everyday.of_kind(OTHER),
        ~everyday.of_kind(DESCRIBED),
    )
    judged = correlations(found.of_everyday.mean[other], z[other])
    neutral, others = studio.of_kind(NEUTRAL), ~studio.of_kind(NEUTRAL, PROFILE)
    figures = [
        judged[MEASURED_COLUMNS].mean(),
        np.delete(judged, MEASURED_COLUMNS).mean(),
        stages.surprise(found.of_everyday.select(unseen), z[unseen]),
        *(correlations(found.of_studio.mean[rows], studio.truth[rows]).mean() for rows in (neutral, others)),
        stages.surprise(found.of_studio, studio.truth),
    ]
    return [f"{figure:.3f}" for figure in figures]


def likeness_ranks(everyday: Corpus, found: Fit, settings: Settings) -> Floats:
    """Where five picks put their target's other photo, by look vectors fitted without the target."""
    number = {path: person for person, path in enumerate(pd.read_csv(LABELS / "descriptions.csv").path)}
    screens = pd.read_csv(LABELS / "screens.csv").sort_values("position").groupby("screen").path.agg(list)
    picks, blocks, ranks = pd.read_csv(LABELS / "picks.csv"), found.prior.projection(everyday.photos), []
    for half in (0, 1):
        rows = everyday.person % 2 != half
        look = stages.fit_look(
            everyday.select(rows), {name: each[rows] for name, each in blocks.items()}, settings
        )
        vectors = look(joined(blocks))
        gallery, seen = np.zeros((2, len(number), vectors.shape[1]))
        for table, kind in ((gallery, OTHER), (seen, DESCRIBED)):
            table[everyday.person[everyday.of_kind(kind)]] = vectors[everyday.of_kind(kind)]
        gallery = unit(gallery)
        for path, screen, *chosen in picks[picks.path.map(number) % 2 == half].itertuples(index=False):
            shown = [number[each] for each in screens[screen]]
            scores = gallery @ (seen[shown][np.array(chosen) - 1].mean(axis=0) - seen[shown].mean(axis=0) / 2)
            ranks.append(1 + np.sum(np.delete(scores, shown) > scores[number[path]]))
    return np.array(ranks)


def main() -> None:
    studio, everyday = training_data(__doc__)
    whole = fit(studio, everyday)
    z, other = whole.prior.scale.to_z(everyday.truth), everyday.of_kind(OTHER)
    publish(
        "prior-left-out",
        Table(
            measured="Each estimate on people left out of its regression, in five folds.",
            header=[
                "Estimate",
                "Photo",
                "Count",
                "Mean correlation",
                "Mean sd",
                "Truth inside the 90% interval, %",
            ],
            rows=by_kind("Judged, LFW", everyday, whole.of_everyday, z)
            + by_kind("Lengths, London", studio, whole.of_studio, studio.truth),
            caveat="The intervals were fitted to these same errors, and the judge is the one who labelled "
            "the training photos. With 50 photos a correlation is uncertain by about 0.03.",
            command=COMMAND,
        ),
    )
    by_attribute = correlations(whole.of_everyday.mean[other], z[other])
    print(*(f"{key} {value:.2f}" for key, value in zip(KEYS, by_attribute, strict=True)), sep=", ")
    fits = {"Nothing": whole} | {
        name: fit(studio, everyday, settings) for name, settings in ABLATIONS.items()
    }
    with mock.patch.object(Circumstances, "hardness", property(lambda self: 0 * self.small)):
        fits["Other weights for hard photos"] = fit(studio, everyday)
    publish(
        "prior-ablation",
        Table(
            measured="The same with one part taken out: correlations, and the surprise (the mean negative "
            "log density of the truth over all photos: lower is better, and knowing nothing scores 0.5).",
            header=[
                "Taken out",
                *("Judged: the 17", "The other 9", "Surprise"),
                *("Lengths: neutral photos", "Other photos", "Surprise"),
            ],
            rows=[[name, *summary(found, studio, everyday)] for name, found in fits.items()],
            caveat="The settings were chosen on these folds. Differences under 0.002 on LFW and 0.005 on "
            "London mean little.",
            command=COMMAND,
        ),
    )
    ranks = {name: likeness_ranks(everyday, whole, settings) for name, settings in LOOK_ABLATIONS.items()}
    publish(
        "look-ablation",
        Table(
            measured="The rank of a person's other photo among LFW's training people, from five "
            f"model-labelled likenesses and a plain inner product, over {len(ranks['Nothing']):,} screens.",
            header=["Taken out", "Rank-20, %", "Geometric mean rank"],
            rows=[
                [name, f"{100 * np.mean(r <= 20):.0f}", f"{stats.gmean(r):.1f}"] for name, r in ranks.items()
            ],
            caveat="The settings were chosen on these picks. A share is uncertain by 3 points.",
            command=COMMAND,
        ),
    )


if __name__ == "__main__":
    main()
