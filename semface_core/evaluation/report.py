"""An evaluation as tables. They hold totals only, never a row about one person."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from semface_core.attributes import COLUMN, KEYS
from semface_core.evaluation import retrieval, statistics
from semface_core.evaluation.methods import Labels
from semface_core.evaluation.protocol import (
    AUTOMATIC_GALLERY,
    SMALLEST_GROUP,
    UNSEEN,
    Protocol,
    require_labels,
)
from semface_core.evaluation.retrieval import Outcome, Progress
from semface_core.ratings import bradley_terry, graph
from semface_core.types import Floats, SubjectFeatures

LONGEST_CURVE = 500
Groups = Mapping[str, Sequence[str]]
"""Per way of grouping, each face's group, or an empty string."""
Rows = Iterator[Sequence[Any]]


class Table(TypedDict):
    columns: list[str]
    rows: list[list[Any]]


def evaluate(
    subjects: Sequence[SubjectFeatures],
    labels: Labels,
    protocol: Protocol,
    rng: np.random.Generator,
    groups: Groups | None = None,
    progress: Progress = lambda *_: None,
) -> dict[str, Table]:
    """`subjects` are the labelled faces, each with the labelled photo first."""
    labels = {key: labels[key].select(labels[key].outcome != 0) for key in KEYS if key in labels}
    labels = {key: given for key, given in labels.items() if len(given)}
    require_labels(len(subjects) if labels else 0, len(labels))
    outcome = retrieval.run(subjects, labels, protocol, rng, progress)
    human = np.full((len(subjects), len(labels)), np.nan)
    for ratings, (key, given) in zip(human.T, labels.items(), strict=True):
        labelled = np.union1d(given.left, given.right)
        ratings[labelled] = outcome.human.mean[labelled, COLUMN[key]]
    return {
        "retrieval": _table(
            "scenario photos people gallery_size answers_per_probe unranked median_rank rank_1 rank_1_low "
            "rank_1_high rank_10 rank_10_low rank_10_high harmonic_rank_1 harmonic_rank_10",
            _retrieval(outcome),
        ),
        "cmc": _table("scenario photos rank found low high harmonic_found", _curves(outcome)),
        "attributes": _table(
            "attribute labels faces pairs coverage mutual_information "
            "minimum lower_quartile median upper_quartile maximum",
            _attributes(labels, human),
        ),
        "correlations": _table(
            " ".join(["attribute", *labels]),
            ((key, *row) for key, row in zip(labels, statistics.correlations(human), strict=True)),
        ),
        "correspondence": _table(
            "attribute photos spearman low high", _correspondence(labels, human, outcome)
        ),
        "groups": _table(
            "grouping group people label_error label_error_low label_error_high "
            "searched_for missed_at_rank_10 missed_low missed_high",
            _groups(groups or {}, labels, outcome),
        ),
    }


def _probes(outcome: Outcome) -> Iterator[tuple[tuple[str, str], Floats, Floats]]:
    """Per scenario: its name, its probes' ranks, and the paper's harmonic mean of each one's trials."""
    for name, ranks in sorted(outcome.ranks.items(), reverse=True):
        ranks = ranks[~np.isnan(ranks[:, 0])]
        with np.errstate(divide="ignore"):
            yield name, ranks, np.rint(1 / np.mean(1 / ranks, axis=1))


def _retrieval(outcome: Outcome) -> Rows:
    for name, ranks, harmonic in _probes(outcome):
        yield (
            *name,
            len(ranks),
            outcome.gallery_size,
            np.mean(outcome.answers),
            np.isinf(ranks).mean(),
            np.median(np.minimum(ranks, outcome.gallery_size)),
            *statistics.share((ranks <= 1).mean(axis=1)),
            *statistics.share((ranks <= 10).mean(axis=1)),
            np.mean(harmonic <= 1),
            np.mean(harmonic <= 10),
        )


def _curves(outcome: Outcome) -> Rows:
    for name, ranks, harmonic in _probes(outcome):
        for rank in range(1, min(outcome.gallery_size, LONGEST_CURVE) + 1):
            yield *name, rank, *statistics.share((ranks <= rank).mean(axis=1)), np.mean(harmonic <= rank)


def _attributes(labels: Labels, human: Floats) -> Rows:
    for ratings, (key, given) in zip(human.T, labels.items(), strict=True):
        pairs = graph.compared_pairs(given)
        yield (
            key,
            len(given),
            np.isfinite(ratings).sum(),
            pairs,
            graph.coverage(pairs, len(human)),
            statistics.mutual_information(given),
            *np.nanpercentile(ratings, [0, 25, 50, 75, 100]),
        )


def _correspondence(labels: Labels, human: Floats, outcome: Outcome) -> Rows:
    for ratings, key in zip(human.T, labels, strict=True):
        for kind, automatic in outcome.automatic.items():
            yield key, kind, *statistics.spearman(ratings, automatic[:, COLUMN[key]])


def _groups(groups: Groups, labels: Labels, outcome: Outcome) -> Rows:
    """Errors on people whom the model never saw."""
    errors = _label_errors(labels, outcome.automatic[UNSEEN])
    ranks = outcome.ranks[AUTOMATIC_GALLERY, UNSEEN]
    for grouping, memberships in groups.items():
        names = np.array(memberships, object)
        for group in sorted(set(memberships) - {""}):
            members = names == group
            missed = (ranks[members & ~np.isnan(ranks[:, 0])] > 10).mean(axis=1)
            yield (
                grouping,
                group,
                members.sum(),
                *(
                    statistics.mean_rate(errors[members])
                    if members.sum() >= SMALLEST_GROUP
                    else statistics.UNKNOWN
                ),
                len(missed),
                *(statistics.share(missed) if len(missed) >= SMALLEST_GROUP else statistics.UNKNOWN),
            )


def _label_errors(labels: Labels, ratings: Floats) -> Floats:
    """Per face, the share of its labels that the ratings contradict. A tie is half wrong."""
    wrong, total = np.zeros((2, len(ratings)))
    for key, given in labels.items():
        winner, loser, weight = bradley_terry.decided(given)
        error = (1 - np.sign(np.nan_to_num(ratings[winner, COLUMN[key]] - ratings[loser, COLUMN[key]]))) / 2
        for face in (winner, loser):
            wrong += np.bincount(face, weight * error, len(ratings))
            total += np.bincount(face, weight, len(ratings))
    return wrong / np.where(total > 0, total, np.nan)


def _table(columns: str, rows: Iterable[Sequence[Any]]) -> Table:
    return {"columns": columns.split(), "rows": [[_plain(cell) for cell in row] for row in rows]}


def _plain(cell: Any) -> Any:
    """As JSON holds it."""
    value = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    return value
