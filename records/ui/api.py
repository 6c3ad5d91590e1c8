"""Conventions of the REST API."""

from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.views import exception_handler

from semface_core.errors import SemFaceError


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    """A service's refusal is a 400 whose `detail` names the cause."""
    if isinstance(exception, SemFaceError):
        exception = ParseError(str(exception))
    return exception_handler(exception, context)
