"""The report for a supervisor and its sign-off, as a page and in the API."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from foundation.ui.forms import posted, refusals_shown_on
from oversight.disclosure import summary
from oversight.disclosure.models import SignOff
from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.cases.access import get_case
from records.cases.blindness import require_ranking_visible
from records.cases.models import Case
from retrieval.reviews.reviews import Seen
from retrieval.reviews.serializers import ReviewedCandidateSerializer


def _get_case(request: AnyRequest, case_id: int) -> Case:
    case = get_case(request, case_id)
    if case.searches.exists():
        require_ranking_visible(case, staff(request))
    return case


def _read(request: AnyRequest, case: Case) -> summary.Data:
    def describe(seen: Seen) -> summary.Data:
        picture = reverse("searches:portrait", args=[seen.search_id, seen.rank])
        return {**ReviewedCandidateSerializer(seen).data, "picture": None if seen.is_restricted else picture}

    audit.record(staff(request), "summary.viewed", case, case_id=case.pk)
    return summary.summarise(case, staff(request), describe)


class SignOffForm(forms.Form):
    decision = forms.ChoiceField(choices=SignOff.Decision)
    state = forms.CharField()


def report(request: HttpRequest, case_id: int) -> HttpResponse:
    case, form = _get_case(request, case_id), SignOffForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            summary.sign_off(case, **form.cleaned_data, by=staff(request))
            return redirect(reverse("disclosure:summary", args=[case.pk]) + "#sign-off")
    elif form.is_bound:
        form.add_error(None, _("Use one of the buttons at the end of the report."))
    context = {"case": case, "summary": _read(request, case), "form": form, "now": timezone.now().isoformat()}
    return render(request, "disclosure/summary.html", context)


class SignOffSerializer(serializers.ModelSerializer):
    by = serializers.CharField(source="by.username", read_only=True)

    class Meta:
        model = SignOff
        fields = ["decision", "state", "took_part", "by", "at"]
        read_only_fields = ["took_part", "at"]


class Summary(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, case_id: int) -> Response:
        """The report for a supervisor: searches, short list, error rates, sign-offs, and its `state`."""
        return Response(_read(request, _get_case(request, case_id)))


class SignOffs(APIView):
    @extend_schema(request=SignOffSerializer, responses={201: SignOffSerializer})
    def post(self, request: Request, case_id: int) -> Response:
        """Sign off the report that had this `state`."""
        case = _get_case(request, case_id)
        signed = summary.sign_off(case, **validated(SignOffSerializer, request), by=staff(request))
        return Response(SignOffSerializer(signed).data, status.HTTP_201_CREATED)
