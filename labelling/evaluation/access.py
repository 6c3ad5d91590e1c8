from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from foundation.tables import csv_download
from labelling.evaluation.models import Evaluation
from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.gallery.access import get_gallery


def get_evaluation(request: AnyRequest, gallery_id: int, evaluation_id: int) -> Evaluation:
    return get_object_or_404(get_gallery(request, gallery_id, Role.RESEARCHER).evaluations, pk=evaluation_id)


def table_download(
    request: AnyRequest, gallery_id: int, evaluation_id: int, name: str
) -> StreamingHttpResponse:
    evaluation = get_evaluation(request, gallery_id, evaluation_id)
    if name not in evaluation.tables:
        raise Http404
    audit.record(staff(request), "evaluation.exported", evaluation, table=name)
    table = evaluation.tables[name]
    return csv_download(f"evaluation-{evaluation.pk}-{name}.csv", table["columns"], table["rows"])
