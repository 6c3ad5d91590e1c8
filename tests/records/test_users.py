from django.core.management import call_command
from django.urls import reverse

from records.accounts.models import AuditEvent, User
from tests.support import PASSWORD


def sign_in(client, username, password):
    return (
        client.post(reverse("accounts:sign_in"), {"username": username, "password": password}).status_code
        == 302
    )


def test_signing_in_needs_the_password_and_is_audited(client, researcher):
    assert not sign_in(client, "researcher", "wrong")
    assert sign_in(client, "researcher", PASSWORD)
    assert AuditEvent.objects.filter(actor="researcher", action="user.signed_in").exists()


def test_a_new_user_signs_in_with_the_password_shown_once(client, client_of, administrator):
    page = client_of(administrator).post(
        reverse("accounts:users"), {"username": "ada", "role": "investigator"}
    )
    assert sign_in(client, "ada", page.context["password"])


def test_the_command_prints_a_working_password(client, db, capsys):
    call_command("create_user", "ada", role="researcher")
    assert sign_in(client, "ada", capsys.readouterr().out.strip())


def test_only_an_administrator_manages_users(client_of, researcher):
    response = client_of(researcher).post(
        reverse("accounts:users"), {"username": "ada", "role": "administrator"}
    )
    assert response.status_code == 403
    assert not User.objects.filter(username="ada").exists()


def test_an_administrator_cannot_lock_themselves_out(client_of, administrator):
    url = reverse("accounts:user", args=[administrator.pk])
    assert (
        b"your own access"
        in client_of(administrator).post(url, {"role": "researcher", "is_active": "on"}).content
    )
    assert User.objects.get(pk=administrator.pk).is_administrator


def test_a_new_password_ends_the_users_sessions(client_of, administrator, researcher):
    signed_in = client_of(researcher)
    client_of(administrator).post(reverse("accounts:reset_password", args=[researcher.pk]))
    assert signed_in.get(reverse("dashboard:home")).status_code == 302
