"""The two methods behind one interface, so that the experiment is written once."""

from collections.abc import Mapping, Sequence

import numpy as np

from semface_core.attributes import COLUMN, KEYS
from semface_core.estimation import bayes, paper
from semface_core.ratings import bradley_terry, elo
from semface_core.search import bayes as bayes_search
from semface_core.search import memory
from semface_core.search import paper as paper_search
from semface_core.search.index import SearchIndex
from semface_core.search.model import shipped
from semface_core.search.probe import Noise, Probe
from semface_core.search.ranking import Ranking
from semface_core.search.recall import Recall
from semface_core.types import Arrays, Comparisons, Signatures, SubjectFeatures

Labels = Mapping[str, Comparisons]


class Paper:
    train = staticmethod(paper.train)
    rate = staticmethod(paper.rate)

    def __init__(self, labels: Labels, faces: int) -> None:
        self.faces = faces

    def human_ratings(self, labels: Labels) -> Signatures:
        mean, sd = np.full((2, self.faces, len(KEYS)), np.nan)
        for key, given in labels.items():
            mean[:, COLUMN[key]] = elo.ratings(given, self.faces)
        return Signatures(mean, sd)

    def rank_answers(
        self, model: Arrays, probe: Probe, references: Signatures, index: SearchIndex
    ) -> Ranking:
        return index.ranking(paper_search.score(paper_search.elo_probe(probe, references), index))

    def rank_photo(
        self,
        model: Arrays,
        photo: SubjectFeatures,
        counterparts: Sequence[SubjectFeatures],
        references: Signatures,
        index: SearchIndex,
    ) -> Ranking:
        outcomes = paper.compare(model, [photo], counterparts)[0]
        attribute, reference = np.nonzero(outcomes)
        return self.rank_answers(
            model, Probe(attribute, reference, outcomes[attribute, reference]), references, index
        )


class Bayes:
    train = staticmethod(bayes.train)
    rate = staticmethod(bayes.rate)

    def __init__(self, labels: Labels, faces: int) -> None:
        self.faces = faces
        self.slopes = {key: bradley_terry.estimate_slope(given, faces) for key, given in labels.items()}

    def human_ratings(self, labels: Labels) -> Signatures:
        mean, sd = np.full((2, self.faces, len(KEYS)), np.nan)
        for key, given in labels.items():
            fit = bradley_terry.fit(given, self.faces, slope=self.slopes[key], tolerance=0.01)
            mean[:, COLUMN[key]], sd[:, COLUMN[key]] = fit.mean, fit.sd
        return Signatures(mean, sd)

    def rank_answers(
        self, model: Arrays, probe: Probe, references: Signatures, index: SearchIndex
    ) -> Ranking:
        return _rank(memory.of_witness([], probe, references, Noise.of_model(model), shipped()), index)

    def rank_photo(
        self,
        model: Arrays,
        photo: SubjectFeatures,
        counterparts: Sequence[SubjectFeatures],
        references: Signatures,
        index: SearchIndex,
    ) -> Ranking:
        return _rank(memory.of_signature(bayes.rate(model, [photo])), index)


def _rank(remembered: memory.Memory, index: SearchIndex) -> Ranking:
    recall = bayes_search.require_enough(Recall(remembered, index.population, shipped()))
    return index.ranking(index.score(recall))


METHODS: dict[str, type[Paper | Bayes]] = {"paper": Paper, "bayes": Bayes}
