from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from aggregation.models import Video
from oversight.protection import footage
from oversight.protection.models import Erasure
from oversight.protection.people import PEOPLE, Person, galleries_open_to
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role, User


def officer(request: AnyRequest) -> User:
    return staff(request, Role.DATA_PROTECTION)


def get_person(request: AnyRequest, kind: str, person_id: int) -> Person:
    galleries = galleries_open_to(officer(request))
    if kind not in PEOPLE:
        raise Http404
    return PEOPLE[kind](get_object_or_404(PEOPLE[kind].among(galleries), pk=person_id))


def footage_to_confirm(request: AnyRequest) -> QuerySet[Video]:
    """It names cases, so standing in for the officer is not enough."""
    waiting = footage.to_confirm()
    return waiting if officer(request).role == Role.DATA_PROTECTION else waiting.none()


def receipts(request: AnyRequest) -> QuerySet[Erasure]:
    officer(request)
    return Erasure.objects.select_related("requested_by")
