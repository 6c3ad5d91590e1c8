"""Ranking a snapshot by a probe. Nothing here writes."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from foundation.caches import personal_cache
from labelling.training import snapshots
from labelling.training.models import Method, Snapshot
from records.gallery.models import Gallery
from retrieval.searches import probes
from retrieval.searches.noise import noise_in_force
from retrieval.searches.probes import StoredProbe
from semface_core.errors import SemFaceError
from semface_core.search import bayes, evidence, leads, paper
from semface_core.search.index import SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.probe import Noise
from semface_core.search.ranking import Ranking
from semface_core.types import Floats, Ints, Signatures

ALGORITHM = 1
"""Rises whenever the same pinned inputs would give other scores."""


@dataclass(frozen=True)
class Ranked:
    subject_ids: Ints
    scores: Floats
    gallery_size: int
    outlook: leads.Outlook | None = None


class Ranker:
    """One method over one snapshot. `parameters` is JSON, and fixes all else that a score depends on."""

    def __init__(self, snapshot: Snapshot, method: str, parameters: dict[str, Any] | None = None) -> None:
        self.snapshot, self.method = snapshot, Method(method)
        self.ratings = snapshots.load(snapshot, method)
        self.index = _index(self.ratings)
        self.parameters = parameters or self._current_parameters()
        self.population, self.noise = self.index.population, Noise.of_model()
        if self.method == Method.BAYES:
            sd, correlation = np.array(self.parameters["sd"]), np.array(self.parameters["error_correlation"])
            self.population = replace(self.population, sd=sd, error_correlation=correlation)
            noise = self.parameters["noise"]
            self.noise = Noise(**noise | {key: np.array(noise[key]) for key in ("answer", "memory")})

    @classmethod
    def current(cls, gallery: Gallery, method: str = Method.BAYES) -> "Ranker":
        """With the published snapshot and the noise levels in force."""
        snapshot = snapshots.published(gallery)
        snapshots.require_estimates(snapshot.run, method)
        return cls(snapshot, method)

    def rank(
        self, probe: StoredProbe, top: int | None, *, without: Collection[int] = (), outlook: bool = True
    ) -> Ranked:
        """The best `top` subjects, or all. Raises TooLittleInformationError with the reason."""
        left_out = np.fromiter(without, dtype=np.int64)
        size = len(self.index) - int(self.ratings.contains(left_out).sum())
        if size <= 0:
            raise SemFaceError(_("The gallery has no searchable faces yet."))
        # The outlook is surer for having every score, and a small gallery is scored whole anyway.
        whole = top is None or len(self.index) < bayes.SCORE_ALL_BELOW
        wanted = None if whole else max(top or 0, leads.ANCHOR + 1) + len(left_out)
        ranking, likelihood = self._rank(probe, self.index, wanted)
        subject_ids = self.ratings.subject_ids[ranking.rows]
        kept = ~np.isin(subject_ids, left_out)
        subject_ids, scores = subject_ids[kept], ranking.scores[kept]
        if not (outlook and likelihood and "witnesses" in probe):
            return Ranked(subject_ids[:top], scores[:top], size)
        return Ranked(subject_ids[:top], scores[:top], size, leads.outlook(likelihood, scores, size))

    def rank_faces(self, probe: StoredProbe, faces: Signatures) -> Ranking:
        """Faces outside the gallery, such as the people in a clip, rated by the same run and method."""
        return self._rank(probe, SearchIndex(faces), None)[0]

    def witnesses(self, probe: StoredProbe) -> list[evidence.Evidence]:
        """Under `bayes`: the evidence of each witness, or of an automatic probe."""
        if "signature" in probe:
            return [evidence.from_signature(probes.signature(probe), self.noise)]
        return [
            evidence.from_answers(*probes.as_arrays(witness["answers"], self.ratings), self.noise)
            for witness in probe["witnesses"]
        ]

    def likelihood(self, probe: StoredProbe) -> Likelihood:
        return bayes.likelihood_of(evidence.combine(self.witnesses(probe)), self.index, self.population)

    def elo_probe(self, probe: StoredProbe) -> Floats:
        """Under `paper`: the mean of the witnesses' Elo probes."""
        each = [
            paper.elo_probe(*probes.as_arrays(witness["answers"], self.ratings))
            for witness in probe["witnesses"]
        ]
        return np.ma.masked_invalid(each).mean(axis=0).filled(np.nan)

    def _rank(
        self, probe: StoredProbe, index: SearchIndex, top: int | None
    ) -> tuple[Ranking, Likelihood | None]:
        if self.method == Method.PAPER:
            return paper.rank(self.elo_probe(probe), index, top), None
        likelihood = self.likelihood(probe)
        return bayes.rank(likelihood, index, top), likelihood

    def _current_parameters(self) -> dict[str, Any]:
        if self.method == Method.PAPER:
            return {"algorithm": ALGORITHM}
        run, population = self.snapshot.run, self.index.population
        correlation = population.errors_correlated_as(snapshots.model_of(run).get("error_correlation"))
        noise = {name: np.round(value, 4).tolist() for name, value in asdict(noise_in_force(run)).items()}
        # The gallery's summary is pinned too, so that erasing one person changes no other's score.
        return {
            "algorithm": ALGORITHM,
            "noise": noise,
            "sd": population.sd.round(3).tolist(),
            "error_correlation": correlation.round(3).tolist(),
        }


@personal_cache(maxsize=4)
def _index(ratings: snapshots.Ratings) -> SearchIndex:
    return SearchIndex(ratings.signatures, np.flatnonzero(ratings.searchable))
