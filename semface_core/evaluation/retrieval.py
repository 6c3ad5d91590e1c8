"""The retrieval experiment of Almudhahka, Nixon and Hare (2017, section IV), with people held out as well."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from semface_core.attributes import COLUMN, KEYS
from semface_core.estimation import paper
from semface_core.evaluation.methods import METHODS, Labels, Paper
from semface_core.evaluation.protocol import (
    AUTOMATIC_GALLERY,
    AUTOMATIC_PROBE,
    CANDIDATES,
    COUNTERPARTS,
    HUMAN,
    MAX_PROBES,
    OTHER_PHOTO,
    SEEN,
    UNSEEN,
    Protocol,
)
from semface_core.search.faces import Faces
from semface_core.search.index import SearchIndex
from semface_core.search.probe import Probe, TooLittleInformationError
from semface_core.search.ranking import Ranking
from semface_core.types import Arrays, Floats, Ints, Signatures, SubjectFeatures

Progress = Callable[[int, int, str], None]


@dataclass
class Outcome:
    gallery_size: int
    human: Signatures
    """From all the labels, without photos."""
    automatic: dict[str, Floats] = field(default_factory=dict)
    """Per kind of photo, each face's ratings from that photo alone."""
    ranks: dict[tuple[str, str], Floats] = field(default_factory=dict)
    """Per scenario and kind of photo: faces x trials. NaN if not a probe, infinite if nothing was ranked."""
    answers: list[int] = field(default_factory=list)
    """How many each human probe had."""


@dataclass(frozen=True)
class _Machine:
    """A trained model, and what it makes of one kind of photo."""

    model: Arrays
    photos: Sequence[SubjectFeatures]
    gallery: Signatures
    references: Signatures
    """Reference faces are always ones that the model was trained on, as in a real search."""


def run(
    subjects: Sequence[SubjectFeatures],
    labels: Labels,
    protocol: Protocol,
    rng: np.random.Generator,
    progress: Progress,
) -> Outcome:
    """Each subject's first photo is the one that was labelled."""
    experiment = _Experiment(subjects, labels, protocol, rng)
    steps = protocol.folds * (1 + protocol.trials)
    unseen = []
    for fold in range(protocol.folds):
        progress(fold, steps, "Training without each fold")
        unseen.append(experiment.leave_out(fold))
    for fold, machine in enumerate(unseen):
        for trial in range(protocol.trials):
            progress(protocol.folds + fold * protocol.trials + trial, steps, "Searching for each person")
            experiment.trial(fold, trial, machine)
    return experiment.outcome


