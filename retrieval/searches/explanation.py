"""What a stored search's probe says, and how its candidates fit it. Computed from what the search pinned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foundation.ui.wording import WORDING, Wording
from labelling.training.models import Method
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from semface_core.attributes import KEYS
from semface_core.search import evidence, paper
from semface_core.search.index import filled
from semface_core.search.likelihood import Likelihood
from semface_core.types import Floats, Ints, Signatures

WORDINGS = [WORDING[key] for key in KEYS]
LIKELY = 0.8


@dataclass(frozen=True)
class Dispute:
    attribute: Wording
    more: str
    less: str
    """The labels of the two witnesses."""


class Explanation:
    """Of a ranked search by attributes. The description is on the `bayes` scale under either method."""

    def __init__(self, search: Search) -> None:
        assert search.snapshot is not None
        self._probe = search.probe
        self._ranker = Ranker(search.snapshot, search.method, search.parameters)
        self._bayes = self._ranker if search.method == Method.BAYES else Ranker(search.snapshot, Method.BAYES)
        self.labels = [witness["label"] for witness in search.probe.get("witnesses", [])]
        self.witnesses = self._bayes.witnesses(search.probe)
        self._evidence = evidence.combine(self.witnesses)

    @classmethod
    def of(cls, search: Search) -> "Explanation | None":
        return cls(search) if search.snapshot_id and search.outcome == Search.Outcome.RANKED else None

    @cached_property
    def columns(self) -> Ints:
        """The attributes that the ranking used."""
        if self._ranker.method == Method.PAPER:
            return paper.shared_columns(self._ranker.elo_probe(self._probe), self._ranker.index)
        rated = self._bayes.population.rated
        return rated[self._evidence.described[rated]]

    @property
    def attributes(self) -> list[Wording]:
        return [WORDINGS[column] for column in self.columns]

    @cached_property
    def description(self) -> Signatures:
        return evidence.describe(self._evidence, self._bayes.population.correlation)

    @property
    def described_values(self) -> Floats:
        """NaN where nothing was said, so that a picture never suggests a skin tone or age by inference."""
        return np.where(self._evidence.described, self.description.mean[0], np.nan)

    def ratings(self, subject_ids: Sequence[int]) -> Signatures:
        return self._bayes.ratings.of(subject_ids)

    def agreement(self, subject_ids: Sequence[int]) -> Floats:
        """Subjects by `columns`: above 0 the attribute speaks for the subject, below 0 against."""
        if not len(self.columns):
            return np.empty((len(subject_ids), 0))
        faces = self._ranker.ratings.of(subject_ids)
        if self._ranker.method == Method.PAPER:
            terms = paper.agreement(self._ranker.elo_probe(self._probe), faces.mean, self.columns)
            return terms * len(self.columns)
        known = filled(Signatures(faces.mean[:, self.columns], faces.sd[:, self.columns]))
        return Likelihood(self._evidence, self._bayes.population).agreement(known)

    @cached_property
    def disputes(self) -> list[Dispute]:
        return [
            Dispute(WORDINGS[found.attribute], self.labels[found.higher], self.labels[found.lower])
            for found in evidence.disagreements(self.witnesses)
        ]

    @cached_property
    def reversals(self) -> list[tuple[str, Wording]]:
        """Where a witness's answers make sense only with more and less swapped, and `bayes` read them so."""
        if self._ranker.method == Method.PAPER:
            return []
        return [
            (label, WORDINGS[column])
            for label, witness in zip(self.labels, self.witnesses, strict=False)
            for column in np.flatnonzero(witness.reversed > LIKELY)
        ]
