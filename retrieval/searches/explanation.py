"""What a stored search's probe says, and how its candidates fit it. Computed from what the search pinned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from django.utils.translation import gettext as _

from foundation.ui.wording import WORDING, Wording
from labelling.training.models import Method
from retrieval.searches import probes
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN, KEYS
from semface_core.search import agreement, memory, paper
from semface_core.search.bayes import is_guessing
from semface_core.search.evidence import Evidence, Reason, Together
from semface_core.search.probe import TooLittleInformationError
from semface_core.types import Floats, Ints, Signatures
from semface_core.words.claims import Phrase
from semface_core.words.reading import FOR_THE_RECORD

WORDINGS = [WORDING[key] for key in KEYS]
WORTH_NAMING = 0.4
MOST_FITS, MOST_DIFFERENCES = 3, 2


@dataclass(frozen=True)
class Dispute:
    attribute: Wording
    more: str
    less: str
    """The labels of the two witnesses."""


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    verdict: agreement.Verdict


@dataclass(frozen=True)
class ReadPhrase:
    witness: str
    text: str
    read_as: list[str]
    left_out: str
    """Why it moved no ranking. Empty if it did."""


def phrases_of(search: Search) -> list[ReadPhrase]:
    """How its statements were read, whether or not they led to a ranking."""

    def as_read(witness: str, phrase: Phrase) -> ReadPhrase:
        labels = [claim.label for claim in phrase.claims]
        if phrase.left_out == FOR_THE_RECORD and "records" in search.parameters:
            return ReadPhrase(witness, phrase.text, [*labels, _("where a record gives it")], "")
        return ReadPhrase(witness, phrase.text, labels, phrase.left_out)

    return [
        as_read(witness.label, phrase)
        for witness in probes.witnesses(search.probe)
        if witness.statement and search.method == Method.BAYES
        for phrase in witness.statement.phrases
    ]


@dataclass(frozen=True)
class Brief:
    """The reasons that weigh most for a candidate and against them, by name."""

    fits: list[str]
    differs: list[str]


class Explanation:
    """Of a ranked search by attributes. The description is on the `bayes` scale under either method."""

    def __init__(self, search: Search) -> None:
        assert search.snapshot is not None
        self._probe = search.probe
        self._ranker = Ranker(search.snapshot, search.method, search.parameters)
        self._bayes = self._ranker if search.method == Method.BAYES else Ranker(search.snapshot, Method.BAYES)
        self.testimonies = probes.witnesses(search.probe)
        self.labels = [testimony.label for testimony in self.testimonies]
        self.witnesses = self._bayes.memories(search.probe)

    @classmethod
    def of(cls, search: Search) -> "Explanation | None":
        """It repeats what the witnesses said, so there is none while one of them is restricted."""
        if not search.snapshot_id or search.outcome != Search.Outcome.RANKED:
            return None
        return None if search.interviews.filter(witness__is_restricted=True).exists() else cls(search)

    @cached_property
    def reasons(self) -> Sequence[Reason]:
        """All that the ranking used."""
        if self._ranker.method == Method.BAYES:
            return self._evidence.reasons
        columns = paper.shared_columns(self._ranker.elo_probe(self._probe), self._ranker.index)
        return [Reason("attribute", KEYS[column]) for column in columns]

    @property
    def reason_names(self) -> list[str]:
        return [_name(reason) for reason in self.reasons]

    def terms(self, subject_ids: Sequence[int]) -> Floats:
        """Subjects by `reasons`: above 0 the reason speaks for the subject, below 0 against."""
        faces = self._ranker.index.faces.of(subject_ids)
        if self._ranker.method == Method.BAYES or not self.reasons:
            return self._evidence.terms(faces.filled())[:, : len(self.reasons)]
        return len(self.columns) * paper.agreement(
            self._ranker.elo_probe(self._probe), faces.mean, self.columns
        )

    def in_brief(self, subject_ids: Sequence[int]) -> list[Brief]:
        names = self.reason_names

        def weightiest(values: Floats, most: int) -> list[str]:
            return [names[at] for at in np.argsort(-values)[:most] if values[at] > WORTH_NAMING]

        return [
            Brief(weightiest(values, MOST_FITS), weightiest(-values, MOST_DIFFERENCES))
            for values in self.terms(subject_ids)
        ]

    @cached_property
    def columns(self) -> Ints:
        """The attributes among the reasons."""
        return np.array(
            [COLUMN[reason.key] for reason in self.reasons if reason.kind == "attribute"], np.intp
        )

    @property
    def attributes(self) -> list[Wording]:
        return [WORDINGS[column] for column in self.columns]

    @cached_property
    def description(self) -> Signatures:
        sincere = [witness for witness in self.witnesses if not is_guessing(witness)]
        return memory.combined(sincere or self.witnesses).describe(self._correlation)

    def ratings(self, subject_ids: Sequence[int]) -> Signatures:
        return self._bayes.ratings.of(subject_ids)

    @property
    def agreement_of_witnesses(self) -> list[Pair]:
        return [Pair(*labels, found.verdict) for labels, found in self._agreements]

    @property
    def disputes(self) -> list[Dispute]:
        return [
            Dispute(WORDINGS[column], *(labels if gap > 0 else labels[::-1]))
            for labels, found in self._agreements
            for column, gap in found.gaps.items()
        ]

    @property
    def guessers(self) -> list[str]:
        """The witnesses whom the ranking left out."""
        if self._ranker.parameters["algorithm"] == 1:
            return []
        return [
            label for label, witness in zip(self.labels, self.witnesses, strict=False) if is_guessing(witness)
        ]

    @cached_property
    def reversals(self) -> list[tuple[str, Wording]]:
        """Where a witness's answers make sense only with more and less swapped, and `bayes` read them so."""
        if self._ranker.method == Method.PAPER:
            return []
        return [
            (label, WORDINGS[column])
            for label, witness in zip(self.labels, self.witnesses, strict=False)
            for column in np.flatnonzero(witness.swapped > 0.5)
            if not is_guessing(witness)
        ]

    @cached_property
    def _evidence(self) -> Evidence:
        try:
            return self._bayes.evidence_with_records(self._probe)
        except TooLittleInformationError:
            # The reference faces that the ranking rested on have since been erased.
            return Together([])

    @property
    def _correlation(self) -> Floats:
        return self._bayes.weigher.population.correlation

    @cached_property
    def _agreements(self) -> list[tuple[tuple[str, str], agreement.Agreement]]:
        pairs = zip(combinations(self.labels, 2), combinations(self.witnesses, 2), strict=True)
        return [(labels, agreement.between(*both, self._correlation)) for labels, both in pairs]


def _name(reason: Reason) -> str:
    if reason.kind == "field":
        return _("Recorded %(field)s") % {"field": reason.key}
    if reason.kind == "attribute":
        return str(WORDING[reason.key].name)
    if reason.kind == "look":
        return _("Overall appearance")
    return _("The faces picked") if reason.kind == "likeness" else reason.key
