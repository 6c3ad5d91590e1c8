from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from records.accounts.access import staff
from records.accounts.models import Role
from semface_site.dashboard import overview
from semface_site.dashboard.api_reference import reference


def home(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    galleries = overview.galleries_of(user)
    context = {
        "galleries": galleries,
        "demo": next((gallery for gallery, snapshot in galleries if gallery.is_demo and snapshot), None),
        "may_enrol": user.acts_as(Role.RESEARCHER, Role.INVESTIGATOR),
        "may_train": user.acts_as(Role.RESEARCHER),
        **(overview.crowd_activity(user) if user.acts_as(Role.RESEARCHER) else {}),
        **overview.background_work(user),
    }
    return render(request, "dashboard/home.html", context)


def api_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/api.html", reference())
