from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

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

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Someone who pressed a button after their sign-in had lapsed is led here once they sign in again."""
        if response.status_code != 405 or request.method != "GET" or request.path.startswith("/api/"):
            return response
        cause = _("Nothing was changed. Go back to the page that has the button, and press it again.")
        page = render(request, "400.html", {"exception": cause}, status=405)
        page["Allow"] = response["Allow"]
        return page
