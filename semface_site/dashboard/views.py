from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.views import SpectacularSwaggerSplitView

from records.accounts.access import staff
from records.accounts.models import Role
from records.cases import confirmations
from semface_site.dashboard import desks, overview


def home(request: HttpRequest) -> HttpResponse:
    """Each role has its own. An administrator's is a researcher's, with the queues and any casework."""
    user = staff(request)
    galleries = overview.galleries_of(user)
    context = {
        "galleries": galleries,
        "demo": next((gallery for gallery, snapshot in galleries if gallery.is_demo and snapshot), None),
        "may_enrol": user.acts_as(Role.RESEARCHER, Role.INVESTIGATOR),
        "may_train": user.acts_as(Role.RESEARCHER),
        "confirmations": confirmations.waiting_for(user),
        **overview.background_work(user),
    }
    if user.acts_as(Role.RESEARCHER):
        context |= overview.crowd_activity(user)
    if user.acts_as(Role.INVESTIGATOR):
        context |= desks.investigators(user)
    if user.role == Role.DATA_PROTECTION:
        context |= desks.officers()
    return render(request, "dashboard/home.html", context)


_VIEWER = SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="dashboard/api.html")


@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    """A plain view, so that a visitor is sent to sign in as on any other page."""
    return _VIEWER(request)
