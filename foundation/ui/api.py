"""Conventions of the REST API."""

from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import exception_handler

from semface_core.errors import SemFaceError


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def validated(serializer: type[BaseSerializer], request: Request, *, partial: bool = False) -> dict[str, Any]:
    """The request's body, or the query of a GET. What does not fit is a 400 that names each field's cause."""
    data = request.query_params if request.method in SAFE_METHODS else request.data
    given = serializer(data=data, partial=partial, context={"request": request})
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    """A service's refusal is a 400 whose `detail` names the cause."""
    if isinstance(exception, SemFaceError):
        exception = ParseError(str(exception))
    return exception_handler(exception, context)
