"""Settings, URLs, Celery and the `semface` command."""

from semface_site.celery import app as celery_app

__all__ = ["celery_app"]
