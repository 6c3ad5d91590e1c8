import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "semface_site.settings")

app = Celery("semface", include=["records.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
