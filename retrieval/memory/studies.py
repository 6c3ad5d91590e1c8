"""Setting up a memory study, and opening or closing it."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from records.accounts import audit
from records.accounts.models import User
from records.gallery.expiry import require_unexpired
from records.gallery.models import Gallery
from retrieval.interviews.planning import require_references
from retrieval.memory.models import MemoryStudy
from semface_core.errors import RefusedInputError

LONGEST_EXPOSURE = 300
LONGEST_DELAY = 30 * 24 * 60
MOST_TIMINGS = 6
"""As many curves as one chart can keep apart."""
MOST_PLACES = 10_000

CONSENT_TEXT = gettext_lazy(
    "This study is about how well people can describe a face from memory. You will see a face for a short "
    "time and, after a wait, describe it and compare it with other faces.\n\n"
    "We keep your answers under a random code, without your name. Please write nothing about yourself. "
    "Taking part is voluntary: you can stop at any time and delete your answers through your own link."
)


def create_study(
    gallery: Gallery,
    *,
    title: str,
    consent_text: str,
    interview_forms: Sequence[str],
    exposures_seconds: Sequence[int],
    delays_minutes: Sequence[int],
    absent_percent: int,
    places: int,
    shows_result: bool,
    by: User,
) -> MemoryStudy:
    require_research(gallery)
    exposures, delays = sorted(set(exposures_seconds)), sorted(set(delays_minutes))
    if not (interview_forms and exposures and delays):
        raise RefusedInputError(_("Give at least one interview, one viewing time and one delay."))
    if not 1 <= exposures[0] <= exposures[-1] <= LONGEST_EXPOSURE:
        raise RefusedInputError(
            _("A viewing time is from 1 to %(most)s seconds.") % {"most": LONGEST_EXPOSURE}
        )
    if not 0 <= delays[0] <= delays[-1] <= LONGEST_DELAY:
        raise RefusedInputError(_("A delay is from 0 to %(most)s minutes.") % {"most": LONGEST_DELAY})
    if len(exposures) * len(delays) > MOST_TIMINGS:
        raise RefusedInputError(
            _("Viewing times and delays make %(count)s combinations, and a study can have %(most)s.")
            % {"count": len(exposures) * len(delays), "most": MOST_TIMINGS}
        )
    require_references(gallery)
    with transaction.atomic():
        study = gallery.memory_studies.create(
            title=title,
            consent_text=consent_text,
            interview_forms=sorted(set(interview_forms)),
            exposures_seconds=exposures,
            delays_minutes=delays,
            absent_percent=absent_percent,
            places=places,
            shows_result=shows_result,
            created_by=by,
        )
        audit.record(by, "memory_study.created", study, places=places)
    return study


def require_research(gallery: Gallery) -> None:
    require_unexpired(gallery)
    if gallery.is_casework:
        raise RefusedInputError(_("The faces of a casework gallery are never shown to mock witnesses."))


@transaction.atomic
def set_open(study: MemoryStudy, is_open: bool, *, by: User) -> None:
    """Closing turns newcomers away. Those who have begun may finish."""
    study.is_open = is_open
    study.save(update_fields=["is_open"])
    audit.record(by, "memory_study.opened" if is_open else "memory_study.closed", study)
