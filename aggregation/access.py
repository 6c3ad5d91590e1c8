"""Fetch a video or a person and authorise the user, in one step."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from aggregation.models import Face, Lookup, Person, Video, VideoQuerySet
from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.cases.blindness import require_ranking_visible

SEARCHERS = (Role.RESEARCHER, Role.INVESTIGATOR)


def videos_of(request: AnyRequest) -> VideoQuerySet:
    return Video.objects.visible_to(staff(request, *SEARCHERS))


def get_video(request: AnyRequest, video_id: int) -> Video:
    return get_object_or_404(videos_of(request).select_related("case", "job"), pk=video_id)


def people_in(video: Video) -> QuerySet[Person]:
    return video.people.exclude(number=None)


def get_person(request: AnyRequest, video_id: int, number: int) -> Person:
    return get_object_or_404(people_in(get_video(request, video_id)), number=number)


def get_lookup(
    request: AnyRequest, video_id: int, lookup_id: int, action: str = "video.lookup_viewed"
) -> Lookup:
    """A look-up that is about to be shown. A ranking of the video's people is gated like any other."""
    video, user = get_video(request, video_id), staff(request)
    lookup = get_object_or_404(video.lookups, pk=lookup_id)
    if lookup.finished_at:
        if lookup.kind == Lookup.Kind.DESCRIPTION:
            require_ranking_visible(video.case, user)
        audit.record(user, action, lookup, case_id=video.case_id)
    return lookup


def face_response(request: AnyRequest, video_id: int, face_id: UUID) -> FileResponse:
    faces = Face.objects.filter(person__in=people_in(get_video(request, video_id))).only("picture")
    picture = get_object_or_404(faces, pk=face_id).picture
    return FileResponse(picture.open(), content_type="image/jpeg", filename="face.jpg")
