from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, F, Max, Prefetch, prefetch_related_objects
from django.forms import Form
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from rest_framework.serializers import Serializer

from aggregation import lookups, people, placings, videos
from aggregation.access import face_response, get_lookup, get_person, get_video, people_in, videos_of
from aggregation.charts import signature_chart
from aggregation.forms import ClockForm, DescriptionForm, LookupForm, PictureForm, VideoForm
from aggregation.models import Face, Video
from aggregation.serializers import ChosenFramesSerializer, MergePeopleSerializer
from aggregation.streaming import ranged_response
from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from semface_core.errors import RefusedInputError, SemFaceError

SUGGESTED = 3


def _best_faces(path: str, count: int) -> Prefetch:
    faces = Face.objects.defer("measured").order_by(
        "is_dropped", F("weight").desc(nulls_last=True), "-quality"
    )
    return Prefetch(path, faces[:count], to_attr="best")


def _ticked(serializer: type[Serializer], name: str, request: HttpRequest) -> list[Any]:
    given = serializer(data={name: request.POST.getlist(name)})
    if not given.is_valid():
        raise RefusedInputError(_("That choice could not be read. Reload the page."))
    return list(given.validated_data[name])


def video_list(request: HttpRequest) -> HttpResponse:
    own = videos_of(request).select_related("case", "job").annotate(headcount=Count("people")).order_by("-pk")
    form = VideoForm(staff(request), posted(request), request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with refusals_shown_on(form, "file"):
            files = form.cleaned_data.pop("file")
            return redirect(videos.add_video(*files, **form.cleaned_data, by=staff(request)))
    return render(request, "aggregation/list.html", {"form": form, "page": page_of(request, own, 20)})


def video_detail(request: HttpRequest, video_id: int) -> HttpResponse:
    video, user = get_video(request, video_id), staff(request)
    form = DescriptionForm(video, user, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(lookups.rank_people(video, **form.cleaned_data, by=user))
    if video.analysed_at:
        videos.record_view(video, user)
    likely = people.likely_merges(video)
    prefetch_related_objects([each for pair in likely[:SUGGESTED] for each in pair], _best_faces("faces", 2))
    context = {
        "likely": likely[:SUGGESTED],
        "more_likely": len(likely[SUGGESTED:]),
        "video": video,
        "form": form,
        "picture_form": PictureForm(initial={"shape": video.shape, "deinterlace": video.deinterlace}),
        "clock_form": ClockForm(initial={"started_at": video.started_at}),
        "page": page_of(request, people_in(video).prefetch_related(_best_faces("faces", 4)), 50),
        "lookups": video.lookups.filter(person=None).select_related("interview", "gallery", "job"),
    }
    return render(request, "aggregation/video.html", context)


def person_detail(request: HttpRequest, video_id: int, number: int) -> HttpResponse:
    video, user = get_video(request, video_id), staff(request)
    person = people_in(video).filter(number=number).first()
    if person is None:
        return _what_became_of(request, video, number)
    form = LookupForm(person.video, user, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(lookups.look_up(person, **form.cleaned_data, by=user))
    videos.record_view(person.video, user, person=number)
    context = {
        "video": person.video,
        "person": person,
        "form": form,
        "page": page_of(request, person.faces.defer("measured"), 96),
        "lookups": person.lookups.select_related("gallery", "job"),
        **person.faces.aggregate(heaviest=Max("weight")),
    }
    return render(request, "aggregation/person.html", context)


def _what_became_of(request: HttpRequest, video: Video, number: int) -> HttpResponse:
    """Searches never change, so they link to a person by the number that they had then."""
    if not 1 <= number <= video.numbers_used:
        raise Http404
    merged = people_in(video).filter(lookups__search__source_url=request.path).first()
    if merged:
        text = _("Person %(number)s has since been merged into %(person)s.")
    else:
        text = _("Person %(number)s has since been merged with another or deleted.")
    messages.info(request, text % {"number": number, "person": merged})
    return redirect(merged or video)


def lookup_detail(request: HttpRequest, video_id: int, lookup_id: int) -> HttpResponse:
    lookup = get_lookup(request, video_id, lookup_id)
    if lookup.search and lookup.kind == lookup.Kind.IDENTITY:
        return redirect(lookup.search)
    ranked = lookup.placings.select_related("person").prefetch_related(_best_faces("person__faces", 1))
    context = {
        "video": lookup.video,
        "lookup": lookup,
        "chart": signature_chart(lookup),
        "page": page_of(request, ranked),
        "can_be_replayed": placings.can_be_replayed(lookup),
    }
    return render(request, "aggregation/lookup.html", context)


@require_POST
def replay_lookup(request: HttpRequest, video_id: int, lookup_id: int) -> HttpResponse:
    lookup = get_lookup(request, video_id, lookup_id, "video.lookup_replayed")
    result = placings.replay(lookup)
    if result.same:
        messages.success(request, _("Computed again, the result is the same."))
    else:
        messages.warning(request, _("The stored result could not be confirmed."))
    if result.gaps:
        messages.warning(request, " ".join(result.gaps))
    return redirect(lookup)


@require_POST
def merge_people(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request, video_id)
    try:
        numbers = _ticked(MergePeopleSerializer, "people", request)
        if request.POST.get("answer") == "apart":
            people.keep_apart(video, numbers, by=staff(request))
            return redirect(video)
        merged = people.merge(video, numbers, by=staff(request))
    except SemFaceError as error:
        messages.error(request, str(error))
        return redirect(video)
    messages.success(request, _("They are now %(person)s.") % {"person": merged})
    # Someone who answers a suggestion goes on to the next.
    return redirect(video if "answer" in request.POST else merged)


@require_POST
def edit_frames(request: HttpRequest, video_id: int, number: int) -> HttpResponse:
    person = get_person(request, video_id, number)
    edit = people.FRAME_EDITS.get(request.POST.get("action", ""))
    if edit is None:
        raise RefusedInputError(_("Choose whether to drop, restore or split off the frames."))
    try:
        person = edit(person, _ticked(ChosenFramesSerializer, "faces", request), by=staff(request))
    except SemFaceError as error:
        messages.error(request, str(error))
    return redirect(person)


@require_POST
def keep_person(request: HttpRequest, video_id: int, number: int) -> HttpResponse:
    person = get_person(request, video_id, number)
    return redirect(people.set_kept(person, "kept" in request.POST, by=staff(request)))


def _cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise RefusedInputError(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return form.cleaned_data


@require_POST
def correct_picture(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request, video_id)
    try:
        video = videos.correct_picture(video, **_cleaned(PictureForm(request.POST)), by=staff(request))
    except SemFaceError as error:
        messages.error(request, str(error))
    return redirect(video)


@require_POST
def set_clock(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request, video_id)
    try:
        videos.set_clock(video, **_cleaned(ClockForm(request.POST)), by=staff(request))
    except SemFaceError as error:
        messages.error(request, str(error))
    return redirect(video)


@require_POST
def delete_video(request: HttpRequest, video_id: int) -> HttpResponse:
    videos.withdraw_video(get_video(request, video_id), by=staff(request))
    messages.success(request, _("The video and its faces are deleted."))
    return redirect("aggregation:list")


def preview(request: HttpRequest, video_id: int) -> HttpResponseBase:
    video = get_video(request, video_id)
    if not video.preview:
        raise Http404
    return ranged_response(request, video.preview, "video/mp4")


def face_picture(request: HttpRequest, video_id: int, face_id: UUID) -> FileResponse:
    return face_response(request, video_id, face_id)
