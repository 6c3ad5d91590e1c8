"""Settings, URLs, Celery and the `semface` command."""

import os

from semface_site.celery import app as celery_app

__all__ = ["celery_app"]

# NumPy and SciPy each bring an OpenBLAS, and their idle threads spin against each other's work. With one
# thread each, a retrain is over twice as fast. It is read when they are first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
