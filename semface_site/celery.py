import os
import warnings

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "semface_site.settings")
# Celery's advice is to use an option that our commands lack, and its worry is pickle, which we refuse.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("semface", include=["records.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
