"""What staff do with an interview: set it up, hand it over, or abandon it."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User
from records.cases import cases
from records.cases.access import require_authority
from records.cases.blindness import require_blind
from records.cases.models import Case
from records.gallery.models import Gallery
from records.gallery.references import REFERENCES_NEEDED, lacks_references, request_references
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.instructions import CURRENT_VERSION
from retrieval.interviews.keys import digest_of, new_key
from retrieval.interviews.models import Interview, Witness
from retrieval.interviews.references import References
from semface_core import attributes
from semface_core.search.interview import JUDGEABLE

LINK_LIFETIME = timedelta(hours=8)
# From the whole to the parts, then down the face, so that the witness's attention never has to jump back.
REGION_ORDER = ("face", "head", "forehead", "eyebrows", "eyes", "nose", "mouth", "chin")


def plan_interview(
    *,
    gallery: Gallery,
    form: str,
    by: User,
    case: Case | None = None,
    interviewer: User | None = None,
    witness: Witness | None = None,
    repeat_reason: str = "",
) -> Interview:
    """Leave out `witness` for someone who has not been interviewed before."""
    interviewer = interviewer or by
    require_authority(gallery, case, by)
    require_references(gallery)
    with transaction.atomic():
        if case:
            # Held until the interview exists, so that its interviewer cannot open a ranking in between.
            cases.lock(case)
            if not Case.objects.visible_to(interviewer).filter(pk=case.pk).exists():
                raise InterviewError(_("The interviewer must be assigned to the case."))
            require_blind(case, interviewer)
        if witness:
            require_repeatable(witness, case, repeat_reason)
        interview = _create(
            gallery,
            form,
            case=case,
            authorisation=require_authority(gallery, case, by),
            interviewer=interviewer,
            witness=witness or Witness.objects.create(),
            repeat_reason=repeat_reason.strip() if witness else "",
        )
        record(interview, "planned", by, form=form, is_repeat=witness is not None)
    return interview


def plan_mock_interview(*, gallery: Gallery, form: str, witness: Witness, by: User | None) -> Interview:
    """For someone who was shown the face on purpose. `by` is a member of staff who tries it themselves."""
    if gallery.is_casework:
        raise InterviewError(_("A mock witness cannot be interviewed for a casework gallery."))
    return _create(gallery, form, is_mock=True, witness=witness, interviewer=by)


def _create(gallery: Gallery, form: str, **details: object) -> Interview:
    keys = JUDGEABLE if form == Interview.Form.SHORT else gallery.attribute_keys
    asked = [attribute for attribute in attributes.ALL if attribute.key in keys]
    asked.sort(key=lambda attribute: REGION_ORDER.index(attribute.region))
    return Interview.objects.create(
        gallery=gallery,
        form=Interview.Form(form),
        attributes=[attribute.key for attribute in asked],
        instructions_version=CURRENT_VERSION,
        **details,
    )


def require_references(gallery: Gallery) -> None:
    """Call it outside a transaction: the job that it may queue must outlive the refusal."""
    if lacks_references(gallery):
        request_references(gallery)
    elif len(References(gallery).subject_ids) >= REFERENCES_NEEDED:
        return
    raise InterviewError(
        _("The reference faces of %(gallery)s are still being prepared. Try again in a minute.")
        % {"gallery": gallery}
    )


def require_repeatable(witness: Witness, case: Case | None, reason: str) -> None:
    earlier = witness.interviews.filter(case=case, is_mock=False)
    if not (witness.is_usable and earlier.exists()):
        raise InterviewError(_("That witness cannot be interviewed again here."))
    if earlier.unfinished().exists():
        raise InterviewError(_("That witness has an unfinished interview. Resume it, or abandon it first."))
    if case and not reason.strip():
        raise InterviewError(_("Give a reason for interviewing this witness again."))


@transaction.atomic
def hand_over(interview: Interview, *, by: User) -> str:
    """The key of a new link to the witness's screen. Any earlier link stops working."""
    lock(interview)
    require_unfinished(interview)
    require_authority(interview.gallery, interview.case, by)
    if interview.is_mock:
        raise InterviewError(_("A mock interview cannot be handed over."))
    if interview.case and interview.interviewer != by:
        raise InterviewError(_("Only the interviewer can hand this interview over."))
    key = new_key()
    set_link(interview, key)
    record(interview, "handed_over", by)
    return key


@transaction.atomic
def abandon(interview: Interview, *, reason: str, by: User) -> None:
    """What the witness has said stays on record, and is never ranked."""
    lock(interview)
    require_unfinished(interview)
    if not reason.strip():
        raise InterviewError(_("Give a reason for abandoning the interview."))
    interview.state, interview.ended_at = Interview.State.ABANDONED, timezone.now()
    interview.abandon_reason = reason.strip()
    interview.save()
    record(interview, "abandoned", by)


def set_link(interview: Interview, key: str) -> None:
    interview.link_digest, interview.link_expires_at = digest_of(key), timezone.now() + LINK_LIFETIME
    interview.save()


def lock(interview: Interview) -> None:
    """Bring it up to date, and hold off other writers, so that no answer can land after the seal."""
    interview.refresh_from_db(from_queryset=Interview.objects.select_for_update(no_key=True))


def require_unfinished(interview: Interview) -> None:
    if not interview.is_unfinished:
        raise InterviewError(_("This interview has ended, and can no longer be changed."))


def record(interview: Interview, event: str, by: User | None = None, **details: object) -> None:
    audit.record(by, f"interview.{event}", interview, case_id=interview.case_id, **details)
