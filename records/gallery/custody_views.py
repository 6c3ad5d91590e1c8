"""Pages and API routes for a gallery's custodians. They, officers and administrators may change the list."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from foundation.ui.forms import posted, refusals_shown_on
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role, User
from records.gallery import custody
from records.gallery.access import get_gallery
from records.gallery.models import Custodian, Gallery


def _may_change(gallery: Gallery, user: User) -> bool:
    return user.acts_as(Role.DATA_PROTECTION) or gallery.is_browsable_by(user)


def _get_gallery(request: AnyRequest, gallery_id: int) -> Gallery:
    gallery = get_gallery(request, gallery_id)
    if not gallery.is_casework:
        raise Http404
    if request.method != "GET" and not _may_change(gallery, staff(request)):
        raise PermissionDenied(_("Ask a custodian, a data-protection officer or an administrator."))
    return gallery


def _end(request: AnyRequest, gallery_id: int, user_id: int) -> None:
    gallery = _get_gallery(request, gallery_id)
    custodian = get_object_or_404(custody.custodians_of(gallery), user=user_id)
    custody.end_custody(gallery, custodian.user, by=staff(request))


class CustodianForm(forms.Form):
    def __init__(self, gallery: Gallery, *args: Any) -> None:
        super().__init__(*args)
        others = custody.eligible_users().exclude(pk__in=custody.custodians_of(gallery).values("user"))
        self.fields["user"] = forms.ModelChoiceField(others, label=_("Name a custodian"), empty_label="")


def custodian_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery, user = _get_gallery(request, gallery_id), staff(request)
    form = CustodianForm(gallery, posted(request))
    if form.is_valid():
        with refusals_shown_on(form, "user"):
            custody.name_custodian(gallery, form.cleaned_data["user"], by=user)
            return redirect("gallery:custodians", gallery.pk)
    context = {
        "gallery": gallery,
        "custodians": custody.custodians_of(gallery),
        "is_custodian": gallery.is_browsable_by(user),
        "form": form if _may_change(gallery, user) else None,
    }
    return render(request, "gallery/custodians.html", context)


@require_POST
def end_custody(request: HttpRequest, gallery_id: int, user_id: int) -> HttpResponse:
    _end(request, gallery_id, user_id)
    return redirect("gallery:custodians", gallery_id)


class CustodianSerializer(serializers.ModelSerializer):
    username = serializers.SlugRelatedField("username", source="user", queryset=User.objects.all())

    class Meta:
        model = Custodian
        fields = ["username", "user", "named_at"]
        read_only_fields = ["user", "named_at"]


class CustodianList(generics.ListAPIView):
    """Who may browse and enrol a casework gallery."""

    serializer_class = CustodianSerializer

    def get_queryset(self) -> QuerySet[Custodian]:
        return custody.custodians_of(_get_gallery(self.request, self.kwargs["gallery_id"]))

    @extend_schema(responses={201: CustodianSerializer})
    def post(self, request: Request, gallery_id: int) -> Response:
        """Name a custodian."""
        gallery = _get_gallery(request, gallery_id)
        user = validated(CustodianSerializer, request)["user"]
        custodian = custody.name_custodian(gallery, user, by=staff(request))
        return Response(CustodianSerializer(custodian).data, status.HTTP_201_CREATED)


class CustodianDetail(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, gallery_id: int, user_id: int) -> Response:
        """Remove a custodian. The record that they were one stays."""
        _end(request, gallery_id, user_id)
        return Response(status=status.HTTP_204_NO_CONTENT)