class _Experiment:
    def __init__(
        self,
        subjects: Sequence[SubjectFeatures],
        labels: Labels,
        protocol: Protocol,
        rng: np.random.Generator,
    ) -> None:
        self.labels, self.rng, self.faces = labels, rng, len(subjects)
        self.method = METHODS[protocol.method](labels, self.faces)
        self.first = [photos[:1] for photos in subjects]
        self.others = [photos[1:] or photos for photos in subjects]
        self.has_others = np.array([len(photos) > 1 for photos in subjects])
        order = rng.permutation(self.faces)
        self.fold, self.is_probe = order % protocol.folds, order < MAX_PROBES
        left = np.concatenate([given.left for given in labels.values()])
        right = np.concatenate([given.right for given in labels.values()])
        met = sparse.csr_array((np.ones(len(left)), (left, right)), shape=(self.faces, self.faces))
        self.met = met + met.T
        self.cross_fitted = Signatures(*np.full((2, self.faces, len(KEYS)), np.nan))
        self.outcome = Outcome(self.faces - COUNTERPARTS, self.method.human_ratings(labels))
        self.outcome.automatic[UNSEEN] = self.cross_fitted.mean
        self.outcome.ranks = defaultdict(partial(np.full, (self.faces, protocol.trials), np.nan))
        if isinstance(self.method, Paper):
            self.tables = paper.gist_tables(self.first)

    def leave_out(self, fold: int) -> _Machine:
        """Train without the fold's people or any label on them, and rate them from their photos."""
        kept = self.fold != fold
        number = np.cumsum(kept) - 1
        labels = {
            key: given.select(kept[given.left] & kept[given.right]) for key, given in self.labels.items()
        }
        trained = self.method.train(
            [self.first[face] for face in np.flatnonzero(kept)],
            {
                key: replace(given, left=number[given.left], right=number[given.right])
                for key, given in labels.items()
                if len(given)
            },
            self.rng,
        )
        rated = self.method.rate(trained.model, [self.first[face] for face in np.flatnonzero(~kept)])
        self.cross_fitted.mean[~kept], self.cross_fitted.sd[~kept] = rated.mean, rated.sd
        # Rows of the fold's own people are never read: they are not counterparts.
        return _Machine(trained.model, self.first, self.cross_fitted, trained.signatures.select(number))

    def trial(self, fold: int, trial: int, unseen: _Machine) -> None:
        faces = np.flatnonzero((self.fold == fold) & self.is_probe)
        counterparts = np.array([self._counterparts(face) for face in faces.tolist()])
        probes, rest = withhold(self.labels, faces, counterparts, self.faces)
        human = self.method.human_ratings(rest)
        machines = {UNSEEN: unseen}
        if isinstance(self.method, Paper):
            machines |= self._trained_on_everyone(rest, faces)
        indexes = {
            kind: SearchIndex(
                Faces.numbered(machine.gallery), error_correlation=machine.model.get("error_correlation")
            )
            for kind, machine in machines.items()
        }
        human_index = SearchIndex(Faces.numbered(human), error_correlation=np.eye(len(KEYS)))

        for face, against, probe in zip(faces.tolist(), counterparts, probes, strict=True):
            self.outcome.answers.append(int(np.count_nonzero(probe.answer)))
            by_crowd = human.select(against)
            searches = {
                (HUMAN, ""): partial(self.method.rank_answers, unseen.model, probe, by_crowd, human_index)
            }
            for kind, machine in machines.items():
                if kind == OTHER_PHOTO and not self.has_others[face]:
                    continue
                references, photos = machine.references.select(against), [self.first[row] for row in against]
                searches[AUTOMATIC_GALLERY, kind] = partial(
                    self.method.rank_answers, machine.model, probe, references, indexes[kind]
                )
                searches[AUTOMATIC_PROBE, kind] = partial(
                    self.method.rank_photo, machine.model, machine.photos[face], photos, by_crowd, human_index
                )
            for name, search in searches.items():
                self.outcome.ranks[name][face, trial] = _place(search, face, against, self.rng)

    def _counterparts(self, face: int) -> Ints:
        """Most pairs have no labels, so they are drawn from the training faces that have most."""
        counts = self.met[[face]].toarray()[0] + self.rng.random(self.faces)
        counts[self.fold == self.fold[face]] = -1
        most = np.argsort(-counts)[: min(CANDIDATES, max(COUNTERPARTS, np.count_nonzero(counts >= 1)))]
        return self.rng.choice(most, COUNTERPARTS, replace=False)

    def _trained_on_everyone(self, labels: Labels, faces: Ints) -> dict[str, _Machine]:
        """The paper's own setting: comparisons are withheld, but every photo was trained on."""
        regressors = paper.fit(self.tables, labels)
        scores = regressors.scores(self.tables)
        ratings = paper.tournament(scores, regressors.intercept, {}, self.rng)
        model = paper.model_of(regressors, scores, ratings, self.rng)
        seen = Signatures(ratings, np.full_like(ratings, np.nan))
        machines = {SEEN: _Machine(model, self.first, seen, seen)}
        if self.has_others.any():
            machines[OTHER_PHOTO] = _Machine(model, self.others, paper.rate(model, self.others), seen)
        for kind, machine in machines.items():
            rows = faces if kind == SEEN else faces[self.has_others[faces]]
            kept = self.outcome.automatic.setdefault(kind, np.full_like(ratings, np.nan))
            kept[rows] = machine.gallery.mean[rows]
        return machines


def withhold(labels: Labels, faces: Ints, counterparts: Ints, count: int) -> tuple[list[Probe], Labels]:
    """Split off the labels between each face and its row of counterparts, as that face's answers."""
    codes = (faces[:, None] * count + counterparts).ravel()
    order = np.argsort(codes)
    answers, rest = [], {}
    for key, given in labels.items():
        taken = np.zeros(len(given), bool)
        for mine, theirs, sign in ((given.left, given.right, 1), (given.right, given.left, -1)):
            wanted = mine * count + theirs
            rows = np.flatnonzero(np.isin(wanted, codes))
            probe, reference = np.divmod(
                order[np.searchsorted(codes[order], wanted[rows])], counterparts.shape[1]
            )
            answers.append([probe, np.full(len(rows), COLUMN[key]), reference, sign * given.outcome[rows]])
            taken[rows] = True
        rest[key] = given.select(~taken)
    table = np.hstack(answers)
    # A witness takes the reference faces in turn, whichever side the crowd saw them on.
    probe, *columns = table[:, np.argsort(table[2], kind="stable")]
    return [Probe(*columns).select(probe == number) for number in range(len(faces))], rest


def _place(search: Callable[[], Ranking], face: int, counterparts: Ints, rng: np.random.Generator) -> float:
    """The face's rank among all but its counterparts. A tie is settled by lot."""
    try:
        ranking = search()
    except TooLittleInformationError:
        return np.inf
    own = ranking.scores[ranking.rows == face].item()
    scores = ranking.scores[~np.isin(ranking.rows, counterparts)]
    return float(np.count_nonzero(scores > own) + 1 + rng.integers(np.count_nonzero(scores == own)))
