"""The research data's galleries and witnesses, for the search and interview benchmarks."""

import argparse
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import django
import numpy as np
import pandas as pd
from django.core.management import call_command

from benchmarks.support import semface
from semface_core.errors import SemFaceError

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@contextmanager
def installation(home: Path | None = None) -> Iterator[Path]:
    """Django on a home of its own. One that is given is kept, so that its galleries are enrolled once."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEMFACE_HOME"] = str(home or Path(scratch) / "home")
        os.environ["DJANGO_SETTINGS_MODULE"] = "semface_site.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        yield Path(scratch)


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    parser.add_argument("--home", type=Path, help="Keep the enrolled galleries here between runs.")
    parser.add_argument("--galleries", nargs="+", choices=("london", "omi"), default=["london", "omi"])
    return parser.parse_args()


class Bench:
    """One of the retrieval benchmarks, enrolled, labelled and trained by the user's commands."""

    def __init__(self, data: Path, name: str, scratch: Path) -> None:
        from records.gallery.models import Gallery

        self.name, self.folder, self._scratch = name, data / "bench" / name, scratch
        self.cut = 10 if name == "omi" else 5
        semface("enrol", name, self.folder / "faces.csv")
        semface("import_comparisons", name, self.folder / "comparisons.csv")
        semface("retrain", name)
        self.gallery = Gallery.objects.get(name=name)
        self.ids = dict(self.gallery.subjects.values_list("name", "pk"))
        self.targets, self.answers, self.oracle = (
            pd.read_csv(self.folder / f"{table}.csv") for table in ("targets", "answers", "oracle")
        )

    @cached_property
    def ranker(self) -> Any:
        from retrieval.searches.ranker import Ranker

        return Ranker.current(self.gallery)

    def ranks(self, command: str, table: pd.DataFrame, *more: object) -> pd.Series:
        """Of each witness's target, through the command. A witness who gets no ranking counts as a miss."""
        table.to_csv(path := self._scratch / "table.csv", index=False)
        listed = pd.read_csv(io.StringIO(semface(command, self.name, path, "--top", self.cut, *more)))
        return self.targets.merge(listed, how="left").set_index("subject")["rank"].fillna(np.inf)

    def outlooks(self) -> pd.DataFrame:
        """Per witness, a search with their target in the gallery, and one with the target taken out."""
        from retrieval.searches import files, probes

        witnesses, rows = files.read_answers(self.answers.to_csv().encode(), self.gallery), []
        for witness, subject in self.targets.itertuples(index=False):
            probe, target = probes.of_witnesses([(witness, witnesses[witness])]), self.ids[subject]
            try:
                present, absent = (self.ranker.rank(probe, None, without=out) for out in ([], [target]))
            except SemFaceError:
                continue
            rank = 1 + present.subject_ids.tolist().index(target)
            rows.append((subject, rank, present.outlook, absent.outlook))
        return pd.DataFrame(rows, columns=["subject", "rank", "present", "absent"]).set_index("subject")


def percent(values: pd.Series, digits: int = 1, scale: float = 100) -> str:
    """The mean, with a 95% interval that resamples the targets (the index), each with all their witnesses."""
    groups = values.astype(float).groupby(level=0)
    sums, counts = groups.sum().to_numpy(), groups.size().to_numpy()
    draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = scale * np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return f"{scale * values.mean():.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
