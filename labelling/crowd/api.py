from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.tables import MAX_TABLE_BYTES
from foundation.ui.api import validated
from labelling.crowd import exporting, figures, importing, joining, pay, studies
from labelling.crowd.access import get_import, get_payout, get_study, get_worker, visible_studies
from labelling.crowd.models import LabelImport, Payout, Scale, Study, Worker
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import browse_gallery, get_gallery
from semface_core.attributes import KEYS

CSV = {(200, "text/csv"): str}


class StudySerializer(serializers.ModelSerializer):
    attributes = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Default: all."
    )
    state = serializers.CharField(read_only=True, help_text="draft, open, paused or closed")
    link = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = ["id", "gallery", "state", "link", "created_at", *studies.DESIGN]
        read_only_fields = ["gallery", "created_at"]

    def get_link(self, study: Study) -> str:
        return joining.study_link(self.context["request"], study)


class StudyMoveSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="open, paused or closed")


class StudyFiguresSerializer(serializers.Serializer):
    answered = serializers.IntegerField()
    leased = serializers.IntegerField()
    workers = serializers.IntegerField()
    working = serializers.IntegerField()
    answers_last_hour = serializers.IntegerField()
    spent = serializers.DecimalField(None, 2)
    hourly_pay = serializers.DecimalField(None, 2, allow_null=True)
    is_full = serializers.BooleanField()


class CrowdWorkerSerializer(serializers.ModelSerializer):
    weight = serializers.FloatField(read_only=True)

    class Meta:
        model = Worker
        fields = ["id", "name", "study", "answered", "withdrawn_at", *exporting.WORKER_FIELDS]


class StandingSerializer(serializers.Serializer):
    standing = serializers.ChoiceField(Worker.Standing.choices)


class ScaleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Scale
        fields = [
            "attribute", "labels", "unsure", "faces", "pairs", "inferred", "islands", "largest_island",
            "agreement", "curve",
        ]  # fmt: skip


class PayoutSerializer(serializers.ModelSerializer):
    class Meta:
        model = Payout
        fields = ["id", "created_at", "platform_study"]


class LeftOutSerializer(serializers.Serializer):
    platform_id = serializers.CharField()
    left_out = serializers.BooleanField(default=True, help_text="False puts it back.")


class LabelImportSerializer(serializers.ModelSerializer):
    class Meta:
        model = LabelImport
        fields = ["id", "name", "added", "created_at", "undone_at"]


class ComparisonFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    attribute = serializers.CharField(
        default="", allow_blank=True, help_text="For a file without that column."
    )
    dry_run = serializers.BooleanField(default=False)


class ImportReportSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    already_stored = serializers.IntegerField()
    not_evidence = serializers.IntegerField(help_text="Inferred or predicted rows, which are passed over.")
    unsure = serializers.IntegerField()
    workers = serializers.IntegerField()
    by_attribute = serializers.DictField(child=serializers.IntegerField())
    dry_run = serializers.BooleanField()


class LabelExportSerializer(serializers.Serializer):
    what = serializers.ChoiceField(list(exporting.EXPORTS), default="comparisons")
    attribute = serializers.ChoiceField(KEYS, required=False)
    run = serializers.IntegerField(
        required=False, min_value=0, max_value=2**62, help_text="For the manifest."
    )


