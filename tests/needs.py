"""Things a test may need from the machine. A missing one skips the test, except under CI."""

import os
import shutil
from pathlib import Path

import pytest

DATA = Path(os.environ.get("SEMFACE_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def data(relative=""):
    """A path in the public research data."""
    if not DATA.is_dir():
        lacking("the research data is not in ../shared/data (or SEMFACE_TEST_DATA)")
    return DATA / relative


def program(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} is not installed")
