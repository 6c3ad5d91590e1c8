"""Fetch an interview and authorise the visitor, in one step."""

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role, User
from records.cases.access import outside_cases_or_assigned
from records.cases.models import Authorisation
from records.gallery.models import Gallery
from retrieval.interviews.keys import digest_of
from retrieval.interviews.models import Interview, InterviewQuerySet

INTERVIEWERS = (Role.RESEARCHER, Role.INVESTIGATOR)


class DeadLinkError(PermissionDenied):
    pass


def visible_interviews(user: User) -> InterviewQuerySet:
    """The participants of memory studies have no interviewer, and are left to their studies."""
    return Interview.objects.filter(
        outside_cases_or_assigned(user),
        gallery__in=Gallery.objects.visible_to(user),
        interviewer__isnull=False,
    ).select_related("gallery", "case", "witness", "interviewer")


def get_interview(request: AnyRequest, interview_id: int) -> Interview:
    return get_object_or_404(visible_interviews(staff(request, *INTERVIEWERS)), pk=interview_id)


def interview_behind(key: str) -> Interview:
    """The key in the link is all that a witness has. It opens this interview and nothing else."""
    authority = Authorisation.objects.in_force().filter(case=OuterRef("case"), gallery=OuterRef("gallery"))
    live = Interview.objects.filter(
        Q(case=None) | Exists(authority),
        case__closed_at=None,
        witness__is_restricted=False,
        link_digest=digest_of(key),
        link_expires_at__gt=timezone.now(),
    )
    if (interview := live.select_related("gallery").first()) is None:
        raise DeadLinkError(_("This link no longer works. Ask your interviewer for a new one."))
    return interview
