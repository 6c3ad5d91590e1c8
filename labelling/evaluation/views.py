from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from labelling.evaluation import figures
from labelling.evaluation.access import get_evaluation
from labelling.evaluation.groups import MAX_BYTES
from labelling.evaluation.jobs import delete_evaluation, start_evaluation
from labelling.training.models import Method
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery
from semface_core.evaluation.protocol import FOLD_RANGE, TRIAL_RANGE, Protocol


class EvaluationForm(forms.Form):
    method = forms.ChoiceField(label=_("Method"), choices=Method)
    folds = forms.IntegerField(
        label=_("Folds"),
        min_value=FOLD_RANGE[0],
        max_value=FOLD_RANGE[1],
        initial=Protocol.folds,
        help_text=_("The model is trained once without each fold of people. The paper uses 10."),
    )
    trials = forms.IntegerField(
        label=_("Trials"),
        min_value=TRIAL_RANGE[0],
        max_value=TRIAL_RANGE[1],
        initial=Protocol.trials,
        help_text=_("Searches for each person, against other reference faces each time. The paper uses 30."),
    )
    groups = forms.FileField(
        label=_("Groups"),
        required=False,
        help_text=_(
            "To compare errors between groups: a CSV or xlsx file with a subject column and a column for "
            "each grouping, such as self-reported age. It is deleted once the evaluation has run."
        ),
    )


def evaluation_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
    form = EvaluationForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            upload = form.cleaned_data.pop("groups")
            groups_file = upload and upload.read(MAX_BYTES + 1)
            protocol = Protocol(**form.cleaned_data)
            return redirect(start_evaluation(gallery, protocol, groups_file=groups_file, by=staff(request)))
    evaluations = gallery.evaluations.defer("tables").select_related("job").order_by("-pk")
    context = {
        "gallery": gallery,
        "form": form,
        "has_labels": gallery.comparisons.exists(),
        "page": page_of(request, evaluations, 25),
    }
    return render(request, "evaluation/list.html", context)


def evaluation_detail(request: HttpRequest, gallery_id: int, evaluation_id: int) -> HttpResponse:
    evaluation = get_evaluation(request, gallery_id, evaluation_id)
    context: dict[str, object] = {
        "gallery": evaluation.gallery,
        "evaluation": evaluation,
        "job": evaluation.job,
    }
    if evaluation.finished_at:
        downloads = [item for item in figures.TABLES.items() if evaluation.tables[item[0]]["rows"]]
        context |= figures.figures(evaluation) | {"downloads": downloads}
    return render(request, "evaluation/detail.html", context)


@require_POST
def delete(request: HttpRequest, gallery_id: int, evaluation_id: int) -> HttpResponse:
    delete_evaluation(get_evaluation(request, gallery_id, evaluation_id), by=staff(request))
    return redirect("evaluation:list", gallery_id)
