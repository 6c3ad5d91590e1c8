"""The first paper's experiment on its author's crowd labels, beside the same on photos it never trained on.

python -m benchmarks.lfw_ms4 [--method paper] [--trials 30] [--output FOLDER]
"""

import argparse
import csv
import sys
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.publishing import publish
from semface_core import figures
from semface_core.attributes import FACIAL_KEYS
from semface_core.errors import RefusedInputError
from semface_core.evaluation.methods import METHODS
from semface_core.evaluation.protocol import SEEN, Protocol
from semface_core.evaluation.report import Table, evaluate
from semface_core.types import Comparisons, Ints, SubjectFeatures
from tests.needs import DATA

FOLDER = DATA / "lfw-ms4"


def read_subjects() -> tuple[Ints, list[SubjectFeatures]]:
    """The rows of the people whose first photo can be enrolled, and their first two photos' features."""
    from semface_core.vision.analysis import analyse_photos

    with (FOLDER / "lfw_ms4_dataset_subjects.csv").open() as file:
        names = [row["Subject Name in LFW"].strip() for row in csv.DictReader(file)]
    paths = [DATA / f"lfw/train/{name}/{name}_{number:04}.jpg" for name in names for number in (1, 2)]
    faces = list(analyse_photos(path.read_bytes() for path in paths))
    usable = [not isinstance(face, RefusedInputError) for face in faces]
    rows = np.flatnonzero(usable[::2])
    return rows, [[faces[at].features for at in (2 * row, 2 * row + 1) if usable[at]] for row in rows]


def read_labels(rows: Ints, rng: np.random.Generator) -> dict[str, Comparisons]:
    """The matrices record neither order nor sides, so both are drawn."""
    labels = {}
    with zipfile.ZipFile(FOLDER / "comparative labels.zip") as archive:
        for number, key in enumerate(FACIAL_KEYS, start=1):
            with archive.open(f"comparative labels/relation_matrix_f_{number}.csv") as file:
                matrix = np.loadtxt(file, int, delimiter=",")[np.ix_(rows, rows)]
            pairs = rng.permutation(np.argwhere(matrix == 1))
            left, right = rng.permuted(pairs, axis=1).T
            labels[key] = Comparisons(
                left, right, matrix[left, right], np.zeros_like(left), np.ones(len(left))
            )
    return labels


def retrieval_table(table: Table, method: str, trials: int) -> figures.Table:
    found = [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]

    def share(row: dict[str, float], name: str) -> str:
        return f"{100 * row[name]:.1f} ({100 * row[f'{name}_low']:.1f} to {100 * row[f'{name}_high']:.1f})"

    rows = [
        [
            *(row[name].replace("_", " ").capitalize() for name in ("scenario", "photos")),
            *(share(row, name) for name in ("rank_1", "rank_10")),
            f"{row['median_rank']:.0f}",
            f"{100 * row['harmonic_rank_1']:.1f} / {100 * row['harmonic_rank_10']:.1f}",
        ]
        for row in found
    ]
    return figures.Table(
        f"Percent found by `{method}` among {found[0]['gallery_size']} faces, with 95% intervals.",
        [
            "Scenario",
            "The automatic side sees",
            "Rank-1",
            "Rank-10",
            "Median rank",
            "Harmonic rank-1 / rank-10",
        ],
        rows,
        "Most of these labels are inferred along chains and agree little with the faces.",
        f"python -m benchmarks.lfw_ms4 --method {method} --trials {trials}",
    )


def plot(tables: dict[str, Table], path: Path) -> None:
    import matplotlib.pyplot as plt
    import pandas as pd

    frames = {name: pd.DataFrame(table["rows"], columns=table["columns"]) for name, table in tables.items()}
    figure, axes = plt.subplots(2, 3, figsize=(16, 10), layout="constrained")
    curves, spread, information, correlation, correspondence, coverage = axes.flat
    for (scenario, photos), curve in frames["cmc"].groupby(["scenario", "photos"]):
        style = "-" if photos in (SEEN, "") else "--"
        curves.semilogx(curve["rank"], curve["found"], style, label=f"{scenario} {photos}".replace("_", " "))
    curves.set(title="CMC, plain ranks", xlabel="Rank", ylim=(0, 1.01))
    curves.legend(fontsize=7, loc="center left")
    attributes = frames["attributes"].set_index("attribute")
    boxes = [
        {"label": key, "whislo": low, "q1": first, "med": median, "q3": third, "whishi": high}
        for key, low, first, median, third, high in attributes.loc[:, "minimum":"maximum"].itertuples()
    ]
    spread.bxp(boxes, showfliers=False, orientation="horizontal")
    spread.set_title("Elo ratings from the crowd's labels")
    attributes["mutual_information"].plot.barh(ax=information, title="Mutual information", ylabel="")
    attributes["coverage"].plot.barh(ax=coverage, title="Coverage", ylabel="")
    frames["correspondence"].pivot(index="attribute", columns="photos", values="spearman").loc[
        attributes.index
    ].plot.barh(ax=correspondence, title="Spearman's correlation with the crowd's ratings", ylabel="")
    matrix = frames["correlations"].set_index("attribute")
    figure.colorbar(correlation.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), shrink=0.7)
    correlation.set_yticks(range(len(matrix)), matrix.index)
    correlation.set(title="Correlation between attributes", xticks=[])
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=METHODS, default="paper")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--output", type=Path, help="a folder for every table and the plots")
    options = parser.parse_args()
    rng = np.random.default_rng(2017)
    rows, subjects = read_subjects()
    tables = evaluate(
        subjects,
        read_labels(rows, rng),
        Protocol(options.method, folds=10, trials=options.trials),
        rng,
        progress=lambda done, total, message: print(
            f"{message}: {done} of {total}", end="\r", file=sys.stderr
        ),
    )
    publish(f"lfw-ms4-{options.method}", retrieval_table(tables["retrieval"], options.method, options.trials))
    if options.output:
        options.output.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            with (options.output / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([table["columns"], *table["rows"]])
        plot(tables, options.output / "lfw-ms4.png")


if __name__ == "__main__":
    main()
