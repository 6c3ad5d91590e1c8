from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from foundation.ui.forms import posted, refusals_shown_on
from records.accounts.access import staff
from records.cases import blindness, confirmations
from records.cases.access import get_case
from records.cases.forms import AssignmentForm
from records.gallery.access import portrait_response
from records.gallery.models import Photo
from retrieval.reviews import reviews
from retrieval.reviews.access import get_candidate, view_reviewed, view_short_list
from retrieval.reviews.forms import JointSearchForm, LeadForm, ReviewForm
from retrieval.reviews.models import Review, Verdict
from retrieval.reviews.reviews import Seen
from retrieval.reviews.short_list import TOP, next_to_review
from retrieval.searches import joint
from retrieval.searches.models import Candidate

MOST_PICTURES = 12


def case_detail(request: HttpRequest, case_id: int) -> HttpResponse:
    case, user = get_case(request, case_id), staff(request)
    exposed = set(case.exposures.values_list("user", flat=True))
    is_blind = blindness.must_stay_blind(case, user)
    authorisations = case.authorisations.select_related("gallery", "recorded_by", "withdrawal")
    searches = case.searches.select_related("gallery", "created_by").defer("probe", "parameters")
    context = {
        "case": case,
        "assignments": case.assignments.select_related("user"),
        "exposed": exposed,
        "confirmations": confirmations.waiting_for(user).filter(case=case),
        "assignment_form": AssignmentForm(case),
        "authorisations": authorisations,
        "is_authorised": authorisations.in_force().exists(),
        "interviews": case.interviews.select_related("witness", "interviewer").order_by("pk"),
        "searches": searches.order_by("pk"),
        "is_blind": is_blind,
        "has_reviews": Review.objects.filter(candidate__search__case=case).exists(),
        # Merely opening a case must leave the user free to interview its witnesses.
        "candidates": view_reviewed(case, user) if user.pk in exposed and not is_blind else [],
    }
    return render(request, "reviews/case.html", context)


def short_list(request: HttpRequest, case_id: int) -> HttpResponse:
    case, user = get_case(request, case_id), staff(request)
    entries, form = view_short_list(case, user), JointSearchForm(case, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(joint.rank_together(**form.cleaned_data, by=user))
    context = {"case": case, "entries": entries, "form": form, "top": TOP}
    return render(request, "reviews/list.html", context)


def candidate_detail(request: HttpRequest, search_id: int, rank: int) -> HttpResponse:
    candidate, user = get_candidate(request, search_id, rank), staff(request)
    search, seen = candidate.search, Seen(candidate, user)
    is_lead = "evidence" in request.POST
    review_form = ReviewForm(None if is_lead else posted(request))
    lead_form = LeadForm(request.POST if is_lead else None)
    if review_form.is_valid():
        with refusals_shown_on(review_form):
            reviews.review(candidate, **review_form.cleaned_data, by=user)
            return _move_on(request, Seen(get_candidate(request, search_id, rank), user))
    if lead_form.is_valid():
        with refusals_shown_on(lead_form):
            reviews.record_lead(candidate, **lead_form.cleaned_data, by=user)
            return redirect(seen)
    interviews = search.interviews.filter(witness__is_restricted=False)
    lookup = getattr(search.clip_search or search, "video_lookup", None)
    context = {
        "case": search.case,
        "search": search,
        "candidate": seen,
        "photos": range(1, _photos_of(candidate).count() + 1),
        "video": lookup and lookup.video,
        "frames": lookup.faces.defer("measured").order_by("-quality")[:MOST_PICTURES] if lookup else [],
        "interviews": interviews.select_related("witness", "description", "confidence"),
        "may_browse": search.gallery.is_browsable_by(user),
        "previous": search.candidates.filter(rank__lt=rank).values_list("rank", flat=True).last(),
        "next": search.candidates.filter(rank__gt=rank).values_list("rank", flat=True).first(),
        "review_form": review_form,
        "lead_form": lead_form,
    }
    reviews.record(user, "candidate.viewed", candidate)
    return render(request, "reviews/candidate.html", context)


def _move_on(request: HttpRequest, reviewed: Seen) -> HttpResponse:
    """To the next candidate, unless this one may now become a lead."""
    case = reviewed.search.case
    assert case is not None
    if reviewed.outcome == Verdict.FOLLOW_UP:
        messages.success(request, _("Your review is recorded. You would both follow this person up."))
        return redirect(reviewed)
    following = next_to_review(case, reviewed.user, after=reviewed)
    recorded = _("Your review of %(candidate)s in %(search)s is recorded.")
    sequel = _("This is the next on the short list.") if following else _("No other waits for you.")
    messages.success(request, f"{recorded % {'candidate': reviewed, 'search': reviewed.search}} {sequel}")
    return redirect(following) if following else redirect("reviews:list", case.pk)


def _photos_of(candidate: Candidate) -> QuerySet[Photo]:
    person = candidate.subject.merged_into_id or candidate.subject_id
    photos = Photo.objects.filter(subject=person, subject__is_restricted=False)
    return photos.order_by("created_at")[:MOST_PICTURES]


def candidate_photo(request: HttpRequest, search_id: int, rank: int, number: int) -> FileResponse:
    """By rank and number, since a photo's id would undo the pseudonym."""
    photos = list(_photos_of(get_candidate(request, search_id, rank)))
    if not 1 <= number <= len(photos):
        raise Http404
    return portrait_response(photos[number - 1])
