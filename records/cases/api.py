from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from records.accounts.access import staff
from records.accounts.models import Role, User
from records.cases import cases, confirmations
from records.cases.access import get_case
from records.cases.forms import AUTHORISATION_FIELDS
from records.cases.models import Assignment, Authorisation, Case


class CaseSerializer(serializers.ModelSerializer):
    is_open = serializers.BooleanField(read_only=True)

    class Meta:
        model = Case
        fields = ["id", "reference", "purpose", "is_open", "legal_hold", "opened_at", "closed_at"]
        read_only_fields = ["legal_hold", "opened_at", "closed_at"]


class CaseStateSerializer(serializers.Serializer):
    is_open = serializers.BooleanField()
    legal_hold = serializers.BooleanField()


class CaseAssignmentSerializer(serializers.ModelSerializer):
    username = serializers.SlugRelatedField("username", source="user", queryset=User.objects.all())

    class Meta:
        model = Assignment
        fields = ["username", "user", "assigned_at", "suspended_by"]
        read_only_fields = ["user", "assigned_at", "suspended_by"]
        validators: list[Any] = []


class AuthorisationSerializer(serializers.ModelSerializer):
    recorded_by = serializers.CharField(source="recorded_by.username", read_only=True)
    withdrawn_at = serializers.DateTimeField(source="withdrawal.recorded_at", read_only=True, allow_null=True)

    class Meta:
        model = Authorisation
        fields = ["id", *AUTHORISATION_FIELDS, "recorded_by", "recorded_at", "withdrawn_at"]
        read_only_fields = ["recorded_at"]


class CaseList(generics.ListCreateAPIView):
    """The cases that you are assigned to. Whoever opens one is assigned to it."""

    serializer_class = CaseSerializer

    def get_queryset(self) -> QuerySet[Case]:
        return Case.objects.visible_to(staff(self.request, Role.INVESTIGATOR))

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        staff(request, Role.INVESTIGATOR)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = cases.open_case(**serializer.validated_data, by=staff(self.request))


class CaseDetail(APIView):
    @extend_schema(responses=CaseSerializer)
    def get(self, request: Request, case_id: int) -> Response:
        """A case."""
        return Response(CaseSerializer(get_case(request, case_id)).data)

    @extend_schema(request=CaseStateSerializer, responses=CaseSerializer)
    def patch(self, request: Request, case_id: int) -> Response:
        """Close or reopen the case, or place or lift a legal hold."""
        case = get_case(request, case_id)
        state = validated(CaseStateSerializer, request, partial=True)
        for field, change in (("is_open", cases.set_open), ("legal_hold", cases.set_legal_hold)):
            if field in state:
                change(case, state[field], by=staff(request))
        return Response(CaseSerializer(case).data)


class UnderCase(generics.GenericAPIView):
    """Authorises before the request's body is read, so that an outsider learns nothing from its errors."""

    case: Case

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # The schema page asks every view, with no case in the address.
        if "case_id" in self.kwargs:
            self.case = get_case(request, self.kwargs["case_id"])


class AssignmentList(UnderCase, generics.ListCreateAPIView):
    """The people on a case."""

    serializer_class = CaseAssignmentSerializer

    def get_queryset(self) -> QuerySet[Assignment]:
        return self.case.assignments.select_related("user")

    def perform_create(self, serializer: Any) -> None:
        user = serializer.validated_data["user"]
        cases.assign(self.case, user, by=staff(self.request))
        serializer.instance = self.case.assignments.get(user=user)


class AssignmentDetail(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, case_id: int, user_id: int) -> Response:
        """Take someone off a case."""
        case = get_case(request, case_id)
        cases.unassign(case, get_object_or_404(case.assignments, user=user_id).user, by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class AccessConfirmation(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, case_id: int, user_id: int) -> Response:
        """Let someone back into a case after a password reset, once they have told you that it was theirs."""
        user = staff(request)
        assignment = get_object_or_404(confirmations.waiting_for(user), case=case_id, user=user_id)
        confirmations.confirm(assignment, by=user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class AuthorisationList(UnderCase, generics.ListCreateAPIView):
    """What allows a case to search each gallery."""

    serializer_class = AuthorisationSerializer

    def get_queryset(self) -> QuerySet[Authorisation]:
        return self.case.authorisations.select_related("recorded_by", "withdrawal")

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = cases.authorise(self.case, **serializer.validated_data, by=staff(self.request))


class AuthorisationWithdrawal(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, case_id: int, authorisation_id: int) -> Response:
        """End an authorisation. Its record stays."""
        authorisation = get_object_or_404(get_case(request, case_id).authorisations, pk=authorisation_id)
        cases.withdraw(authorisation, by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
