"""Moving between pages."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    """The page that `?page=` asks for; render its links with ui/pager.html."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def back(request: HttpRequest) -> HttpResponseRedirect:
    """To the page that a button was pressed on."""
    referrer = request.headers.get("Referer", "")
    return HttpResponseRedirect(
        referrer if url_has_allowed_host_and_scheme(referrer, request.get_host()) else "/"
    )
