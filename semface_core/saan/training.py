"""Section 4.3: train on one identity per track, then on several, stopping early on ICPG."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from semface_core.saan import masks
from semface_core.saan.footage import Footage, Tracks
from semface_core.saan.measures import intra_class_distance
from semface_core.saan.network import AngularMargin, Architecture, Saan
from semface_core.types import Floats
from semface_core.vision.packs import unit
from semface_core.vision.runtime import fastest_dtype


@dataclass(frozen=True)
class Schedule:
    steps: int = 2000
    people_per_batch: int = 64
    """Each gives two tracks."""
    lengths: tuple[int, ...] = (3, 6, 8, 12, 32)
    learning_rate: float = 3e-3
    learn_centres: bool = False
    """Otherwise each class stays at the mean of the person's photos, which is what a gallery holds."""
    fidelity: float = 10.0
    """The weight of a further loss: the template's cosine distance from that of the unspoilt photos.

    The margin loss is spent once a track is easy, and would let a covered frame weigh as much as any.
    """
    check_every: int = 100
    patience: int = 10
    """Checks without a better ICPG before training stops."""


PAPER_SCHEDULE = Schedule(
    people_per_batch=128, lengths=(32,), learning_rate=1e-3, learn_centres=True, fidelity=0
)

Report = Callable[[int, float, float], object]
"""Is told the step, the loss and the ICPG at each check."""


def _tensor(array: Floats) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


class Trainer:
    """Trains `network` in place. The people of `validation` are not among those of `footage`."""

    def __init__(
        self,
        footage: Footage,
        validation: Footage,
        architecture: Architecture,
        rng: np.random.Generator,
        report: Report = lambda *_: None,
    ) -> None:
        self._footage, self._rng, self._report = footage, rng, report
        torch.manual_seed(int(rng.integers(2**31)))
        self.network = Saan(footage.features.shape[2], architecture)
        self.network.standardise(_tensor(footage.features).flatten(0, 1), _tensor(footage.cues).flatten(0, 1))
        centres = np.add.reduceat(self._centred(footage.features[:, 0]), footage.first_photo)
        self._loss = AngularMargin(_tensor(centres))
        people = np.resize(np.arange(validation.people), max(validation.people, 512))
        # From different photos, or two tracks would agree just by sharing frames.
        self._pairs = [validation.tracks(people, 8, rng, slice(half, None, 2)) for half in (0, 1)]

    def _centred(self, vectors: Floats) -> Floats:
        """dlib's vectors lie in a narrow cone, in which a margin of 0.35 would span all identities."""
        return unit(vectors - self.network.feature_mean.numpy())

    def icpg(self) -> float:
        """Intra-class proximity gain: how much closer a person's tracks are than under average pooling."""
        averaged = (self._centred(each.features.mean(axis=1)) for each in self._pairs)
        pooled = (self._centred(self.network.pool(each.features, each.cues)[0]) for each in self._pairs)
        return intra_class_distance(*averaged) - intra_class_distance(*pooled)

    def train_single(self, schedule: Schedule) -> float:
        def batch(step: int) -> tuple[Tracks, np.ndarray]:
            cast = self._rng.permutation(self._footage.people)[: schedule.people_per_batch]
            tracks = self._footage.tracks(np.tile(cast, 2), self._rng.choice(schedule.lengths), self._rng)
            return tracks, np.ones(tracks.features.shape[:2], bool)

        return self._train(batch, schedule)

    def train_multi(self, schedule: Schedule, threshold: float) -> float:
        """On the components of sequences of 2 to 64 people, with scheduled teacher forcing."""

        def batch(step: int) -> tuple[Tracks, np.ndarray]:
            people = int(self._rng.integers(2, min(64, self._footage.people) + 1))
            video = self._footage.sequence(people, 256, self._rng)
            features, cues = video.features[0], video.cues[0]
            if self._rng.random() < masks.teacher_forcing(
                step, min(masks.TEACHER_STEPS, schedule.steps // 2 + 1)
            ):
                mask = video.people[:, None] == video.people
            else:
                mask = masks.threshold_mask(unit(features), threshold)
            labels = masks.greedy_components(mask, np.linalg.norm(features, axis=1))
            frames, present = masks.padded_tracks(labels)
            owners = [np.bincount(video.people[labels == label]).argmax() for label in range(len(frames))]
            return Tracks(features[frames] * present[..., None], cues[frames], np.array(owners)), present

        return self._train(batch, schedule)

    def _train(self, batch: Callable[[int], tuple[Tracks, np.ndarray]], schedule: Schedule) -> float:
        """Leaves the network at its best check, and returns that ICPG."""
        self._loss.requires_grad_(schedule.learn_centres)
        parameters = [*self.network.parameters(), *self._loss.parameters()]
        optimiser = torch.optim.RAdam(parameters, schedule.learning_rate, foreach=True)
        best, best_step, best_state = -np.inf, 0, self.network.state_dict()
        for step in range(1, schedule.steps + 1):
            tracks, present = batch(step)
            self.network.train()
            with torch.autocast("cpu", torch.bfloat16, enabled=fastest_dtype() == torch.bfloat16):
                templates, _ = self.network(
                    _tensor(tracks.features), _tensor(tracks.cues), torch.tensor(present)
                )
            templates = templates - self.network.feature_mean
            loss = self._loss(templates, torch.tensor(tracks.people))
            if tracks.unspoilt is not None:
                likeness = torch.cosine_similarity(templates, _tensor(self._centred(tracks.unspoilt)))
                loss = loss + schedule.fidelity * (1 - likeness).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if step % schedule.check_every and step < schedule.steps:
                continue
            gain = self.icpg()
            self._report(step, loss.item(), gain)
            if gain > best:
                best, best_step, best_state = gain, step, copy.deepcopy(self.network.state_dict())
            elif step - best_step >= schedule.patience * schedule.check_every:
                break
        self.network.load_state_dict(best_state)
        return best
