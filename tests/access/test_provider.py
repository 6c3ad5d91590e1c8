"""Against an OpenID Connect server on loopback."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests
from django.test import Client

from records.accounts import tokens, users
from records.accounts.models import User
from semface_core.errors import RefusedInputError
from tests.services import LOOPBACK, free_port, wait_for

pytestmark = [pytest.mark.django_db, pytest.mark.services]


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    port, script = free_port(), Path(__file__).with_name("provider_server.py")
    with subprocess.Popen([sys.executable, script, str(port), tmp_path_factory.mktemp("provider")]) as server:
        try:
            address = f"http://{LOOPBACK}:{port}"
            wait_for(lambda: requests.get(f"{address}/login/").ok, ignoring=requests.ConnectionError)
            yield address
        finally:
            server.terminate()


@pytest.fixture
def visit(issuer, settings):
    """Signs in there with these claims. Returns the browser and the address that it is sent back to."""
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "semface", "secret"
    settings.OIDC_ROLES = [("administrator", "it"), ("investigator", "cid")]

    device = requests.Session()

    def visit(wanted="/account/", **claims):
        client = Client()
        there = device.get(client.get("/sign-in/provider/", {"next": wanted}).url)
        assert there.text == "Who are you?", "even if this device has signed in there before"
        person = {"name": "u1", "claims": json.dumps({"preferred_username": "kim", **claims})}
        allowed = device.post(there.url, person, allow_redirects=False).headers["Location"]
        return client, device.get(urljoin(issuer, allowed), allow_redirects=False).headers["Location"]

    return visit


def come_back(client, address):
    return client.get(address, follow=True)


def test_groups_give_the_role_at_each_sign_in_and_losing_them_ends_access(visit):
    first, back = visit(groups=["canteen", "cid"], name="Kim Ode")
    assert come_back(first, back).redirect_chain == [("/account/", 302)]
    user = User.objects.get()
    assert (user.username, user.full_name, user.role) == ("kim", "Kim Ode", "investigator")
    page = come_back(*visit(groups=["cid", "it"], preferred_username="renamed", wanted="//elsewhere.example"))
    assert page.redirect_chain == [("/", 302)]
    assert User.objects.values_list("username", "role").get() == ("kim", "administrator")

    tokens.issue(user, name="script")
    assert "none of the groups" in come_back(*visit(groups=["canteen"])).text
    assert first.get("/account/").status_code == 302
    assert not user.api_tokens.exists()


def test_the_provider_never_opens_a_local_account_nor_a_password_one_of_its_own(visit, administrator):
    page = come_back(*visit(groups=["cid"], preferred_username="administrator"))
    assert not page.context["user"].is_authenticated
    come_back(*visit(groups=["cid"]))
    with pytest.raises(RefusedInputError, match="organisation"):
        users.reset_password(User.objects.get(username="kim"), by=administrator)
    User.objects.filter(username="kim").update(is_active=False)
    assert "closed your account" in come_back(*visit(groups=["cid"])).text


def test_an_answer_works_only_in_the_browser_that_asked(visit):
    _client, back = visit(groups=["cid"])
    assert "start again" in come_back(Client(), back).text
    assert not User.objects.exists()


def test_a_provider_that_is_down_is_named(visit, settings, client):
    settings.OIDC_ISSUER = f"http://{LOOPBACK}:{free_port()}"
    assert "cannot be reached" in client.get("/sign-in/provider/", follow=True).text
