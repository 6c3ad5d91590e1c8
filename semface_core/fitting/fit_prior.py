"""Fit the prior: python -m semface_core.fitting.fit_prior DATA_FOLDER LABELS.csv CACHE_FILE"""

import argparse
from pathlib import Path

import numpy as np
from scipy import optimize, stats
from sklearn.decomposition import PCA

from semface_core import arrays, attributes
from semface_core.estimation import prior
from semface_core.estimation.prior import MEASURED_COLUMNS
from semface_core.fitting import corpus as corpora
from semface_core.fitting import london
from semface_core.fitting.corpus import KINDS, VIEWS, Corpus
from semface_core.fitting.fit_seen import fit_seen
from semface_core.fitting.linear import cross_predicted, ridge
from semface_core.types import Arrays, Floats
from semface_core.vision.measurements import MEASURED

AXES = {"structure": 160, "shape": 40, "skin_colour": 9, "hair_colour": 9}
APPEARANCE_AXES = 80
SITTER_FOLDS = 17


def fit_axes(corpus: Corpus) -> dict[str, Floats]:
    """Principal axes on LFW, partly whitened so that lighting and pose do not drown the rest."""
    fitted: dict[str, Floats] = {}
    for name, block in prior.raw_blocks(corpus.photos).items():
        found = PCA(AXES.get(name, APPEARANCE_AXES), svd_solver="covariance_eigh")
        deviations = np.sqrt(found.fit(block[corpus.of_kind("lfw")]).explained_variance_)
        scales = deviations**-0.3 / np.linalg.norm(deviations**0.7)
        fitted |= {f"{name}.centre": found.mean_, f"{name}.axes": found.components_.T * scales}
    # Rounded now as they will be in the file, so that all that follows is fitted to what ships.
    return {name: values.astype(np.float16) if "axes" in name else values for name, values in fitted.items()}


def other_photos(values: Floats, person: np.ndarray, weight: Floats) -> tuple[Floats, Floats]:
    """For each photo, the weighted mean over the person's other photos, and their total weight."""
    sums = np.zeros((person.max() + 1, values.shape[1]))
    np.add.at(sums, person, weight[:, None] * values)
    others = (np.bincount(person, weight)[person] - weight).clip(1e-6)
    return (sums[person] - weight[:, None] * values) / others[:, None], others


def fit_expert(cues: Floats, wanted: Floats, weight: Floats) -> Floats:
    """Weights that all attributes share, then each attribute's small departure from them."""
    shared = ridge(
        (cues[..., :5] - np.average(cues[..., :5], 0, weight)).reshape(-1, 5),
        (wanted - np.average(wanted, 0, weight)).reshape(-1, 1),
        np.repeat(weight, cues.shape[1]),
        10,
    )[:5, 0]
    start = np.concatenate([shared, np.zeros(3)])
    penalties = np.array([8, 8, 8, 8, 8, 4, 4])
    return np.array(
        [
            start + ridge(own[:, :-1], (values - own @ start)[:, None], weight, penalties)[:, 0]
            for own, values in zip(cues.swapaxes(0, 1), wanted.T, strict=True)
        ]
    )


