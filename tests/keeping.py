"""Results that are slow to make, kept between test runs until the code that makes them changes."""

import hashlib
import pickle
from functools import cache, wraps
from pathlib import Path

import platformdirs
from filelock import FileLock

FOLDER = platformdirs.user_cache_path("semface-tests")
CORE = Path(__file__).resolve().parents[1] / "semface_core"


def keep(name, sources, make):
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    stored = FOLDER / f"{name}-{digest.hexdigest()[:16]}.pickle"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(stored.with_suffix(".lock")):
        if not stored.exists():
            stored.with_suffix(".new").write_bytes(pickle.dumps(make()))
            stored.with_suffix(".new").replace(stored)
        return pickle.loads(stored.read_bytes())


def kept(*packages):
    """For a function without arguments that depends only on its own file and these packages of the core."""

    def decorate(make):
        @cache
        @wraps(make)
        def load():
            sources = [path for name in packages for path in sorted((CORE / name).glob("*.*"))]
            return keep(make.__name__, [Path(make.__code__.co_filename), *sources], make)

        return load

    return decorate
