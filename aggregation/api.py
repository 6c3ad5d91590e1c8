from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from aggregation import lookups, people, placings, videos
from aggregation.access import face_response, get_lookup, get_person, get_video, people_in, videos_of
from aggregation.models import Face, Lookup, Person, Video
from aggregation.serializers import (
    ChosenFramesSerializer,
    KeepPersonSerializer,
    LookupSerializer,
    MergePeopleSerializer,
    NewDescriptionRankingSerializer,
    NewLookupSerializer,
    VideoClockSerializer,
    VideoFaceSerializer,
    VideoPersonSerializer,
    VideoPictureSerializer,
    VideoSerializer,
    VideoUploadSerializer,
)
from foundation.ui.api import validated
from records.accounts.access import staff
from records.gallery.access import get_gallery
from retrieval.searches.serializers import ReplayResultSerializer


class Videos(generics.ListAPIView):
    """Your own videos and those of your cases."""

    serializer_class = VideoSerializer
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> QuerySet[Video]:
        return videos_of(self.request).select_related("job")

    @extend_schema(request=VideoUploadSerializer, responses={202: VideoSerializer})
    def post(self, request: Request) -> Response:
        """Upload a video or stills. Follow its job, then read its people."""
        videos_of(request)
        given = validated(VideoUploadSerializer, request)
        video = videos.add_video(*given.pop("file"), **given, by=staff(request))
        return Response(VideoSerializer(video).data, status.HTTP_202_ACCEPTED)


class VideoDetail(generics.RetrieveDestroyAPIView):
    """A video. Deleting it deletes every face found in it."""

    serializer_class = VideoSerializer

    def get_object(self) -> Video:
        return get_video(self.request, self.kwargs["video_id"])

    def perform_destroy(self, instance: Video) -> None:
        videos.withdraw_video(instance, by=staff(self.request))


