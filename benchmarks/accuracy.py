"""How well faces are rated, through the user's commands: python -m benchmarks.accuracy [DATA_FOLDER]

Writes the tables of docs/benchmarks/accuracy.md. Intervals are 95%, bootstrapped over the targets.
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

from benchmarks.publishing import publish
from benchmarks.support import semface
from semface_core.attributes import KEYS
from semface_core.estimation import prior
from semface_core.figures import Table
from semface_core.vision.measurements import MEASURED

ROOT = Path(__file__).resolve().parents[1]
GALLERIES = ("london/faces", "london/faces_smiling", "london/faces_turned", "omi/faces")
COMMAND = "python -m benchmarks.accuracy"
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


def everyday(bench: Path, home: Path) -> pd.Series:
    """Without labels a face's ratings owe nothing to its gallery, so only the targets are enrolled."""
    judged = pd.read_csv(bench / "judged.csv", index_col="subject")[list(KEYS)]
    faces = pd.read_csv(bench / "faces.csv", index_col="subject").loc[judged.index]
    faces.assign(path=[bench.resolve() / path for path in faces.path]).to_csv(home / "targets.csv")
    semface("enrol", "everyday", home / "targets.csv")
    rating, sd = (table.loc[judged.index, list(KEYS)].to_numpy() for table in signatures("everyday", "bayes"))
    true = prior.shipped().scale.to_z(judged.to_numpy())
    inside, measured = np.abs(rating - true) <= stats.norm.ppf(0.95) * sd, np.isin(KEYS, list(MEASURED))

    def row(columns: np.ndarray) -> list[str]:
        ours, theirs = rating[:, columns], true[:, columns]
        return [
            interval(lambda rows: correlations(ours[rows], theirs[rows]).mean(), len(true), 3),
            interval(lambda rows: stats.pearsonr(ours[rows], theirs[rows]).statistic.mean(), len(true), 3),
            interval(lambda rows: 100 * inside[rows][:, columns].mean(), len(true), 0),
        ]

    publish(
        "ratings-everyday",
        Table(
            f"Ratings of {len(true)} everyday photos, without crowd labels, against a judge who saw another "
            "photo of each person. Correlations are averaged over attributes.",
            ["Attributes", "Spearman", "Pearson", "Judge inside the 90% interval, %"],
            [["The 17 measured ones", *row(measured)], ["The other nine", *row(~measured)]],
            "The judge is a model, as was the one that the prior was fitted to, so people may agree less.",
            COMMAND,
        ),
    )
    return pd.Series(correlations(rating, true), KEYS)


def measure(data: Path, home: Path) -> None:
    accuracy, covers, present, groups = [], [], [], []
    by_attribute = {"everyday": everyday(data / "bench/everyday", home)}
    for name in GALLERIES:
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
    table = pd.DataFrame(by_attribute).map("{:.2f}".format, na_action="ignore").fillna("")
    tables = {
        "ratings": (
            "Spearman's correlation between estimated and true attributes, averaged over attributes, and "
            "where ten-face comparisons then rank the target among london's 51 or omi's 400.",
            ["Gallery", "Method", "Correlation", "Rank-1, %", "Rank-5 (omi: rank-10), %"],
            accuracy,
            "london flatters: its crowd and witnesses are simulated and judge exact lengths, and the prior's "
            "lengths were fitted to other sitters of the same studio. omi's raters were real, and had the "
            "photo in view.",
        ),
        "ratings-cover": (
            "How often the truth, standardised over each benchmark's faces, lies in a rating's interval.",
            ["Gallery", "Method", "Truth inside the 90% interval, %", "Mean sd"],
            covers,
            "Without labels, a rating is a judge's impression on the scale of LFW, which is not this truth.",
        ),
        "ratings-groups": (
            "The mean absolute error of `bayes` with labels on london/faces, by the sitters' own reports.",
            ["Self-reported group", "Targets", "Mean error, sd", "Rank-5, %"],
            groups,
            "Most groups are too small to show a difference or to rule one out.",
        ),
        "ratings-presence": (
            "Telling who has each of these, with no crowd label, among omi's reference faces.",
            ["Attribute", "Photos with / without", "AUC"],
            present,
            "The faces are model-labelled, and only clear cases count.",
        ),
        "ratings-by-attribute": (
            "Spearman's correlation for `bayes`, with the benchmark's crowd labels where it has any.",
            ["Attribute", *table.columns],
            [[f"`{key}`", *row] for key, row in table.iterrows()],
            "One figure is uncertain by 0.05 to 0.2, and less on omi.",
        ),
    }
    for name, parts in tables.items():
        publish(name, Table(*parts, COMMAND))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=ROOT.parent / "shared" / "data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEMFACE_HOME"] = home
        measure(options.data, Path(home))


if __name__ == "__main__":
    main()
