from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from records.accounts.access import staff
from records.accounts.models import Role
from records.accounts.tokens import bearer_of, secret_in
from semface_site.operations.health import PARTS, is_healthy
from semface_site.operations.metrics import Collector


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """For a load balancer. Answers are safe with the database alone, so nothing else takes a server out."""
    return _report(["database"])


@login_not_required
@require_safe
def health_of_all(request: HttpRequest) -> HttpResponse:
    _require_monitor(request)
    return _report(PARTS)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    _require_monitor(request)
    return HttpResponse(generate_latest(Collector()), content_type=CONTENT_TYPE_LATEST)


def _require_monitor(request: HttpRequest) -> None:
    """Monitoring has a token of its own, because a user's would also open the galleries."""
    if not (settings.METRICS_TOKEN and constant_time_compare(secret_in(request), settings.METRICS_TOKEN)):
        request.user = bearer_of(request) or request.user
        staff(request, Role.ADMINISTRATOR)


def _report(parts: Iterable[str]) -> HttpResponse:
    states = {part: is_healthy(part) for part in parts}
    return JsonResponse(states, status=200 if all(states.values()) else 503)
