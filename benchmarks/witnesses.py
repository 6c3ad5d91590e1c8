"""The research data's galleries and witnesses, for the search and interview benchmarks."""

import argparse
import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import django
import numpy as np
import pandas as pd
from django.core.management import call_command

from benchmarks.support import semface
from semface_core.search import interview, leads
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.testimony import Testimony

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CUTS = {"london": 5, "omi": 10, "everyday": 20}
"""The length of list that each benchmark is judged by."""

Witnesses = Mapping[str, Testimony]


@contextmanager
def installation(home: Path | None = None) -> Iterator[None]:
    """Django on a home of its own. One that is given is kept, so that its galleries are enrolled once."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEMFACE_HOME"] = str(home or Path(scratch) / "home")
        os.environ["DJANGO_SETTINGS_MODULE"] = "semface_site.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        yield


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    parser.add_argument("--home", type=Path, help="Keep the enrolled galleries here between runs.")
    return parser.parse_args()


class Bench:
    """One of the retrieval benchmarks, enrolled, labelled and trained by the user's commands."""

    def __init__(self, data: Path, name: str) -> None:
        from records.gallery.models import Gallery
        from retrieval.searches.files import read_oracles
        from retrieval.searches.ranker import Ranker

        self.name, self.folder, self.cut = name, data / "bench" / name, CUTS[name]
        if not Gallery.objects.filter(name=name).exists():
            semface("enrol", name, self.file("faces"))
            if self.file("comparisons").exists():
                semface("import_comparisons", name, self.file("comparisons"))
                semface("retrain", name)
        self.gallery = Gallery.objects.get(name=name)
        self.ranker = Ranker.current(self.gallery)
        self.ids = dict(self.gallery.subjects.values_list("key", "pk"))
        self.targets = pd.read_csv(self.file("targets"))
        self.reference_ids, self.oracles = read_oracles(self.file("oracle").read_bytes(), self.gallery)
        self.interviewer = self.ranker.interviewer(self.reference_ids)

    def file(self, kind: str) -> Path:
        return self.folder / f"{kind}.csv"

    def witnesses(self, *kinds: str) -> Witnesses:
        from retrieval.searches.files import read_witnesses

        return read_witnesses(self.gallery, {kind: self.file(kind) for kind in kinds})

    def interviewed(self, witnesses: Witnesses, questions: int | None = None) -> Witnesses:
        return {
            name: interview.replay(self.interviewer, witnesses.get(name, Testimony(name)), oracle, questions)
            for name, oracle in self.oracles.items()
        }

    def printed_ranks(self, command: str, *arguments: object) -> pd.Series:
        """Of each witness's target, through the command. A witness who gets no ranking counts as a miss."""
        printed = semface(command, self.name, *arguments, "--top", len(self.ranker.index))
        listed = pd.read_csv(io.StringIO(printed))
        return self.targets.merge(listed, how="left").set_index("subject")["rank"].fillna(np.inf)

    def searches(self, witnesses: Witnesses) -> pd.DataFrame:
        """A `trial` for each witness, by their target."""
        from retrieval.searches import probes

        rows = []
        for witness, subject in self.targets.itertuples(index=False):
            try:
                ranked = self.ranker.rank(probes.of_witnesses([witnesses[witness]]), None)
            except TooLittleInformationError:
                rows.append({"rank": np.inf})
            else:
                rows.append(trial(ranked.subject_ids, ranked.scores, ranked.outlook, self.ids[subject]))
        return pd.DataFrame(rows, self.targets.subject)

    def ranks(self, witnesses: Witnesses) -> pd.Series:
        return self.searches(witnesses)["rank"]


def trial(ids: Any, scores: Any, present: Any, target: int) -> dict[str, Any]:
    """From a whole ranking: the search as it is, and as it would be without the target."""
    is_other = ids != target
    absent = leads.outlook(scores[is_other])
    return {
        "rank": 1 + is_other.argmin() if not is_other.all() else np.inf,
        "list_length": present.list_length,
        "warned_if_present": not present.useful,
        "warned_if_absent": not absent.useful,
        "others": ids[is_other][:20],
    }


OUTLOOK_HEADER = [
    "Searches",
    "Witnesses",
    '"No useful lead" when absent, %',
    "When present, %",
    "List holds the person, %",
    "Median list",
]


def outlook_row(name: str, trials: pd.DataFrame) -> list[str]:
    trials = trials.dropna()
    shares = trials.warned_if_absent, trials.warned_if_present, trials["rank"] <= trials.list_length
    return [name, f"{len(trials):,}", *map(percent, shares), f"{trials.list_length.median():,.0f}"]


def first_comparisons(witnesses: Witnesses, count: int) -> Witnesses:
    return {name: replace(each, comparisons=each.comparisons[:count]) for name, each in witnesses.items()}


def percent(values: pd.Series, digits: int = 1, scale: float = 100) -> str:
    """The mean, with a 95% interval that resamples the targets (the index), each with all their witnesses."""
    groups = values.astype(float).groupby(level=0)
    sums, counts = groups.sum().to_numpy(), groups.size().to_numpy()
    draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = scale * np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return f"{scale * values.mean():z.{digits}f} ({low:z.{digits}f} to {high:z.{digits}f})"
