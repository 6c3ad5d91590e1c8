import os
import warnings
from typing import Any

from celery import Celery
from celery.signals import worker_process_init

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "semface_site.settings")
# Celery's advice is to use an option that our commands lack, and its worry is pickle, which we refuse.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("semface", include=["foundation.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@worker_process_init.connect
def _watch_for_erasures(**_signal: Any) -> None:
    from oversight.protection import caches

    caches.watch()
