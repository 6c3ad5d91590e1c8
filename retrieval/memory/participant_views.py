"""Pages for mock witnesses. A participant has no account: the key in their link is all they need."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt

from foundation.ui.forms import posted, refusals_shown_on
from records.accounts import audit
from records.accounts.access import staff
from records.gallery.access import get_gallery
from retrieval.interviews.access import INTERVIEWERS
from retrieval.interviews.keys import digest_of
from retrieval.memory import scoring, trials
from retrieval.memory.forms import ConsentForm, DemoForm
from retrieval.memory.models import MemoryStudy, Trial


@login_not_required
def join(request: HttpRequest, study_key: str) -> HttpResponse:
    study = get_object_or_404(MemoryStudy, key=study_key)
    remembered = f"memory_study_{study.pk}"
    # Someone who comes back after the delay may have only the study's link.
    key = request.session.get(remembered)
    if key and study.trials.filter(key_digest=digest_of(key)).exists() and "another" not in request.GET:
        return redirect("memory:trial", key)
    form = ConsentForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            request.session[remembered] = key = trials.join(study)
            return redirect("memory:trial", key)
    return render(request, "memory/join.html", {"study": study, "form": form})


def try_demo(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, *INTERVIEWERS)
    form = DemoForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("memory:trial", trials.try_demo(gallery, **form.cleaned_data, by=staff(request)))
    return render(request, "memory/try.html", {"gallery": gallery, "form": form})


@login_not_required
@csrf_exempt  # The key authorises, not a cookie.
def trial_screen(request: HttpRequest, key: str) -> HttpResponse:
    trial = get_object_or_404(Trial.objects.usable(), key_digest=digest_of(key))
    context = {"trial": trial, "key": key}
    step = request.POST.get("step")
    if step == "withdraw":
        trials.withdraw(trial)
        return render(request, "memory/withdrawn.html")
    if step == "look" and (portrait := trials.expose(trial)):
        return render(request, "memory/exposure.html", context | {"portrait": portrait})
    if step == "interview":
        trials.open_interview(trial, key)
        return redirect("interviews:witness", key)
    if step:
        return redirect("memory:trial", key)
    if trial.interview and trial.interview.is_sealed:
        return _debrief(request, trial)
    return render(request, "memory/waiting.html" if trial.exposed_at else "memory/ready.html", context)


def _debrief(request: HttpRequest, trial: Trial) -> HttpResponse:
    is_own_demo = trial.tried_by is not None and trial.tried_by == request.user
    context: dict[str, object] = {"trial": trial}
    if trial.study is None or trial.study.shows_result:
        context["outcome"] = outcome = scoring.score(trial)
        if is_own_demo and outcome and outcome.rank:
            context |= {"leaders": scoring.leaders(trial), "steps": scoring.ranks_by_step(trial)}
        audit.record(trial.tried_by, "trial.result_viewed", trial)
    return render(request, "memory/debrief.html", context | {"is_own_demo": is_own_demo})
