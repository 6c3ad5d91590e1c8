"""Ranking a snapshot by a probe. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from foundation.caches import personal_cache
from labelling.training import snapshots
from labelling.training.models import Method, Snapshot
from records.gallery.filters import Where
from records.gallery.models import Gallery
from retrieval.searches import by_record, probes
from retrieval.searches.models import Search
from retrieval.searches.noise import noise_in_force
from retrieval.searches.probes import StoredProbe
from semface_core.errors import SemFaceError
from semface_core.search import bayes, first_scoring, leads, memory, model, paper
from semface_core.search.evidence import Evidence, Together
from semface_core.search.faces import Faces
from semface_core.search.index import SearchIndex
from semface_core.search.interview import Interviewer
from semface_core.search.probe import Noise, TooLittleInformationError
from semface_core.search.ranking import Ranking, best
from semface_core.search.recognition import BARS, Appearance, Recognition
from semface_core.search.resemblance import Resemblance, Weights
from semface_core.search.testimony import as_probe
from semface_core.types import Floats, Ints, Signatures

ALGORITHMS = {Method.BAYES: 2, Method.PAPER: 1}
"""One rises whenever the same pinned inputs would give other scores, and the scoring before it is kept."""


@dataclass(frozen=True)
class Ranked:
    subject_ids: Ints
    scores: Floats
    gallery_size: int
    outlook: leads.Outlook | None = None

    def first(self, count: int) -> "Ranked":
        return replace(self, subject_ids=self.subject_ids[:count], scores=self.scores[:count])


class Ranker:
    """One method over one snapshot. `parameters` is JSON, and fixes all else that a score depends on."""

    def __init__(self, snapshot: Snapshot, method: str, parameters: dict[str, Any] | None = None) -> None:
        self.snapshot, self.method = snapshot, Method(method)
        self.ratings = snapshots.load(snapshot, method)
        self.index = _index(self.ratings)
        self.parameters = parameters or self._current_parameters()

    @classmethod
    def current(cls, gallery: Gallery, method: str = Method.BAYES, where: Where | None = None) -> "Ranker":
        """With the published snapshot, the noise levels in force and the records as they are."""
        snapshot = snapshots.published(gallery)
        snapshots.require_estimates(snapshot.run, method)
        ranker = cls(snapshot, method)
        ranker.parameters |= by_record.parameters(gallery, where or {})
        return ranker

    def rank(
        self,
        probe: StoredProbe,
        top: int | None,
        *,
        without: Collection[int] = (),
        outlook: bool = True,
    ) -> Ranked:
        """The best `top` subjects, or all. Raises TooLittleInformationError with the reason."""
        subject_ids = self.ratings.subject_ids
        listable = self.ratings.searchable.copy()
        left_out = np.fromiter(without, dtype=np.int64)
        listable[np.searchsorted(subject_ids, left_out[self.ratings.contains(left_out)])] = False
        if not listable.any():
            raise SemFaceError(_("The gallery has no searchable faces yet."))
        if self.parameters.get("where"):
            listable &= self._by_record(probe).fitting(subject_ids)
            if not listable.any():
                raise TooLittleInformationError(_("Nobody's record fits the filters."))
        scores = self._score(probe, self.index, top, listable)[listable]
        order = best(scores, top or len(scores))
        found = None
        if outlook and self.method == Method.BAYES and "witnesses" in probe:
            found = leads.outlook(scores, self.index.handicaps(self.evidence(probe))[listable])
        return Ranked(subject_ids[np.flatnonzero(listable)[order]], scores[order], len(scores), found)

    def rank_faces(self, probe: StoredProbe, faces: Signatures) -> Ranking:
        """Faces outside the gallery, such as the people in a clip, rated by the same run and method."""
        index = SearchIndex(Faces.numbered(faces))
        return index.ranking(self._score(probe, index))

    @cached_property
    def weigher(self) -> bayes.Weigher:
        """Under `bayes`."""
        pinned, noise = self.parameters, self.parameters["noise"]
        sd, correlation = np.array(pinned["sd"]), np.array(pinned["error_correlation"])
        return bayes.Weigher(
            self.index.faces,
            replace(
                self.index.population,
                sd=sd,
                error_correlation=correlation,
                caution=pinned.get("caution", 0.0),
            ),
            Noise(**noise | {key: np.array(noise[key]) for key in ("answer", "memory")}),
            model.WitnessModel.from_json(pinned["witness"]) if "witness" in pinned else model.shipped(),
        )

    def interviewer(self, reference_ids: Sequence[int]) -> Interviewer:
        return Interviewer(self.weigher, self.index.faces.of(reference_ids))

    def memories(self, probe: StoredProbe) -> list[memory.Memory]:
        """Under `bayes`: of each witness, or of an automatic probe."""
        if "signature" in probe:
            return [memory.of_signature(probes.signature(probe))]
        return [self.weigher.memory(witness) for witness in probes.witnesses(probe)]

    def evidence(self, probe: StoredProbe) -> Evidence:
        """Under `bayes`."""
        if self.parameters["algorithm"] == 1:
            return self._first_scoring(probe)
        if "signature" in probe:
            recall = bayes.require_enough(self.weigher.recall(*self.memories(probe)))
            if "look" not in probe:
                return recall
            return Resemblance(recall, np.array(probe["look"]), Weights(**probe["weights"]))
        testimony = self.weigher.evidence(probes.witnesses(probe))
        return Together([testimony, self._clip(probe["clip"])]) if "clip" in probe else testimony

    def evidence_with_records(self, probe: StoredProbe) -> Evidence:
        """Under `bayes`, for the gallery's own faces."""
        evidence = self.evidence(probe)
        if "records" not in self.parameters or "witnesses" not in probe:
            return evidence
        return self._by_record(probe).added_to(evidence, self.weigher)

    def elo_probe(self, probe: StoredProbe) -> Floats:
        """Under `paper`: the mean of the witnesses' Elo probes."""
        each = [paper.elo_probe(*as_probe(witness, self.index.faces)) for witness in probes.witnesses(probe)]
        return np.ma.masked_invalid(each).mean(axis=0).filled(np.nan)

    def _score(
        self,
        probe: StoredProbe,
        index: SearchIndex,
        top: int | None = None,
        listable: NDArray[np.bool_] | None = None,
    ) -> Floats:
        if self.method == Method.PAPER:
            return paper.score(self.elo_probe(probe), index)
        evidence = self.evidence_with_records(probe) if index is self.index else self.evidence(probe)
        return index.score(evidence, top and max(top, leads.RUNNERS_UP + 2), listable)

    def _clip(self, search_id: int) -> Evidence:
        """Read from the clip's own search, so that the probe holds nobody whom an erasure must find."""
        clip = Search.objects.get(pk=search_id)
        if clip.kind == Search.Kind.SIGNATURE:
            return Appearance(self.evidence(clip.probe))
        pinned = clip.parameters
        # A likeness that the camera may explain counts for no more than one that is nearly close.
        scores = {
            subject: min(score, pinned["nearly"]) if subject in pinned["left_out"] else score
            for subject, score in clip.candidates.values_list("subject", "score")
        }
        bars = {rate: pinned[name] for name, rate in BARS.items()}
        return Recognition(scores, bars, clip.gallery_size)

    def _by_record(self, probe: StoredProbe) -> by_record.ByRecord:
        return by_record.ByRecord(self.snapshot.run.gallery, self.parameters, probes.witnesses(probe))

    def _first_scoring(self, probe: StoredProbe) -> Evidence:
        noise = self.weigher.noise
        sources = [
            first_scoring.from_answers(*as_probe(witness, self.index.faces), noise)
            for witness in probes.witnesses(probe)
        ] or [first_scoring.from_signature(probes.signature(probe))]
        return first_scoring.FirstScoring(sources, self.weigher.population, noise)

    def _current_parameters(self) -> dict[str, Any]:
        version = {"algorithm": ALGORITHMS[self.method]}
        if self.method == Method.PAPER:
            return version
        run, population = self.snapshot.run, self.index.population
        trained = snapshots.model_of(run)
        noise = {name: np.round(value, 4).tolist() for name, value in asdict(noise_in_force(run)).items()}
        # The gallery's summary is pinned too, so that erasing one person changes no other's score.
        return version | {
            "noise": noise,
            "sd": population.sd.round(3).tolist(),
            "error_correlation": population.errors_correlated_as(trained.get("error_correlation"))
            .round(3)
            .tolist(),
            "caution": population.caution,
            "witness": model.shipped().on_scale_of(trained).to_json(),
        }


@personal_cache(maxsize=4)
def _index(ratings: snapshots.Ratings) -> SearchIndex:
    faces = Faces(ratings.subject_ids, ratings.signatures.mean, ratings.signatures.sd, ratings.looks)
    return SearchIndex(faces, np.flatnonzero(ratings.searchable))
