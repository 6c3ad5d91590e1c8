"""Running SemFace's commands, and printing a table of results."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence

from tests.installation import MANAGE


def semface(*arguments: object, stdout: int = subprocess.PIPE, **settings: str) -> str:
    """The command's standard output. It runs in a process of its own, as a user's would."""
    command = [sys.executable, MANAGE, *map(str, arguments)]
    done = subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=os.environ | settings
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])
    print(*lines, "", sep="\n", flush=True)
