"""Zeroing the unused space in a SQLite file's pages, without copying the database as VACUUM does.

With secure_delete on, SQLite zeroes each cell and page that it frees. But when it rebalances a b-tree, copies
of the cells that moved can stay in a page's "unallocated region" (https://sqlite.org/fileformat2.html, 1.6).
SQLite never reads that region, so writing zeros there changes nothing for it, even in a power cut.

This must run as a script, in a process of its own: closing a file drops all of a process's locks on it.
"""

import mmap
import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

BUSY = 75
"""The exit status when another connection is in the way."""
HEADER = struct.Struct(">BxxHH")
"""A page's type, its number of cells, and where their contents start."""
INTERIOR, LEAF = (2, 5), (10, 13)


def scrub(path: str, patience: float) -> bool:
    """False if a reader or writer kept it from finishing."""
    with ExitStack() as files, ExitStack() as connections:
        descriptor = os.open(path, os.O_RDWR)
        files.callback(os.close, descriptor)
        lock, other = (
            connections.enter_context(closing(sqlite3.connect(path, patience, isolation_level=None)))
            for _each in range(2)
        )
        lock.execute("BEGIN IMMEDIATE")
        if not _move_log_into_file(other, patience):
            return False
        [page_size], [version] = (
            lock.execute(f"PRAGMA {name}").fetchone() for name in ("page_size", "user_version")
        )
        roots = [page for (page,) in lock.execute("SELECT rootpage FROM sqlite_master WHERE rootpage > 0")]
        file = files.enter_context(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
        # Listed first, so that nothing is written to a file with a page that is not as expected.
        for start, length in list(_leftovers(file, page_size, roots)):
            os.pwrite(descriptor, bytes(length), start)
        os.fsync(descriptor)
        # Any commit makes other connections drop their cached pages, which they could write back.
        lock.execute(f"PRAGMA user_version={version}")
        lock.execute("COMMIT")
        return not lock.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _move_log_into_file(connection: sqlite3.Connection, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while True:
        is_busy, frames, moved = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if not is_busy and frames == moved:
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)


def _leftovers(file: mmap.mmap, page_size: int, pages: list[int]) -> Iterator[tuple[int, int]]:
    """The offset and length of each unallocated region that is not all zeros, in these b-trees."""
    zeros = bytes(page_size)
    while pages:
        children = []
        for page in sorted(pages):
            start = (page - 1) * page_size
            kind, cells, contents = HEADER.unpack_from(file, start)
            pointers = start + (8 if kind in LEAF else 12)
            first, end = pointers + 2 * cells, start + (contents or 65536)
            if not ((kind in LEAF or kind in INTERIOR) and first <= end <= start + page_size):
                raise ValueError(f"Page {page} of the database is damaged.")
            if not zeros.startswith(file[first:end]):
                yield first, end - first
            if kind in INTERIOR:
                # The last child's number is in the header, and each other's at the start of a cell.
                for at in (8, *struct.unpack_from(f">{cells}H", file, pointers)):
                    children.append(int.from_bytes(file[start + at : start + at + 4]))
        pages = children


if __name__ == "__main__":
    try:
        sys.exit(0 if scrub(sys.argv[1], float(sys.argv[2])) else BUSY)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        sys.exit(BUSY)
