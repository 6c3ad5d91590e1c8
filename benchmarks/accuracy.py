"""Retrieval accuracy through the user's commands: python -m benchmarks.accuracy [DATA_FOLDER]

Prints the tables of docs/benchmarks/accuracy.md. Intervals are 95%, bootstrapped over the targets.
"""

import argparse
import io
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.support import semface, show

ROOT = Path(__file__).resolve().parents[1]
GALLERIES = ("london/faces", "london/faces_smiling", "london/faces_turned", "omi/faces")
DRAWS = 1000
PRESENT = ("spectacles", "facial_hair", "forehead_hair")


@dataclass(frozen=True)
class Result:
    """Every table has a row per target."""

    rating: pd.DataFrame
    sd: pd.DataFrame
    ranks: pd.DataFrame
    """A column per witness of the target."""


def signatures(gallery: str, method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_csv(io.StringIO(semface("signatures", gallery, "--method", method)))
    rating, sd = (table.pivot(index="subject", columns="attribute", values=name) for name in ("rating", "sd"))
    return rating, sd


def search(gallery: str, bench: Path, method: str) -> Result:
    targets = pd.read_csv(bench / "targets.csv")
    people = sorted(set(targets.subject))
    listed = semface("rank", gallery, bench / "answers.csv", "--method", method, "--top", 10)
    found = targets.merge(pd.read_csv(io.StringIO(listed)), how="left").fillna({"rank": np.inf})
    found["turn"] = found.groupby("subject").cumcount()
    rating, sd = signatures(gallery, method)
    return Result(
        rating.loc[people], sd.loc[people], found.pivot(index="subject", columns="turn", values="rank")
    )


def interval(statistic: Callable[[np.ndarray], float], count: int, digits: int) -> str:
    draws = np.random.default_rng(0).integers(count, size=(DRAWS, count))
    low, high = np.percentile([statistic(rows) for rows in draws], [2.5, 97.5])
    return f"{statistic(np.arange(count)):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def correlations(rating: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return stats.pearsonr(stats.rankdata(rating, axis=0), stats.rankdata(truth, axis=0)).statistic


def summary(result: Result, truth: pd.DataFrame, cut: int) -> list[str]:
    true, ranks = truth.loc[result.rating.index].to_numpy(), result.ranks.to_numpy()
    rating = result.rating[truth.columns].to_numpy()
    cells = [interval(lambda rows: correlations(rating[rows], true[rows]).mean(), len(true), 3)]
    return cells + [
        interval(lambda rows, k=k: 100 * np.mean(ranks[rows] <= k), len(true), 0) for k in (1, cut)
    ]


def cover(result: Result, truth: pd.DataFrame) -> list[str]:
    """The truth is standardised over all of the benchmark's faces. The ratings are taken as they are."""
    true = ((truth - truth.mean()) / truth.std()).loc[result.rating.index]
    sd = result.sd[truth.columns]
    inside = ((result.rating[truth.columns] - true).abs() <= stats.norm.ppf(0.95) * sd).to_numpy()
    return [interval(lambda rows: 100 * inside[rows].mean(), len(inside), 0), f"{sd.to_numpy().mean():.2f}"]


def presence(gallery: str) -> list[list[str]]:
    labels = pd.read_csv(ROOT / "benchmarks/labels/omi.csv", index_col="path").rename(lambda p: Path(p).stem)
    rating = signatures(gallery, "bayes")[0]
    rows = []
    for key in PRESENT:
        has = labels[key].dropna()
        pairs = np.column_stack([has, rating.loc[has.index, key]])
        auc = interval(lambda draw, pairs=pairs: roc_auc_score(*pairs[draw].T), len(has), 3)
        rows.append([f"`{key}`", f"{has.sum():.0f} / {(1 - has).sum():.0f}", auc])
    return rows


def by_group(result: Result, truth: pd.DataFrame, reported: pd.DataFrame) -> list[list[str]]:
    reported = reported.loc[result.rating.index]
    errors = (result.rating[truth.columns] - truth.loc[result.rating.index]).abs().mean(axis=1)
    rows = []
    for column in ("face_gender", "face_eth"):
        for group, people in reported.groupby(column).groups.items():
            error, found = errors[people].to_numpy(), (result.ranks.loc[people] <= 5).mean(axis=1).to_numpy()
            cells = [
                interval(lambda draw, values=values: values[draw].mean(), len(people), digits)
                for values, digits in ((error, 2), (100 * found, 0))
            ]
            rows.append([group.replace("_", " "), str(len(people)), *cells])
    return rows


def measure(data: Path, names: list[str]) -> None:
    accuracy, covers, present, groups, by_attribute = [], [], [], [], {}
    for name in names:
        gallery, bench = name.replace("/", "-"), (data / "bench" / name).parent
        truth, cut = pd.read_csv(bench / "truth.csv", index_col="subject"), 10 if bench.name == "omi" else 5
        print(f"Measuring {name}", file=sys.stderr)
        semface("enrol", gallery, data / "bench" / f"{name}.csv")
        results = {"`bayes`, no labels": search(gallery, bench, "bayes")}
        present += presence(gallery) if bench.name == "omi" else []
        semface("import_comparisons", gallery, bench / "comparisons.csv")
        semface("retrain", gallery)
        results |= {f"`{method}`": search(gallery, bench, method) for method in ("bayes", "paper")}
        accuracy += [[name, method, *summary(result, truth, cut)] for method, result in results.items()]
        covers += [
            [name, method, *cover(result, truth)] for method, result in results.items() if "bayes" in method
        ]
        if name == GALLERIES[0]:
            reported = pd.read_csv(data / "london/self_reported.csv", index_col="subject")
            groups = by_group(results["`bayes`"], truth, reported)
        rating = results["`bayes`"].rating[truth.columns]
        by_attribute[name] = pd.Series(correlations(rating, truth.loc[rating.index]), truth.columns)
    show(["Gallery", "Method", "Correlation", "Rank-1, %", "Rank-5 (omi: rank-10), %"], accuracy)
    show(["Gallery", "Method", "Truth inside the 90% interval, %", "Mean sd"], covers)
    show(["Self-reported group", "Targets", "Mean error, sd", "Rank-5, %"], groups)
    show(["Attribute", "Photos with / without", "AUC"], present)
    table = pd.DataFrame(by_attribute).map("{:.2f}".format, na_action="ignore").fillna("")
    show(["Attribute", *table.columns], [[f"`{key}`", *row] for key, row in table.iterrows()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=ROOT.parent / "shared" / "data")
    parser.add_argument("--only", nargs="+", choices=GALLERIES, default=list(GALLERIES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEMFACE_HOME"] = home
        measure(options.data, options.only)


if __name__ == "__main__":
    main()
