"""Searching a gallery with sealed interviews."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from foundation.locks import despite_erasures
from labelling.training.models import Method
from records.accounts.models import User
from records.cases import cases
from records.cases.blindness import require_free_to_search
from records.gallery.filters import Where
from retrieval.interviews.answers import testimony
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview
from retrieval.interviews.planning import lock
from retrieval.searches import by_record
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from retrieval.searches.searches import Origin, search_by_testimony

MOST_COMPANIONS = 20


def companions(interview: Interview) -> QuerySet[Interview]:
    """The newest interviews that could be ranked together with this one."""
    others = Interview.objects.filter(
        gallery=interview.gallery_id,
        case=interview.case_id,
        state=Interview.State.SEALED,
        is_mock=False,
        witness__erased_at=None,
        witness__is_restricted=False,
    ).exclude(witness=interview.witness_id)
    newest = (
        [] if interview.is_mock else others.order_by("-pk").values_list("pk", flat=True)[:MOST_COMPANIONS]
    )
    return Interview.objects.filter(pk__in=newest).select_related("witness").order_by("pk")


@despite_erasures
def rank(
    interviews: Sequence[Interview],
    *,
    by: User,
    method: str = Method.BAYES,
    reason: str = "",
    where: Where | None = None,
) -> Search:
    interviews = sorted(interviews, key=lambda interview: interview.pk)
    first = interviews[0]
    if len({(each.gallery_id, each.case_id, each.is_mock) for each in interviews}) > 1:
        raise InterviewError(_("Only interviews of the same gallery and case can be ranked together."))
    if len({each.witness_id for each in interviews}) < len(interviews):
        raise InterviewError(_("Two of these are with the same witness, whose memory would count twice."))
    # Loading a large snapshot is slow the first time, and must not hold up other witnesses' answers.
    Ranker.current(first.gallery, method)
    by_record.load(first.gallery)
    with transaction.atomic():
        if first.case:
            require_free_to_search(cases.lock(first.case), by)
        for interview in interviews:
            # Erasure finds searches through their interviews, so it must not run between these steps.
            lock(interview)
        witnesses = [testimony(interview) for interview in interviews]
        origin = Origin(
            first.gallery,
            by,
            source_key="interviews:" + ",".join(str(interview.pk) for interview in interviews),
            source_label=str(first)
            if len(interviews) == 1
            else _("%(count)s witnesses") % {"count": len(interviews)},
            source_url=first.get_absolute_url(),
            case=first.case,
            reason=reason,
            where=where,
        )
        search = search_by_testimony(origin, witnesses, method)
        search.interviews.add(*interviews)
    return search