class StudyList(generics.ListCreateAPIView):
    """A gallery's crowd studies, newest first. A new one is a draft."""

    serializer_class = StudySerializer

    def get_queryset(self) -> QuerySet[Study]:
        return visible_studies(self.request).filter(
            gallery=get_gallery(self.request, self.kwargs["gallery_id"])
        )

    def post(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        gallery = get_gallery(request, kwargs["gallery_id"], Role.RESEARCHER)
        study = studies.create_study(gallery, by=staff(request), **validated(StudySerializer, request))
        return Response(self.get_serializer(study).data, status.HTTP_201_CREATED)


class StudyDetail(generics.GenericAPIView):
    serializer_class = StudySerializer

    def get(self, request: Request, study_id: int) -> Response:
        return Response(self.get_serializer(get_study(request, study_id)).data)

    def patch(self, request: Request, study_id: int) -> Response:
        study = get_study(request, study_id)
        design = validated(StudySerializer, request, partial=True)
        return Response(self.get_serializer(studies.change_study(study, by=staff(request), **design)).data)


class StudyState(APIView):
    @extend_schema(request=StudyMoveSerializer, responses=StudySerializer)
    def post(self, request: Request, study_id: int) -> Response:
        """Open, pause or close a study."""
        study = get_study(request, study_id)
        study = studies.move_study(study, validated(StudyMoveSerializer, request)["state"], by=staff(request))
        return Response(StudySerializer(study, context={"request": request}).data)


class StudyProgress(APIView):
    @extend_schema(responses=StudyFiguresSerializer)
    def get(self, request: Request, study_id: int) -> Response:
        return Response(StudyFiguresSerializer(figures.study_figures(get_study(request, study_id))).data)


class PayoutList(generics.ListAPIView):
    serializer_class = PayoutSerializer

    def get_queryset(self) -> QuerySet[Payout]:
        return get_study(self.request, self.kwargs["study_id"]).payouts.order_by("-pk")

    @extend_schema(request=None, responses={201: PayoutSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Put what is due into a new payment file, for one of Prolific's studies."""
        payout = pay.make_payout(get_study(request, study_id), by=staff(request))
        return Response(PayoutSerializer(payout).data, status.HTTP_201_CREATED)


class PaymentFile(APIView):
    @extend_schema(responses=CSV)
    def get(self, request: Request, study_id: int, payout_id: int) -> HttpResponse:
        """`id,amount` lines, as Prolific takes bonuses."""
        return pay.payment_file(get_payout(request, study_id, payout_id), by=staff(request))


class LeftOutPayment(APIView):
    @extend_schema(request=LeftOutSerializer, responses=PayoutSerializer)
    def post(self, request: Request, study_id: int, payout_id: int) -> Response:
        """Take an id that Prolific refuses out of a payment file, or put it back."""
        payout = get_payout(request, study_id, payout_id)
        pay.set_left_out(payout, by=staff(request), **validated(LeftOutSerializer, request))
        return Response(PayoutSerializer(payout).data)


class WorkerList(generics.ListAPIView):
    serializer_class = CrowdWorkerSerializer

    def get_queryset(self) -> QuerySet[Worker]:
        return (
            get_gallery(self.request, self.kwargs["gallery_id"], Role.RESEARCHER)
            .workers.real()
            .order_by("pk")
        )


class WorkerStanding(APIView):
    @extend_schema(request=StandingSerializer, responses=CrowdWorkerSerializer)
    def post(self, request: Request, gallery_id: int, worker_id: int) -> Response:
        """Exclude a worker's labels, give them full weight, or leave their weight to the assessment."""
        worker = get_worker(request, gallery_id, worker_id)
        studies.set_standing(worker, validated(StandingSerializer, request)["standing"], by=staff(request))
        return Response(CrowdWorkerSerializer(worker).data)


class ScaleList(APIView):
    @extend_schema(responses=ScaleSerializer(many=True))
    def get(self, request: Request, gallery_id: int) -> Response:
        """Coverage, connectivity, agreement and the learning curve of each labelled attribute."""
        scales = figures.labelled_scales(get_gallery(request, gallery_id, Role.RESEARCHER))
        return Response(ScaleSerializer(scales, many=True).data)


class ComparisonImport(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ComparisonFileSerializer, responses=ImportReportSerializer)
    def post(self, request: Request, gallery_id: int) -> Response:
        """Import CSV, xlsx or Label Studio's exports: all rows or none, and never the same labels twice."""
        gallery = browse_gallery(request, gallery_id, Role.RESEARCHER)
        given = validated(ComparisonFileSerializer, request)
        file = given.pop("file")
        data = file.read(MAX_TABLE_BYTES + 1)
        report = importing.import_comparisons(gallery, data, name=file.name, by=staff(request), **given)
        return Response(asdict(report))


class ImportList(generics.ListAPIView):
    """The files whose labels were imported, newest first."""

    serializer_class = LabelImportSerializer

    def get_queryset(self) -> QuerySet[LabelImport]:
        gallery = browse_gallery(self.request, self.kwargs["gallery_id"], Role.RESEARCHER)
        return gallery.label_imports.order_by("-pk")


class ImportUndo(APIView):
    @extend_schema(request=None, responses=LabelImportSerializer)
    def post(self, request: Request, gallery_id: int, import_id: int) -> Response:
        """Delete the labels that an import added."""
        label_import = get_import(request, gallery_id, import_id)
        importing.undo_import(label_import, by=staff(request))
        return Response(LabelImportSerializer(label_import).data)


class LabelExport(APIView):
    @extend_schema(parameters=[LabelExportSerializer], responses=CSV)
    def get(self, request: Request, gallery_id: int) -> StreamingHttpResponse:
        gallery = browse_gallery(request, gallery_id, Role.RESEARCHER)
        wanted = validated(LabelExportSerializer, request)
        return exporting.download(gallery, by=staff(request), **wanted)
