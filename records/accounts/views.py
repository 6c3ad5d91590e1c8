from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts import two_factor, users
from records.accounts.access import staff
from records.accounts.forms import NewUserForm, UserForm
from records.accounts.models import Role, User


def user_list(request: HttpRequest) -> HttpResponse:
    administrator = staff(request, Role.ADMINISTRATOR)
    form = NewUserForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            user, password = users.create_user(**form.cleaned_data, by=administrator)
            return render(request, "accounts/password_issued.html", {"member": user, "password": password})
    return render(
        request, "accounts/users.html", {"form": form, "page": page_of(request, User.objects.all())}
    )


def user_detail(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator = staff(request, Role.ADMINISTRATOR)
    member = get_object_or_404(User, pk=user_id)
    form = UserForm(posted(request), instance=member)
    if form.is_valid():
        with refusals_shown_on(form):
            users.change_user(member, **form.cleaned_data, by=administrator)
            messages.success(request, _("Saved."))
            return redirect("accounts:users")
    return render(
        request,
        "accounts/user.html",
        {"form": form, "member": member, "two_factor": two_factor.is_on(member)},
    )


@require_POST
def reset_password(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator = staff(request, Role.ADMINISTRATOR)
    member = get_object_or_404(User, pk=user_id)
    password = users.reset_password(member, by=administrator)
    return render(request, "accounts/password_issued.html", {"member": member, "password": password})


@require_POST
def reset_two_factor(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator = staff(request, Role.ADMINISTRATOR)
    member = get_object_or_404(User.objects.exclude(pk=administrator.pk), pk=user_id)
    two_factor.turn_off(member, by=administrator)
    messages.success(request, _("Two-factor sign-in is off for this user."))
    return redirect("accounts:user", member.pk)
