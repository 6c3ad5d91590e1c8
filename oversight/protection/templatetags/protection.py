"""What other apps' pages say of erasures, past and coming."""

from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone

from oversight.protection import footage, subjects
from oversight.protection.gaps import Gap, gaps_in
from records.accounts.models import Role, User
from records.cases.models import Case
from records.gallery.models import Gallery

register = template.Library()

NOTICE = timedelta(days=30)


@register.simple_tag
def erased_work(case: Case) -> list[Gap]:
    """Searches, and candidates whom someone had reviewed."""
    return [gap for gap in gaps_in(case) if gap.reviews or gap.rank is None]


@register.inclusion_tag("protection/notices.html")
def coming_erasures(user: User) -> dict[str, Any]:
    today, expiring = timezone.localdate(), []
    for gallery in Gallery.objects.visible_to(user).filter(expires_on__lte=today + NOTICE):
        if people := gallery.subjects.filter(merged_into=None).count():
            kept = len(subjects.people_kept(gallery))
            expiring.append({"gallery": gallery, "erased": people - kept, "kept": kept})
    is_officer = user.acts_as(Role.DATA_PROTECTION)
    return {
        "today": today,
        "expiring": expiring,
        "is_officer": is_officer,
        "footage_due": is_officer and footage.to_confirm().count(),
    }
