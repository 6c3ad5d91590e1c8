from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from semface_core.errors import SemFaceError


class NoStoreMiddleware(MiddlewareMixin):
    """A device is handed from staff to a witness, so the Back button must not bring up a cached page."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Cache-Control", "no-store")
        return response


class RefusalMiddleware(MiddlewareMixin):
    """Shows a service's refusal as a page, where the view has no form to show it on."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, SemFaceError):
            return render(request, "400.html", {"exception": exception}, status=400)
        return None
