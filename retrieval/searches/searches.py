"""Making searches. Each is stored whatever its outcome, so that the record shows the fruitless ones too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from foundation.locks import despite_erasures
from labelling.training.models import Method
from records.accounts import audit
from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError, require_authority
from records.cases.models import Case
from records.gallery.filters import Where
from records.gallery.models import Gallery, Subject
from records.gallery.vectors import batches
from retrieval.searches import probes
from retrieval.searches.identity import NEAREST_NEEDS_A_REASON, Matches
from retrieval.searches.models import Candidate, Search
from retrieval.searches.probes import StoredProbe
from retrieval.searches.ranker import Ranked, Ranker
from semface_core.errors import RefusedInputError
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.testimony import Comparison, Testimony
from semface_core.types import Signatures

FEWEST_CANDIDATES, MOST_CANDIDATES = 100, 1000
"""Between them, a search stores as many as it takes to hold the person 9 times in 10."""


@dataclass(frozen=True)
class Origin:
    """Who searches, for what, and on what authority."""

    gallery: Gallery
    by: User | None
    source_key: str
    """Within a case, another search of the gallery with this key is a repeat, and needs a reason."""
    source_label: str
    source_url: str = ""
    case: Case | None = None
    reason: str = ""
    where: Where | None = None


def search_by_testimony(
    origin: Origin, witnesses: Sequence[Testimony], method: str = Method.BAYES, *, clip: Search | None = None
) -> Search:
    """By one witness, or several who saw the same face, and perhaps a search from a video of it."""
    if not witnesses:
        raise RefusedInputError(_("Choose at least one witness."))
    probe = probes.of_witnesses(witnesses) | ({"clip": clip.pk} if clip else {})
    return _search(origin, Search.Kind.WITNESS, probe, method)


def search_by_signature(origin: Origin, signature: Signatures) -> Search:
    """The automatic probe under `bayes`: one row, rated by the gallery's published run."""
    return _search(origin, Search.Kind.SIGNATURE, probes.of_signature(signature), Method.BAYES)


def search_by_predicted_labels(origin: Origin, labels: Sequence[Comparison]) -> Search:
    """The automatic probe under `paper`: labels predicted between a face and the references."""
    probe = probes.of_witnesses([Testimony(origin.source_label, comparisons=labels)])
    return _search(origin, Search.Kind.SIGNATURE, probe, Method.PAPER)


def store_identity_search(origin: Origin, matches: Matches, *, nearest: bool = False, **notes: Any) -> Search:
    """Those who are close, who may be nobody. Listing the nearest, close or not, needs a reason."""
    if nearest and not origin.reason.strip():
        raise RefusedInputError(NEAREST_NEEDS_A_REASON)
    listed = np.array(matches.nearest if nearest else matches.close).reshape(-1, 2)
    return _store(
        origin,
        Ranked(listed[:, 0].astype(np.int64), listed[:, 1], matches.gallery_size),
        kind=Search.Kind.IDENTITY,
        probe=matches.probe,
        parameters=matches.parameters | notes | {"nearest": nearest},
        outcome=Search.Outcome.RANKED if len(listed) else Search.Outcome.NO_ONE_CLOSE,
    )


@despite_erasures
def _search(origin: Origin, kind: Search.Kind, probe: StoredProbe, method: str) -> Search:
    require_authority(origin.gallery, origin.case, origin.by)
    ranker = Ranker.current(origin.gallery, method, origin.where)
    outcome, refusal, left_out = Search.Outcome.RANKED, "", list[int]()
    try:
        ranked, left_out = rank_those_in_use(ranker, probe, MOST_CANDIDATES)
        ranked = ranked.first(max(FEWEST_CANDIDATES, ranked.outlook.list_length if ranked.outlook else 0))
    except TooLittleInformationError as error:
        outcome, refusal = Search.Outcome.TOO_LITTLE, str(error)
        ranked = Ranked(np.empty(0, np.int64), np.empty(0), len(ranker.index))
    return _store(
        origin,
        ranked,
        kind=kind,
        probe=probe,
        snapshot=ranker.snapshot,
        method=ranker.method.value,
        parameters=ranker.parameters | {"left_out": left_out},
        outcome=outcome,
        refusal=refusal,
    )


def rank_those_in_use(
    ranker: Ranker, probe: StoredProbe, top: int, *, outlook: bool = True
) -> tuple[Ranked, list[int]]:
    """The ranking, and whom it left out: the snapshot may not yet show a restriction, merge or erasure."""
    left_out: list[int] = []
    while True:
        ranked = ranker.rank(probe, top, without=left_out, outlook=outlook)
        gone = set(subject_ids := ranked.subject_ids.tolist())
        for batch in batches(subject_ids):
            gone.difference_update(Subject.objects.filter(pk__in=batch).in_use().values_list("pk", flat=True))
        if not gone:
            return ranked, left_out
        left_out += sorted(gone)


def require_research(gallery: Gallery) -> Gallery:
    """Answers that come from no sealed interview may rank only a research gallery."""
    if gallery.is_casework:
        raise CaseError(
            _("%(gallery)s is a casework gallery. It is searched only from a case's interviews and videos.")
            % {"gallery": gallery}
        )
    return gallery


@transaction.atomic
def _store(origin: Origin, ranked: Ranked, **fields: Any) -> Search:
    if origin.case:
        # Two searches at once must not both pass as the first.
        cases.lock(origin.case)
    authorisation = require_authority(origin.gallery, origin.case, origin.by)
    if not origin.reason.strip() and is_repeat(origin):
        raise CaseError(_("This search has been made before in this case. Give the reason for repeating it."))
    search = Search.objects.create(
        gallery=origin.gallery,
        case=origin.case,
        authorisation=authorisation,
        created_by=origin.by,
        reason=origin.reason.strip(),
        source_key=origin.source_key,
        source_label=origin.source_label,
        source_url=origin.source_url,
        gallery_size=ranked.gallery_size,
        candidate_count=len(ranked.scores),
        chance=ranked.outlook.chance if ranked.outlook else None,
        list_length=ranked.outlook.list_length if ranked.outlook else None,
        **fields,
    )
    places = enumerate(zip(ranked.subject_ids.tolist(), ranked.scores.tolist(), strict=True), start=1)
    Candidate.objects.bulk_create(
        Candidate(search_id=search.pk, rank=rank, subject_id=subject, score=score)
        for rank, (subject, score) in places
    )
    audit.record(
        origin.by, "search.made", search, case_id=search.case_id, kind=search.kind, outcome=search.outcome
    )
    return search


def is_repeat(origin: Origin) -> bool:
    earlier = Search.objects.filter(gallery=origin.gallery, case=origin.case, source_key=origin.source_key)
    return origin.case is not None and earlier.exists()
