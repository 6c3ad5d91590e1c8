"""The faces that evidence is weighed against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semface_core.types import Floats, Ints, Signatures


@dataclass(frozen=True)
class Faces:
    """A row per face."""

    ids: Ints
    """Ascending, wherever `of` is used."""
    mean: Floats
    sd: Floats
    """The signature: a column per attribute, and NaN where nothing is known."""
    look: Floats | None = None
    """Centred look vectors. A face without one has zeros, which neither help nor harm it."""

    @classmethod
    def numbered(cls, signatures: Signatures) -> "Faces":
        """Each face's id is its row."""
        return cls(np.arange(len(signatures)), signatures.mean, signatures.sd, signatures.look)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def signatures(self) -> Signatures:
        return Signatures(self.mean, self.sd)

    def select(self, rows: NDArray[Any] | slice) -> "Faces":
        look = None if self.look is None else self.look[rows]
        return Faces(self.ids[rows], self.mean[rows], self.sd[rows], look)

    def filled(self) -> "Faces":
        """An unknown rating becomes the population's, which neither helps nor harms the face.

        Each attribute is laid out in one run of memory, which is how evidence reads them.
        """
        mean, sd = (np.array(table, np.float32, order="F") for table in (self.mean, self.sd))
        unknown = np.isnan(mean) | np.isnan(sd)
        mean[unknown], sd[unknown] = 0, 1
        return Faces(self.ids, mean, sd, self.look)

    def contains(self, ids: Sequence[int] | Ints) -> NDArray[np.bool_]:
        wanted = np.asarray(ids, np.int64)
        return np.searchsorted(self.ids, wanted, "right") > np.searchsorted(self.ids, wanted)

    def of(self, ids: Sequence[int] | Ints) -> "Faces":
        """In the order given. Nothing is known of a face that is not here, such as an erased one."""
        wanted = np.asarray(ids, np.int64)
        present = self.contains(wanted)
        rows = np.searchsorted(self.ids, wanted[present])

        def gathered(table: Floats, unknown: float) -> Floats:
            found = np.full((len(wanted), table.shape[1]), unknown, np.float32)
            found[present] = table[rows]
            return found

        look = None if self.look is None else gathered(self.look, 0)
        return Faces(wanted, gathered(self.mean, np.nan), gathered(self.sd, np.nan), look)
