"""Fetch something of the crowd's and authorise the user, in one step."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from labelling.crowd.models import LabelImport, Payout, Study, Worker
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.gallery.access import browse_gallery, get_gallery
from records.gallery.models import Gallery


def visible_studies(request: AnyRequest) -> QuerySet[Study]:
    galleries = Gallery.objects.visible_to(staff(request, Role.RESEARCHER))
    return Study.objects.filter(gallery__in=galleries).select_related("gallery").order_by("-pk")


def get_study(request: AnyRequest, study_id: int) -> Study:
    return get_object_or_404(visible_studies(request), pk=study_id)


def get_payout(request: AnyRequest, study_id: int, payout_id: int) -> Payout:
    return get_object_or_404(get_study(request, study_id).payouts, pk=payout_id)


def get_import(request: AnyRequest, gallery_id: int, import_id: int) -> LabelImport:
    return get_object_or_404(browse_gallery(request, gallery_id, Role.RESEARCHER).label_imports, pk=import_id)


def get_worker(request: AnyRequest, gallery_id: int, worker_id: int) -> Worker:
    return get_object_or_404(get_gallery(request, gallery_id, Role.RESEARCHER).workers.real(), pk=worker_id)
