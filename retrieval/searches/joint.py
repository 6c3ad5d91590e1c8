"""Ranking by a witness and a clip together, from a stored search by each."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from foundation.locks import despite_erasures
from labelling.training.models import Method
from records.accounts.models import User
from records.cases.access import CaseError
from records.cases.blindness import require_ranking_visible
from records.cases.models import Case
from retrieval.searches import by_record, probes
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from retrieval.searches.searches import Origin, search_by_testimony


def witness_searches(case: Case) -> QuerySet[Search]:
    ranked = case.searches.filter(kind=Search.Kind.WITNESS, outcome=Search.Outcome.RANKED)
    return ranked.exclude(probe__has_key="clip").exclude(interviews__witness__is_restricted=True)


def clip_searches(case: Case) -> QuerySet[Search]:
    """A look-up by the first release pinned too little to be weighed, and must be made again."""
    recognised = Q(kind=Search.Kind.IDENTITY, parameters__has_key="strong")
    rated = Q(kind=Search.Kind.SIGNATURE, method=Method.BAYES)
    return case.searches.filter(recognised | rated, outcome=Search.Outcome.RANKED)


@despite_erasures
def rank_together(*, witness_search: Search, clip_search: Search, reason: str = "", by: User) -> Search:
    case, gallery = witness_search.case, witness_search.gallery
    if case is None or clip_search.gallery != gallery:
        raise CaseError(_("Choose two searches of the same gallery in one case."))
    require_ranking_visible(case, by)
    # Loading a large snapshot is slow the first time, and must not hold up other writers.
    Ranker.current(gallery)
    by_record.load(gallery)
    with transaction.atomic():
        if not witness_searches(case).filter(pk=witness_search.pk).exists():
            raise CaseError(_("%(search)s is not a ranking by witnesses alone.") % {"search": witness_search})
        if not clip_searches(case).filter(pk=clip_search.pk).exists():
            raise CaseError(
                _("%(search)s is not a ranking by a clip that can be added.") % {"search": clip_search}
            )
        label = _("%(witness)s with %(clip)s")
        origin = Origin(
            gallery,
            by,
            source_key=f"together:{witness_search.pk},{clip_search.pk}",
            source_label=(label % {"witness": witness_search.source_label, "clip": clip_search.source_label})[
                :200
            ],
            case=case,
            reason=reason,
            where=witness_search.parameters.get("where"),
        )
        search = search_by_testimony(origin, probes.witnesses(witness_search.probe), clip=clip_search)
        search.interviews.set(witness_search.interviews.all())
    return search
