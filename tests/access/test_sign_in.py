import re
import time
from base64 import b32decode, b64encode
from datetime import timedelta
from io import StringIO

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from django_otp.oath import totp
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from records.accounts import idleness, tokens, users
from records.accounts.models import ApiToken, AuditEvent
from tests.browser import assert_accessible
from tests.support import PASSWORD

API = "/api/galleries/"


def sign_in(client, password=PASSWORD, username="researcher", **more):
    return client.post("/sign-in/", {"username": username, "password": password, **more})


def is_in(client):
    page, api = client.get("/account/").status_code == 200, client.get(API).status_code == 200
    assert page == api
    return page


def bearing(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)


def output_of(*command):
    return call_command(*command, stdout=(out := StringIO())) or out.getvalue().strip()


def code(key, steps_ahead=0):
    return f"{totp(key, drift=steps_ahead):06}"


def turn_on_two_factor(client):
    shown = re.search(r'id="key">(.*?)<', client.get("/account/two-factor/").text)[1]
    key = b32decode(shown.replace(" ", ""))
    assert client.post("/account/two-factor/", {"code": code(key), "password": PASSWORD}).context["codes"]
    return key


@pytest.fixture
def key(client_of, researcher):
    return turn_on_two_factor(client_of(researcher))


def lock_out(client):
    assert [sign_in(client, "wrong").status_code for _try in range(5)] == [200, 200, 200, 200, 429]


def test_five_wrong_passwords_lock_that_name_at_that_address_only(client, researcher, investigator):
    lock_out(client)
    assert sign_in(client).status_code == 429
    assert not is_in(client)
    assert AuditEvent.objects.filter(action="user.locked_out").count() == 1
    assert sign_in(Client(REMOTE_ADDR="127.0.0.2")).status_code == 302
    assert sign_in(client, username="investigator").status_code == 302


def test_a_lock_out_ends_by_itself(client, researcher):
    lock_out(client)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in(client).status_code == 302


def test_reset_access_lets_in_someone_locked_out_and_without_their_phone(client, key):
    lock_out(client)
    sign_in(client, output_of("reset_access", "researcher"))
    assert is_in(client)


def test_the_password_alone_opens_no_page_and_no_api_route(client, key):
    assert sign_in(client, next="/galleries/").url == "/sign-in/code/"
    assert not is_in(client)
    basic = b64encode(f"researcher:{PASSWORD}".encode()).decode()
    assert client.get(API, headers={"Authorization": f"Basic {basic}"}).status_code == 403
    spaced = " ".join(code(key, 1))
    assert client.post("/sign-in/code/", {"code": spaced}).url == "/galleries/"
    assert is_in(client)


def test_a_code_works_once_and_wrong_ones_slow_the_next_try(client, key):
    first, used = Client(), code(key, 1)
    sign_in(first)
    first.post("/sign-in/code/", {"code": used})
    sign_in(client)
    assert "wrong or has been used" in client.post("/sign-in/code/", {"code": used}).text
    TOTPDevice.objects.update(last_t=-1, throttling_failure_count=10)
    assert "Too many wrong codes" in client.post("/sign-in/code/", {"code": used}).text
    assert is_in(first)
    assert not is_in(client)


def test_a_code_is_no_use_without_the_current_password(client, key, researcher):
    assert client.post("/sign-in/code/", {"code": code(key, 1)}).url == "/sign-in/"
    sign_in(client)
    users.reset_password(researcher)
    client.post("/sign-in/code/", {"code": code(key, 1)})
    assert not is_in(client)


def test_turning_two_factor_on_ends_other_sessions_and_tokens(client_of, researcher):
    here, elsewhere = client_of(researcher), client_of(researcher)
    script = bearing(tokens.issue(researcher, name="script"))
    turn_on_two_factor(here)
    assert is_in(here)
    assert not is_in(elsewhere)
    assert script.get(API).status_code == 403


def test_turning_two_factor_off_takes_both_factors_or_an_administrator(client_of, researcher, administrator):
    client = client_of(researcher)
    key = turn_on_two_factor(client)
    assert 'id="key"' not in client.get("/account/two-factor/").text
    client.post("/account/two-factor/", {"code": code(key, 1), "password": "wrong"})
    client.post("/account/two-factor/", {"code": "x", "password": PASSWORD})
    assert sign_in(Client()).url == "/sign-in/code/"
    client_of(administrator).post(f"/users/{researcher.pk}/two-factor/")
    assert sign_in(Client()).url == "/"


