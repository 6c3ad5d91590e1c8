import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from oversight.protection import scrubbing


def scrub(path):
    return subprocess.run(
        [sys.executable, "-I", scrubbing.__file__, path, "0"], capture_output=True
    ).returncode


def churned(path, page_size, rng):
    """A database whose pages have been split and merged, and the marks of the rows deleted from it."""
    database = sqlite3.connect(path)
    database.executescript(f"""
        PRAGMA page_size={page_size}; PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON;
        PRAGMA synchronous=OFF;
        CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT UNIQUE, features BLOB)
    """)
    names, deleted = [], []
    for _round in range(6):
        with database:
            for _row in range(1000):
                names.append(name := rng.randbytes(8).hex())
                features = name.encode() * rng.choice([1, 3, 10, 30, 400])
                database.execute("INSERT INTO people VALUES (?, ?, ?)", (rng.getrandbits(50), name, features))
            rng.shuffle(names)
            deleted += [names.pop() for _row in range(400)]
            database.executemany("DELETE FROM people WHERE name = ?", zip(deleted[-400:]))
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return database, {name.encode() for name in deleted}


def left_in(path, marks):
    data = b"".join(each.read_bytes() for each in path.parent.glob("*") if not each.name.endswith("-shm"))
    runs = set(re.findall(rb"[0-9a-f]{16,}", data))
    return marks & {run[at : at + 16] for run in runs for at in range(min(len(run) - 15, 48))}


@pytest.mark.parametrize("page_size", [1024, 4096, 65536])
def test_no_deleted_row_is_left_and_no_other_changes(tmp_path, page_size):
    path = tmp_path / "database"
    database, deleted = churned(path, page_size, random.Random(page_size))
    with closing(database):
        assert left_in(path, deleted), "secure_delete alone leaves some"
        with database:
            database.execute("INSERT INTO people VALUES (1, 'still in the log', '')")
        rows = database.execute("SELECT * FROM people").fetchall()
        assert scrub(path) == 0
        assert database.execute("SELECT * FROM people").fetchall() == rows
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with database:
            database.execute("UPDATE people SET features = zeroblob(length(features))")
        assert not left_in(path, deleted), "nor does a connection write its cached pages back"


def test_it_gives_way_to_a_writer_and_leaves_a_damaged_file_alone(tmp_path):
    path = tmp_path / "database"
    database, _deleted = churned(path, 4096, random.Random(0))
    with closing(database):
        database.execute("BEGIN IMMEDIATE")
        assert scrub(path) == scrubbing.BUSY
    damaged = bytearray(path.read_bytes())
    damaged[4096] = 99
    path.write_bytes(damaged)
    assert scrub(path) == 1
    assert path.read_bytes() == damaged
