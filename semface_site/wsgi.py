from functools import cache
from typing import Any

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.dispatch import receiver
from django.urls import reverse

application = get_wsgi_application()
# Import every view before the server forks, so that no visitor waits for it.
reverse("accounts:sign_in")


@receiver(request_started)
def _on_request(**_signal: Any) -> None:
    _watch_for_erasures()


@cache
def _watch_for_erasures() -> None:
    """Only in a process that serves: the one that forks them must never open the database."""
    from oversight.protection import caches

    caches.watch()