def test_a_recovery_code_signs_in_once_and_new_ones_replace_the_rest(client_of, researcher):
    def enters_with(recovery_code):
        StaticDevice.objects.update(throttling_failure_count=0)
        sign_in(client := Client())
        client.post("/sign-in/code/", {"code": recovery_code})
        return is_in(client)

    own = client_of(researcher)
    key = turn_on_two_factor(own)
    first, second, *_rest = StaticToken.objects.values_list("token", flat=True)
    assert [enters_with(first.upper()), enters_with(first)] == [True, False]
    page = own.post("/account/two-factor/", {"code": code(key, 1), "password": PASSWORD, "new_codes": "1"})
    assert [enters_with(second), enters_with(page.context["codes"][0])] == [False, True]


def test_where_two_factor_is_required_a_password_opens_only_its_set_up(settings, client, researcher):
    settings.REQUIRE_TWO_FACTOR = True
    sign_in(client)
    assert {client.get(url).url for url in ("/", API, "/account/tokens/")} == {"/account/two-factor/"}
    turn_on_two_factor(client)
    assert is_in(client)


def test_a_token_is_shown_once_stored_hashed_and_works_until_revoked(client_of, researcher, investigator):
    client = client_of(researcher)
    secret = client.post("/account/tokens/", {"name": "script", "days": 7}).context["secret"]
    assert secret not in client.get("/account/tokens/").text + str(ApiToken.objects.values().get())
    assert bearing(secret).post(API, {"name": "made"}).status_code == 201
    assert bearing(secret).get("/account/tokens/").status_code == 302
    revoke = f"/account/tokens/{ApiToken.objects.get().pk}/revoke/"
    assert client_of(investigator).post(revoke).status_code == 404
    client.post(revoke)
    assert "revoked" in bearing(secret).get(API).json()["detail"]


@pytest.mark.parametrize("event", ["expiry", "deactivation", "new password"])
def test_a_token_ends_with(event, researcher, administrator):
    script = bearing(output_of("create_token", "researcher"))
    assert script.get(API).status_code == 200
    if event == "expiry":
        ApiToken.objects.update(expires_at=timezone.now())
    elif event == "deactivation":
        users.change_user(researcher, full_name="", role=researcher.role, is_active=False, by=administrator)
    else:
        users.reset_password(researcher)
    assert script.get(API).status_code == 403


def let_minutes_pass(client, minutes):
    session = client.session
    session[idleness.ACTIVE_AT] -= 60 * minutes
    session.save()


def test_activity_keeps_a_session_but_a_timer_does_not(client_of, researcher):
    client = client_of(researcher)
    for _turn in range(2):
        let_minutes_pass(client, 20)
        assert client.get("/account/").status_code == 200
    let_minutes_pass(client, 20)
    assert client.get(API, headers={"X-Background": "1"}).status_code == 200
    let_minutes_pass(client, 20)
    assert client.get(API).status_code == 403
    assert "away for a while" in client.get("/account/", follow=True).text
    sign_in(client)
    assert is_in(client)


def test_a_time_out_leaves_the_rest_of_the_session(client_of, researcher):
    client = client_of(researcher)
    session = client.session
    session.update({"kept": 1, idleness.ACTIVE_AT: time.time() - 3600})
    session.save()
    assert not is_in(client)
    assert client.session["kept"] == 1


@pytest.mark.browser
def test_setting_up_two_factor_and_a_token_in_a_browser(open_page, researcher):
    page = open_page(researcher)
    page.goto("/account/")
    page.get_by_role("link", name="Set it up").click()
    assert_accessible(page)
    key = b32decode(page.inner_text("#key").replace(" ", ""))
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_label("Six-digit code").fill(code(key))
    page.get_by_role("button", name="Turn it on").click()
    assert_accessible(page)
    page.get_by_role("link", name="I have kept them").click()
    page.get_by_role("link", name="Manage tokens").click()
    page.get_by_label("What it is for").fill("Nightly import")
    page.get_by_role("button", name="Make a token").click()
    assert bearing(page.input_value("#secret")).get(API).status_code == 200
    assert_accessible(page)
