import math

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.jobs.api import JobSerializer
from foundation.ui.api import validated
from labelling.training import publishing, snapshots
from labelling.training.jobs import request_training
from labelling.training.models import Method, Run
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery, get_subject
from semface_core.attributes import KEYS


class RunSerializer(serializers.ModelSerializer):
    is_retired = serializers.BooleanField()

    class Meta:
        model = Run
        fields = [
            "id",
            "created_at",
            "seconds",
            "is_published",
            "is_rolled_back_to",
            "is_retired",
            "held_back",
            "held_out",
            "label_count",
            "labelled_subject_count",
            "labels_per_attribute",
            "features_version",
            "estimator_version",
            "fingerprint",
        ]


class MethodSerializer(serializers.Serializer):
    method = serializers.ChoiceField(Method.choices, default=Method.BAYES)


class AttributeRatingSerializer(serializers.Serializer):
    attribute = serializers.CharField()
    rating = serializers.FloatField()
    sd = serializers.FloatField(allow_null=True)


class RunList(generics.ListAPIView):
    """A gallery's training runs, newest first."""

    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return get_gallery(self.request, self.kwargs["gallery_id"], Role.RESEARCHER).runs.order_by("-pk")

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, gallery_id: int) -> Response:
        """Retrain now."""
        job = request_training(get_gallery(request, gallery_id, Role.RESEARCHER), by=staff(request))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class PublishRun(APIView):
    @extend_schema(request=None, responses=RunSerializer)
    def post(self, request: Request, gallery_id: int, run_id: int) -> Response:
        """Publish a run. An earlier one is a roll back, which holds until the newest is published."""
        run = get_object_or_404(get_gallery(request, gallery_id, Role.RESEARCHER).runs, pk=run_id)
        publishing.publish(run, by=staff(request))
        return Response(RunSerializer(run).data)


class SubjectSignature(APIView):
    @extend_schema(parameters=[MethodSerializer], responses=AttributeRatingSerializer(many=True))
    def get(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """A subject's published ratings."""
        subject = get_subject(request, gallery_id, subject_id)
        if subject.is_restricted:
            raise Http404
        query = validated(MethodSerializer, request)
        ratings = snapshots.load(snapshots.published(subject.gallery), query["method"])
        signature = ratings.of([subject.merged_into_id or subject.pk])
        rows = [
            {"attribute": key, "rating": rating, "sd": None if math.isnan(sd) else sd}
            for key, rating, sd in zip(
                KEYS, signature.mean[0].tolist(), signature.sd[0].tolist(), strict=True
            )
            if not math.isnan(rating)
        ]
        return Response(rows)
