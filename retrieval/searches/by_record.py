"""How a search uses its gallery's records: the filters, the soft evidence, and what it pins of both."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

import numpy as np
from django.utils import timezone

from records.gallery import fields
from records.gallery.columns import PinnedRecords, fitting, newest_version, require_fields
from records.gallery.filters import Where
from records.gallery.models import Gallery
from semface_core.search import bayes, memory
from semface_core.search.evidence import Evidence
from semface_core.search.record import RecordModel, Sighting
from semface_core.search.testimony import Testimony
from semface_core.types import Ints


def parameters(gallery: Gallery, where: Where) -> dict[str, Any]:
    """Nothing for a gallery without fields."""
    version = newest_version(gallery)
    require_fields(where, PinnedRecords(gallery, version))
    pinned = {"version": version, "today": timezone.localdate().isoformat(), "model": asdict(RecordModel())}
    return {"records": pinned, "where": where} if version else {}


def load(gallery: Gallery) -> None:
    """A large gallery's fields take seconds to read the first time, so do this before taking any lock."""
    PinnedRecords(gallery, newest_version(gallery)).column(fields.MARKS).mentioning(["scar"])


class ByRecord:
    def __init__(self, gallery: Gallery, pinned: dict[str, Any], witnesses: Sequence[Testimony]) -> None:
        self._records = PinnedRecords(gallery, pinned["records"]["version"])
        self._pinned, self._witnesses = pinned, witnesses
        sightings = (witness.seen_on for witness in witnesses if witness.seen_on)
        self._day = date.fromisoformat(min(sightings, default=pinned["records"]["today"]))

    def fitting(self, subject_ids: Ints) -> np.ndarray:
        return fitting(self._pinned["where"], self._records, subject_ids, self._day)

    def added_to(self, of_photos: Evidence, weigher: bayes.Weigher) -> Evidence:
        given = [(witness, weigher.memory(witness)) for witness in self._witnesses]
        witnesses, memories = zip(*(each for each in given if not bayes.is_guessing(each[1])), strict=True)
        model = RecordModel(**self._pinned["records"]["model"])
        sighting = Sighting(witnesses, memory.combined(memories), self._day, self._records, model)
        return sighting.with_records(of_photos, weigher.model)
