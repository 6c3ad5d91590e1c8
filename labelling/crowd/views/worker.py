"""The crowd worker's pages. A worker has no account: the key in the address is their only credential."""

import io
import random
from functools import partial
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from foundation.ui.wording import WORDING
from labelling.crowd import joining, leases, work
from labelling.crowd.forms import AnswerForm
from labelling.crowd.models import Assignment, Study, Worker
from records.gallery.access import subject_portrait_response
from records.gallery.models import Subject
from semface_core.errors import RefusedInputError

PRACTICE_QUESTIONS = 4
COOKIE_SECONDS = 90 * 24 * 3600
COOKIE_PATH = "/crowd/"


def _cookie(study_id: int | None) -> str:
    return f"worker{study_id}"


def _get_worker(key: str) -> Worker:
    return get_object_or_404(Worker.objects.select_related("study"), key=key, study__isnull=False)


def _is_own_browser(request: HttpRequest, worker: Worker) -> bool:
    return request.COOKIES.get(_cookie(worker.study_id)) == worker.key


def _forget_browser(response: HttpResponse, study: Study) -> HttpResponse:
    response.delete_cookie(_cookie(study.pk), path=COOKIE_PATH)
    return response


@login_not_required
def join(request: HttpRequest, key: str) -> HttpResponse:
    """The study's link: consent for a newcomer, and the way back for everyone else."""
    study = get_object_or_404(Study, key=key)
    address = request.META.get("REMOTE_ADDR", "")
    if "leave" in request.POST:
        return _forget_browser(redirect("crowd:join", key), study)
    if study.on_prolific:
        visitor = joining.Visitor.from_prolific(address, request.GET)
        worker = visitor.place_in(study)
    else:
        visitor = joining.Visitor(address)
        worker = study.workers.real().filter(key=request.COOKIES.get(_cookie(study.pk), "")).first()
        if worker and request.method == "GET":
            # A cookie knows the browser, not the person.
            return render(request, "crowd/returning.html", {"study": study, "last": worker})
    if worker is None and request.POST.get("consent"):
        worker = joining.join(study, visitor)
    if worker is None:
        return render(request, "crowd/consent.html", {"study": study, "ledger": leases.ledger(study)})
    response = redirect("crowd:work", worker.key)
    if visitor.platform_session == worker.platform_session:
        options: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": request.is_secure()}
        response.set_cookie(_cookie(study.pk), worker.key, COOKIE_SECONDS, path=COOKIE_PATH, **options)
    return response


@login_not_required
def work_page(request: HttpRequest, key: str) -> HttpResponse:
    _get_worker(key)
    if request.method == "POST":
        (work.stop if "stop" in request.POST else work.start_batch)(key)
        return redirect("crowd:work", key)
    position = work.resume(key)
    worker, study = position.worker, position.study
    context: dict[str, Any] = {
        "study": study,
        "worker": worker,
        "stage": position.stage,
        "earned": study.pay_for(worker.answered),
    }
    if position.stage == work.Stage.WORKING:
        task: dict[str, Any] = {"state": _state(position), "wording": _wording(study.attributes)}
        return render(request, "crowd/task.html", context | {"task": task})
    if position.stage == work.Stage.TUTORIAL:
        task = {"practice": _practice(study.attributes), "wording": _wording(study.attributes)}
        return render(request, "crowd/tutorial.html", context | {"task": task})
    withdrawal = request.build_absolute_uri(reverse("crowd:withdraw", args=[key]))
    if not study.on_prolific:
        context["withdrawal"] = withdrawal
    elif _is_own_browser(request, worker):
        context["withdrawal"] = f"{withdrawal}?proof={joining.withdrawal_proof(worker)}"
    response = render(request, "crowd/rest.html", context)
    is_over = position.stage in (work.Stage.FINISHED, work.Stage.WITHDRAWN)
    return _forget_browser(response, study) if is_over and not study.on_prolific else response


