from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.jobs.api import JobSerializer
from foundation.ui.api import validated
from labelling.evaluation.access import get_evaluation, table_download
from labelling.evaluation.groups import MAX_BYTES
from labelling.evaluation.jobs import delete_evaluation, start_evaluation
from labelling.evaluation.models import Evaluation
from labelling.training.api import MethodSerializer
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery
from semface_core.evaluation.protocol import FOLD_RANGE, TRIAL_RANGE, Protocol


class NewEvaluationSerializer(MethodSerializer):
    folds = serializers.IntegerField(min_value=FOLD_RANGE[0], max_value=FOLD_RANGE[1], default=Protocol.folds)
    trials = serializers.IntegerField(
        min_value=TRIAL_RANGE[0], max_value=TRIAL_RANGE[1], default=Protocol.trials
    )
    groups = serializers.FileField(required=False, help_text="A subject column, and a column per grouping.")


class EvaluationSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Evaluation
        exclude = ["gallery", "requested_by", "tables"]


class EvaluationResultSerializer(EvaluationSerializer):
    class Meta:
        model = Evaluation
        exclude = ["gallery", "requested_by"]


class EvaluationList(generics.ListAPIView):
    """A gallery's evaluations, newest first."""

    serializer_class = EvaluationSerializer

    def get_queryset(self) -> QuerySet[Evaluation]:
        gallery = get_gallery(self.request, self.kwargs["gallery_id"], Role.RESEARCHER)
        return gallery.evaluations.defer("tables").select_related("job").order_by("-pk")

    @extend_schema(request=NewEvaluationSerializer, responses={202: EvaluationSerializer})
    def post(self, request: Request, gallery_id: int) -> Response:
        """Start an evaluation. Its tables are there once `finished_at` is set."""
        gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
        given = validated(NewEvaluationSerializer, request)
        upload = given.pop("groups", None)
        evaluation = start_evaluation(
            gallery,
            Protocol(**given),
            groups_file=upload and upload.read(MAX_BYTES + 1),
            by=staff(request),
        )
        return Response(EvaluationSerializer(evaluation).data, status.HTTP_202_ACCEPTED)


class EvaluationDetail(APIView):
    @extend_schema(responses=EvaluationResultSerializer)
    def get(self, request: Request, gallery_id: int, evaluation_id: int) -> Response:
        """An evaluation with its tables, each as `columns` and `rows`."""
        return Response(EvaluationResultSerializer(get_evaluation(request, gallery_id, evaluation_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, gallery_id: int, evaluation_id: int) -> Response:
        delete_evaluation(get_evaluation(request, gallery_id, evaluation_id), by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class EvaluationTable(APIView):
    @extend_schema(operation_id="galleries_evaluations_table", responses={(200, "text/csv"): str})
    def get(self, request: Request, gallery_id: int, evaluation_id: int, name: str) -> StreamingHttpResponse:
        """One table as CSV: retrieval, cmc, attributes, correlations, correspondence or groups."""
        return table_download(request, gallery_id, evaluation_id, name)
