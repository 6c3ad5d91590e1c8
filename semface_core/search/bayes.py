"""The default ranking: the likelihood of all the evidence, for every face."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from semface_core.attributes import COLUMN
from semface_core.search import memory
from semface_core.search.evidence import Evidence, Together
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.memory import Memory, Rating
from semface_core.search.model import WitnessModel
from semface_core.search.phrases import Phrases
from semface_core.search.picks import Likeness
from semface_core.search.probe import FEWEST_ATTRIBUTES, Noise, TooLittleInformationError, require_attributes
from semface_core.search.recall import Recall
from semface_core.search.testimony import Testimony, as_probe

FEWEST_BITS = 0.5
GUESSING_BELOW = -0.5
"""Of `Memory.sincerity`. A few answers at even odds give about 0, and are no sign of guessing."""


@dataclass(frozen=True)
class Weigher:
    """Turns what witnesses give into evidence."""

    references: Faces
    """They may be any faces that include those which the witnesses were shown."""
    population: Population
    noise: Noise
    model: WitnessModel

    def memory(self, testimony: Testimony) -> Memory:
        ratings = [Rating(key, value) for key, value in testimony.descriptors.items() if key in COLUMN]
        ratings += [Rating(key, *rating) for key, rating in testimony.words.ratings.items()]
        return memory.of_witness(ratings, *as_probe(testimony, self.references), self.noise, self.model)

    def recall(self, remembered: Memory) -> Recall:
        return Recall(remembered, self.population, self.model)

    def beyond_attributes(self, witnesses: Sequence[Testimony]) -> Evidence:
        screens = [screen for witness in witnesses for screen in witness.screens]
        words = [witness.words for witness in witnesses if self.references.look is not None]
        return Together([Phrases(words, self.model), Likeness(screens, self.references, self.model)])

    def evidence(self, witnesses: Sequence[Testimony]) -> Evidence:
        """Of those who are not guessing. Raises TooLittleInformationError unless it supports a ranking."""
        memories = [self.memory(witness) for witness in witnesses]
        sincere = [at for at, remembered in enumerate(memories) if not is_guessing(remembered)]
        if not sincere:
            raise TooLittleInformationError(
                "The comparisons are more like guesses than like a memory of one face."
            )
        recall = self.recall(memory.combined([memories[at] for at in sincere]))
        further = self.beyond_attributes([witnesses[at] for at in sincere])
        kinds = Counter(reason.kind for reason in further.reasons)
        if not kinds["likeness"] and kinds["phrase"] < FEWEST_ATTRIBUTES:
            require_enough(recall)
        return Together([recall, further])


def is_guessing(remembered: Memory) -> bool:
    return remembered.sincerity < GUESSING_BELOW


def require_enough(recall: Recall) -> Recall:
    require_attributes(len(recall.columns))
    if recall.bits() < FEWEST_BITS:
        raise TooLittleInformationError(
            "The description fits almost every face in the gallery about equally well. "
            "It needs more answers, or the gallery needs surer ratings."
        )
    return recall
