"""kombu's filesystem transport, made to outlive a kill or a full disk."""

from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual


class Channel(filesystem.Channel):
    # Fanout keeps its bindings in a file, and a half-written one stops every worker for good.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except ValueError as error:
            # A half-written message would stop the worker. It is gone now, and the sweep sends another.
            raise Empty from error


class Transport(filesystem.Transport):
    Channel = Channel
