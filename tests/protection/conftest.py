"""Cases here are set up as in tests/casework."""

from tests.casework.conftest import casework_gallery, rated_gallery  # noqa: F401