def fit_measured(corpus: Corpus, blocks: Arrays, truth: Floats, fitted: dict[str, Floats]) -> Floats:
    """Adds the experts to `fitted`. Returns each photo's estimate by experts that never saw the person."""
    photos, person = corpus.photos, corpus.photos["person"]
    lfw, studio, neutral = corpus.of_kind("lfw"), corpus.of_kind(*VIEWS), corpus.of_kind(VIEWS[0])
    smiling = corpus.of_kind(VIEWS[1], VIEWS[3])[studio, None]
    fitted["smile"] = ridge(np.hstack([blocks["shape"], blocks["mouth"]])[studio], smiling, None, 1)[:, 0]
    conditions, shares = prior.circumstances(photos, blocks, fitted)

    # The unit and origin of each measure are those of the published values.
    scales = photos["measures"][neutral].std(axis=0) / truth.std(axis=0)
    fitted["measure_scales"] = scales
    fitted["measure_centres"] = photos["measures"][neutral].mean(axis=0) - truth.mean(axis=0) * scales
    fitted["distortion"] = np.zeros((conditions.shape[1], *scales.shape))
    raw = prior.corrected_measures(photos, conditions, fitted).reshape(len(person), -1)
    usable = lfw | studio | corpus.of_kind("reduced")
    weight = usable / (1 + 0.7 * conditions[:, 0] + 4 * conditions[:, 3] + conditions[:, 4] ** 2)
    both = np.hstack([conditions, raw])
    usual, others = other_photos(both, person, weight)
    changes, effects = np.split(both - usual, [conditions.shape[1]], axis=1)
    pairs = usable * others / (others + 1)
    fitted["distortion"] = ridge(changes, effects, pairs, 1)[:-1].reshape(-1, *scales.shape)

    measures = prior.corrected_measures(photos, conditions, fitted)
    own = measures[:, :2].mean(axis=1)
    lasting = other_photos(own, person, weight)[0]
    students = {
        "from_structure": (np.hstack([blocks["structure"], conditions]), 8),
        "from_measures": (np.hstack([measures.reshape(len(person), -1), conditions]), 200),
    }
    unseen = []
    for name, (inputs, penalty) in students.items():
        penalties = np.append(
            np.full(inputs.shape[1] - conditions.shape[1], penalty), np.ones(conditions.shape[1])
        )
        fitted[name] = ridge(inputs, lasting, pairs * lfw, penalties)
        unseen.append(cross_predicted(inputs, lasting, pairs * lfw, penalties, person % 5))
    cues = prior.cues_of(photos, blocks, conditions, fitted)
    cues[lfw, :, 3:5] = np.stack(unseen, axis=2)[lfw]

    # A sitter's photos are to give the published values, and LFW's what the person's other photos give.
    wanted = np.where(lfw[:, None], lasting, truth[person.clip(0, len(truth) - 1)])
    worth = [shares[:, 0] * studio, shares[:, 1] * studio, shares[:, 2] * studio / 2]
    worth.append(shares[:, 3] * (corpus.of_kind("reduced") / 3 + lfw * pairs / 10))
    fitted["experts"] = np.array([fit_expert(cues, wanted, weights) for weights in worth])
    held_out = np.zeros_like(wanted)
    for fold in range(SITTER_FOLDS):
        left_out = person % SITTER_FOLDS == fold
        experts = [fit_expert(cues, wanted, weights * ~left_out) for weights in worth]
        held_out[left_out] = np.einsum("nak,ne,eak->na", cues[left_out], shares[left_out], experts)

    errors = held_out - wanted
    variances = np.array([np.average(errors**2, 0, weights) for weights in worth])
    # Take out the sampling noise of LFW's yardstick, and add the outline's own error, which it shares.
    sampling = np.average((own - lasting) ** 2 / (1 + others[:, None] / weight[lfw].mean()), 0, pairs * lfw)
    in_the_wild = np.average(errors**2, 0, pairs * lfw) - sampling + variances[0] / 2
    variances[3] = np.maximum(in_the_wild, np.average(errors**2, 0, corpus.of_kind("reduced")))
    # Fifty sitters measure a variance to about a fifth, so each is drawn a little towards its expert's mean.
    fitted["expert_variances"] = 0.85 * variances + 0.15 * variances.mean(axis=1, keepdims=True)
    fitted["usual_doubts"] = np.array(
        [np.average(np.log(photos["doubts"].mean(axis=1)), 0, w) for w in worth]
    )
    related = (np.corrcoef(errors[studio].T) + np.corrcoef(errors[lfw & (others > 1)].T)) / 2
    fitted["error_correlation"] = np.eye(len(attributes.ALL))
    fitted["error_correlation"][np.ix_(MEASURED_COLUMNS, MEASURED_COLUMNS)] += 0.85 * (
        related - np.eye(len(related))
    )
    return held_out


def fit_hindrance(
    corpus: Corpus, blocks: Arrays, truth: Floats, held_out: Floats, fitted: dict[str, Floats]
) -> None:
    """How far each sign of a poor photo should widen an estimate, by likelihood on the spoiled copies."""
    sitters = ~corpus.of_kind("lfw")
    shares = prior.circumstances(corpus.photos, blocks, fitted)[1]
    signs = prior.hindrances(corpus.photos, shares, fitted)[sitters][:, MEASURED_COLUMNS]
    wanted = truth[corpus.photos["person"][sitters]]

    def discounted(weights: Floats) -> tuple[Floats, Floats]:
        variance = shares[sitters] @ fitted["expert_variances"]
        return prior.discount(held_out[sitters], variance, signs @ weights)

    def surprise(weights: Floats) -> float:
        mean, widened = discounted(weights)
        return float(np.mean((mean - wanted) ** 2 / widened + np.log(widened)))

    clean = corpus.of_kind(*VIEWS)[sitters]
    for _ in range(2):
        fitted["hindrance"] = optimize.minimize(surprise, np.ones(4), bounds=[(0.1, 20)] * 4).x
        mean, widened = discounted(fitted["hindrance"])
        # A few large errors inflate a variance, so scale it until 90% intervals cover 90%.
        factor = np.quantile(((mean - wanted) ** 2 / widened)[clean], 0.9) / stats.chi2.ppf(0.9, 1)
        fitted["expert_variances"][:-1] *= factor
    mean, widened = discounted(fitted["hindrance"])
    print("Sitters left out of the fit: photos, mean Spearman correlation, mean sd, cover of 90% intervals")
    for kind in KINDS[:-1]:
        rows = corpus.of_kind(kind)[sitters]
        correlation = stats.spearmanrho(mean[rows], wanted[rows]).statistic.mean()
        deviation = np.sqrt(widened[rows])
        cover = np.mean(np.abs(mean - wanted)[rows] < 1.645 * deviation)
        print(f"{kind:24}{rows.sum():5}{correlation:7.3f}{deviation.mean():6.2f}{cover:7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "labels", "cache"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    corpus = corpora.load(options.data, options.cache)
    truth = np.column_stack([london.truth(options.data)[key] for key in MEASURED])
    fitted = fit_axes(corpus)
    blocks = prior.project(corpus.photos, fitted)
    held_out = fit_measured(corpus, blocks, truth, fitted)
    fit_hindrance(corpus, blocks, truth, held_out, fitted)
    fitted |= fit_seen(corpus, blocks, options.data, options.labels)
    compact = {name: v if v.dtype == np.float16 else v.astype(np.float32) for name, v in fitted.items()}
    prior.FILE.write_bytes(arrays.dump(compact))


if __name__ == "__main__":
    main()
