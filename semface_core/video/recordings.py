"""What videos and stills have in common. Imports no model library."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from semface_core.video.frames import Frame


class Recording(ABC):
    """Opening one refuses what cannot be read or is over the limits. `frames` then reads it once."""

    width: int
    height: int
    shape = "stored"
    """The one of `shapes.SHAPES` that it is shown in."""
    duration: float | None = None
    """As the file declares it, which may be wrong."""
    stills = 0
    """How many it holds, each lasting a second. A video has none."""
    clock: float | None = None
    """What the recorder's clock read at the start, as seconds since 1970, where the file says."""

    def __init__(self) -> None:
        self.read_until = 0.0
        self.damage = ""
        """After reading: sentences on what could not be read, or nothing."""
        self.breaks: list[tuple[float, float | None]] = []
        """After reading: each time at which the clock jumps, and the seconds left out if they are known."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def frames(self) -> Iterator["Frame"]:
        """Every readable frame, with times that never go back."""

    @abstractmethod
    def close(self) -> None: ...
