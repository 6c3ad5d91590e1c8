"""A written statement, entered by staff with no witness present. It is kept as a sealed interview."""

from datetime import date

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts.models import User
from records.cases import cases
from records.cases.access import require_authority
from records.cases.blindness import must_stay_blind
from records.cases.models import Case
from records.gallery.models import Gallery
from retrieval.interviews import planning, ranking
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Description, Interview, Witness
from retrieval.searches import by_record
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from semface_core.words.reading import read


def search_with_statement(
    *,
    gallery: Gallery,
    words: str,
    source: str,
    given_on: date,
    by: User,
    seen_on: date | None = None,
    case: Case | None = None,
    witness: Witness | None = None,
    repeat_reason: str = "",
) -> tuple[Interview, Search | None]:
    """There is no search yet if the user still has a witness to interview in the case."""
    require_authority(gallery, case, by)
    read(words)
    if seen_on and seen_on > given_on:
        raise InterviewError(_("The statement cannot have been given before the person was seen."))
    # Refuses a gallery that has no ratings, and loads them before any lock is held.
    Ranker.current(gallery)
    by_record.load(gallery)
    with transaction.atomic():
        if case:
            cases.lock(case)
            # Under a second pseudonym, one witness's words would count twice.
            same = case.interviews.filter(gallery=gallery, description__words=words).first()
            if same:
                raise InterviewError(_("These words are already on record, as %(name)s.") % {"name": same})
        if witness:
            planning.require_repeatable(witness, case, repeat_reason)
        statement = Interview.objects.create(
            gallery=gallery,
            case=case,
            authorisation=require_authority(gallery, case, by),
            witness=witness or Witness.objects.create(),
            repeat_reason=repeat_reason.strip() if witness else "",
            interviewer=by,
            form=Interview.Form.STATEMENT,
            attributes=[],
            instructions_version=0,
            state=Interview.State.SEALED,
            ended_at=timezone.now(),
        )
        Description.objects.create(
            interview=statement, words=words, source=source, given_on=given_on, seen_on=seen_on
        )
        planning.record(statement, "statement_entered", by, is_repeat=witness is not None)
    is_blind = case is not None and must_stay_blind(case, by)
    return statement, None if is_blind else ranking.rank([statement], by=by)
