"""A simulated gallery with references, and witnesses who saw its faces."""

from dataclasses import replace

import numpy as np

from semface_core.attributes import KEYS
from semface_core.search import model, simulate
from semface_core.search.bayes import Weigher
from semface_core.search.faces import Faces
from semface_core.search.index import SearchIndex
from semface_core.search.interview import Interviewer
from semface_core.search.probe import Noise

NOISE = Noise.uniform(0.7, 0.5)
TEN = np.arange(10)


class World:
    def __init__(self, seed, size=50, sd=0.6, references=10, columns=simulate.FACIAL):
        self.rng = rng = np.random.default_rng(seed)
        self.correlation = simulate.correlation(rng)
        self.truth, faces = simulate.gallery(rng, size, sd, self.correlation, columns)
        self.reference_truth, rated = simulate.gallery(rng, references, 0.3, self.correlation, columns)
        self.faces, self.references = Faces.numbered(faces), Faces.numbered(rated)
        self.index = SearchIndex(self.faces, error_correlation=self.correlation)
        self.weigher = Weigher(self.references, self.index.population, NOISE, model.shipped())
        self.interviewer = Interviewer(self.weigher, self.references)

    def oracle(self, face, noise=NOISE):
        return simulate.oracle(self.rng, face, self.reference_truth, noise)

    def witness(self, face):
        """One who fills in the ten-face form."""
        return simulate.form(self.oracle(face), TEN)

    def descriptors(self, face, columns=simulate.FACIAL):
        scale = self.weigher.model
        ratings = np.rint(scale.centre + scale.unit * (face + self.rng.normal(0, NOISE.memory))).clip(1, 7)
        return {KEYS[column]: ratings[column] for column in columns}

    def scores(self, *witnesses, **changes):
        return self.index.score(replace(self.weigher, **changes).evidence(witnesses))

    def place(self, row, *witnesses):
        scores = self.scores(*witnesses)
        return int((scores >= scores[row]).sum())


def by_key(oracle, columns=simulate.FACIAL):
    return {KEYS[column]: oracle[column] for column in columns}
