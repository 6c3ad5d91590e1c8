from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from aggregation.models import Video
from foundation.ui.api import validated
from oversight.protection import erasure, footage, holdings, people
from oversight.protection.access import footage_to_confirm, get_person, officer, receipts
from oversight.protection.export import export_response
from oversight.protection.models import Erasure, Kind
from oversight.protection.people import PEOPLE, Person
from records.accounts import audit
from records.gallery.models import NAME_LENGTH

BY_KIND = [OpenApiParameter("kind", str, "path", enum=list(PEOPLE))]


class LookUpSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=NAME_LENGTH, help_text="A name, pseudonym or platform id.")


class FoundPersonSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="subject, worker or witness")
    id = serializers.IntegerField(source="row.pk")
    name = serializers.CharField(source="*")
    place = serializers.CharField(help_text="Their gallery or study.")


class HoldingsSerializer(FoundPersonSerializer):
    held = serializers.SerializerMethodField()
    erasure_removes = serializers.DictField(source="preview", child=serializers.IntegerField())
    warnings = serializers.ListField(child=serializers.CharField())
    reason_to_keep = serializers.CharField(help_text="If set, an erasure restricts the record for now.")

    def get_held(self, person: Person) -> dict[str, int]:
        return holdings.count(person.held())


class ReceiptSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text=", ".join(Kind.values))
    state = serializers.CharField(help_text=", ".join(Erasure.State.values))
    requested_by = serializers.CharField(source="requested_by.username", allow_null=True)
    counts = serializers.DictField(child=serializers.IntegerField())
    remains = serializers.DictField(child=serializers.IntegerField(), help_text="What was not removed.")

    class Meta:
        model = Erasure
        exclude = ["files", "tables"]


class DueFootageSerializer(serializers.ModelSerializer):
    case = serializers.CharField(source="case.reference")
    closed_at = serializers.DateTimeField(source="case.closed_at")

    class Meta:
        model = Video
        fields = ["id", "case", "closed_at", "uploaded_at"]


class LookUp(APIView):
    @extend_schema(request=LookUpSerializer, responses=FoundPersonSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Find subjects, workers and witnesses. It is a POST to keep the name out of logs."""
        user = officer(request)
        query = validated(LookUpSerializer, request)
        return Response(FoundPersonSerializer(people.find(query["name"], user), many=True).data)


class Holdings(APIView):
    @extend_schema(parameters=BY_KIND, responses=HoldingsSerializer)
    def get(self, request: Request, kind: str, person_id: int) -> Response:
        """What is held on a person, and a preview of their erasure."""
        person = get_person(request, kind, person_id)
        audit.record(officer(request), f"{kind}.looked_up", person.row)
        return Response(HoldingsSerializer(person).data)


class Export(APIView):
    @extend_schema(
        parameters=BY_KIND, request=None, responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def post(self, request: Request, kind: str, person_id: int) -> FileResponse:
        """A zip of everything held on a person."""
        return export_response(get_person(request, kind, person_id), by=officer(request))


class Erase(APIView):
    @extend_schema(parameters=BY_KIND, request=None, responses={201: ReceiptSerializer})
    def post(self, request: Request, kind: str, person_id: int) -> Response:
        """Erase a person, or restrict their record if it has to be kept. This cannot be undone."""
        receipt = erasure.erase(get_person(request, kind, person_id), by=officer(request))
        return Response(ReceiptSerializer(receipt).data, status.HTTP_201_CREATED)


class DueFootage(generics.ListAPIView):
    """Closed cases' videos whose footage is due for deletion. It stays until an officer confirms."""

    serializer_class = DueFootageSerializer

    def get_queryset(self) -> QuerySet[Video]:
        return footage_to_confirm(self.request)


class EraseFootage(APIView):
    @extend_schema(request=None, responses={201: ReceiptSerializer})
    def post(self, request: Request, footage_id: int) -> Response:
        """Delete a due video's footage and bystanders. This cannot be undone."""
        video = get_object_or_404(footage_to_confirm(request), pk=footage_id)
        receipt = footage.confirm(video, by=officer(request))
        return Response(ReceiptSerializer(receipt).data, status.HTTP_201_CREATED)


class ReceiptList(generics.ListAPIView):
    """Receipts for erasures, newest first."""

    serializer_class = ReceiptSerializer

    def get_queryset(self) -> QuerySet[Erasure]:
        return receipts(self.request)


class ReceiptDetail(generics.RetrieveAPIView):
    """A receipt. Its state becomes `complete` once the traces on disk are overwritten."""

    serializer_class = ReceiptSerializer
    lookup_url_kwarg = "receipt_id"

    def get_queryset(self) -> QuerySet[Erasure]:
        return receipts(self.request)