# No cookie gives this view any authority, so there is nothing for another site to forge.
@csrf_exempt
@login_not_required
@require_POST
def answers(request: HttpRequest, key: str) -> JsonResponse:
    """Takes `pair` and `outcome`, or nothing, and returns the pairs to show next."""
    act = partial(work.resume, key)
    if request.POST:
        form = AnswerForm(request.POST)
        if not form.is_valid():
            return JsonResponse({"detail": _("Send a pair's id, and an outcome of 1, -1 or 0.")}, status=400)
        act = partial(work.answer, key, form.cleaned_data["pair"], form.cleaned_data["outcome"])
    try:
        return JsonResponse(_state(act()))
    except Worker.DoesNotExist:
        raise Http404 from None
    except work.TooFastError:
        return JsonResponse(
            {"detail": _("Too many answers at once.")}, status=429, headers={"Retry-After": "1"}
        )


@login_not_required
def face(request: HttpRequest, key: str, pair_id: int, side: str) -> FileResponse:
    """A face is served only while its pair is on this worker's page, unanswered."""
    pairs = Assignment.objects.filter(worker__key=key, outcome=None, worker__shown_through__gte=pair_id)
    states = Q(worker__study__state=Study.State.OPEN) | Q(worker__source=Worker.Source.PREVIEW)
    pair = get_object_or_404(pairs.filter(states).select_related("gold"), pk=pair_id)
    if pair.gold:
        image = pair.gold.more if (side == "a") == (pair.expected == 1) else pair.gold.less
        return FileResponse(io.BytesIO(image), content_type="image/jpeg", filename="face.jpg")
    subject_id = pair.left_id if side == "a" else pair.right_id
    if subject_id is None or not Subject.objects.filter(pk=subject_id).for_crowd().exists():
        # Restricted or merged since the pair was dealt. The page asks again and gets another.
        pair.delete()
        raise Http404
    return subject_portrait_response(subject_id)


@login_not_required
def withdraw(request: HttpRequest, key: str) -> HttpResponse:
    worker = _get_worker(key)
    has_proof = constant_time_compare(request.GET.get("proof", ""), joining.withdrawal_proof(worker))
    if worker.platform_id and not (has_proof or _is_own_browser(request, worker)):
        raise RefusedInputError(
            _("To withdraw, use the address that you kept, or open your submission on Prolific.")
        )
    if request.method == "POST":
        joining.withdraw(worker)
        return redirect("crowd:work", key)
    return render(request, "crowd/withdraw.html", {"study": worker.study, "worker": worker})


def _state(position: work.Position) -> dict[str, Any]:
    worker, size = position.worker, position.study.batch_size
    base = reverse("crowd:work", args=[worker.key])
    before = max(worker.goal - size, 0)
    return {
        "stage": position.stage,
        "done": worker.answered - before,
        "total": worker.quota - before,
        "pairs": [
            {
                "id": pair.pk,
                "attribute": pair.attribute,
                "faces": [f"{base}{pair.pk}/{side}.jpg" for side in "ab"],
            }
            for pair in position.pairs
        ],
    }


def _wording(attributes: list[str]) -> dict[str, dict[str, str]]:
    return {
        words.key: {
            **{part: str(getattr(words, part)) for part in ("name", "less", "more", "hint")},
            "lessPicture": static(words.less_picture),
            "morePicture": static(words.more_picture),
        }
        for words in map(WORDING.__getitem__, attributes)
    }


def _practice(attributes: list[str]) -> list[dict[str, Any]]:
    """Questions on the illustrations, half of them with each answer."""
    keys = (random.sample(attributes, len(attributes)) * 2)[:PRACTICE_QUESTIONS]
    outcomes = [outcome for _pair in range(PRACTICE_QUESTIONS // 2) for outcome in random.sample((-1, 1), 2)]
    return [{"attribute": key, "outcome": outcome} for key, outcome in zip(keys, outcomes, strict=False)]