class Picture(APIView):
    @extend_schema(request=VideoPictureSerializer, responses={202: VideoSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Correct the picture and analyse it again. A video that has been searched with is copied first."""
        video, given = get_video(request, video_id), validated(VideoPictureSerializer, request)
        corrected = videos.correct_picture(video, **given, by=staff(request))
        return Response(VideoSerializer(corrected).data, status.HTTP_202_ACCEPTED)


class Clock(APIView):
    @extend_schema(request=VideoClockSerializer, responses=VideoSerializer)
    def post(self, request: Request, video_id: int) -> Response:
        """Say when the first frame was recorded."""
        video, given = get_video(request, video_id), validated(VideoClockSerializer, request)
        return Response(VideoSerializer(videos.set_clock(video, **given, by=staff(request))).data)


class People(generics.ListAPIView):
    """The people in a video, in order of first appearance. Empty until it has been analysed."""

    serializer_class = VideoPersonSerializer

    def get_queryset(self) -> QuerySet[Person]:
        video = get_video(self.request, self.kwargs["video_id"])
        videos.record_view(video, staff(self.request))
        return people_in(video).select_related("job")


class PersonDetail(APIView):
    @extend_schema(responses=VideoPersonSerializer)
    def get(self, request: Request, video_id: int, number: int) -> Response:
        """One of a video's people."""
        return Response(VideoPersonSerializer(get_person(request, video_id, number)).data)

    @extend_schema(request=KeepPersonSerializer, responses=VideoPersonSerializer)
    def patch(self, request: Request, video_id: int, number: int) -> Response:
        """Keep the person when bystanders are purged, or not."""
        person = get_person(request, video_id, number)
        kept = validated(KeepPersonSerializer, request)["is_kept"]
        return Response(VideoPersonSerializer(people.set_kept(person, kept, by=staff(request))).data)


class Frames(generics.ListAPIView):
    """A person's frames, with their weights."""

    serializer_class = VideoFaceSerializer

    def get_queryset(self) -> QuerySet[Face]:
        person = get_person(self.request, self.kwargs["video_id"], self.kwargs["number"])
        videos.record_view(person.video, staff(self.request), person=person.number)
        return person.faces.defer("measured")


class FramePicture(APIView):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, video_id: int, face_id: Any) -> FileResponse:
        """The face in one frame."""
        return face_response(request, video_id, face_id)


class Merge(APIView):
    @extend_schema(request=MergePeopleSerializer, responses=VideoPersonSerializer)
    def post(self, request: Request, video_id: int) -> Response:
        """Merge people, given by number, into the one with the lowest."""
        video = get_video(request, video_id)
        merged = people.merge(video, validated(MergePeopleSerializer, request)["people"], by=staff(request))
        return Response(VideoPersonSerializer(merged).data)


class LikelyMerges(APIView):
    @extend_schema(responses=MergePeopleSerializer(many=True))
    def get(self, request: Request, video_id: int) -> Response:
        """Pairs of people who may be one person, the most alike first."""
        pairs = people.likely_merges(get_video(request, video_id))
        return Response([{"people": [person.number for person in pair]} for pair in pairs])

    @extend_schema(request=MergePeopleSerializer, responses={204: None})
    def post(self, request: Request, video_id: int) -> Response:
        """Say that these are different people, so that their merge is no longer suggested."""
        video = get_video(request, video_id)
        people.keep_apart(video, validated(MergePeopleSerializer, request)["people"], by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class EditFrames(APIView):
    edit = ""

    @extend_schema(request=ChosenFramesSerializer, responses=VideoPersonSerializer)
    def post(self, request: Request, video_id: int, number: int) -> Response:
        """Drop frames, restore them, or split them off. The answer is the person who now has them."""
        person = get_person(request, video_id, number)
        faces = validated(ChosenFramesSerializer, request)["faces"]
        return Response(
            VideoPersonSerializer(people.FRAME_EDITS[self.edit](person, faces, by=staff(request))).data
        )


class NewLookup(APIView):
    @extend_schema(request=NewLookupSerializer, responses={202: LookupSerializer})
    def post(self, request: Request, video_id: int, number: int) -> Response:
        """Look a person up in a gallery. When the job is done, the look-up names its search."""
        person, given = get_person(request, video_id, number), validated(NewLookupSerializer, request)
        gallery = get_gallery(request, given.pop("gallery"))
        kind = Lookup.Kind.SIGNATURE if given.pop("by_signature") else Lookup.Kind.IDENTITY
        lookup = lookups.look_up(person, gallery=gallery, kind=kind, **given, by=staff(request))
        return Response(LookupSerializer(lookup).data, status.HTTP_202_ACCEPTED)


class NewDescriptionRanking(APIView):
    @extend_schema(request=NewDescriptionRankingSerializer, responses={202: LookupSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Rank the video's people by a sealed interview. When the job is done, the look-up has standings."""
        video, given = get_video(request, video_id), validated(NewDescriptionRankingSerializer, request)
        interview = get_object_or_404(
            lookups.interviews_for(video, staff(request)), pk=given.pop("interview")
        )
        lookup = lookups.rank_people(video, interview=interview, **given, by=staff(request))
        return Response(LookupSerializer(lookup).data, status.HTTP_202_ACCEPTED)


class LookupDetail(generics.RetrieveAPIView):
    """A look-up. Its results are leads: someone always ranks first, and the person may be absent."""

    serializer_class = LookupSerializer

    def get_object(self) -> Lookup:
        return get_lookup(self.request, self.kwargs["video_id"], self.kwargs["lookup_id"])


class LookupReplay(APIView):
    @extend_schema(request=None, responses=ReplayResultSerializer)
    def post(self, request: Request, video_id: int, lookup_id: int) -> Response:
        """Compute a ranking of the video's people again from what it pinned."""
        lookup = get_lookup(request, video_id, lookup_id, "video.lookup_replayed")
        return Response(ReplayResultSerializer(placings.replay(lookup)).data)
