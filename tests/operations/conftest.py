import pytest


@pytest.fixture(autouse=True)
def _empty_storage(settings, tmp_path):
    """Other tests' rows are rolled back, but their files stay."""
    settings.MEDIA_ROOT = tmp_path / "files"
