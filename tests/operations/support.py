import pytest
from django.conf import settings

on_sqlite_only = pytest.mark.skipif(
    "sqlite" not in settings.DATABASES["default"]["ENGINE"],
    reason="the kind of database plays no part, and each backup of PostgreSQL first builds a schema",
)
