import json

import pytest
from django.conf import settings

on_sqlite_only = pytest.mark.skipif(
    "sqlite" not in settings.DATABASES["default"]["ENGINE"],
    reason="the kind of database plays no part, and each backup of PostgreSQL first builds a schema",
)


def files_in(backup):
    """Read as the administrator's guide says that they can be."""
    found = {}
    for pack, sizes in json.loads((backup / "contents.json").read_text())["packs"].items():
        with (backup / pack).open("rb") as file:
            found |= {name: file.read(size) for name, size in sizes.items()}
            assert not file.read()
    return found
