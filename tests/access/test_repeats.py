"""A double click or a reload writes once, and lands where the first click did."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest import mock

import pytest
from django.db import connection
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse
from django.utils import timezone

from foundation.jobs.registry import no_progress
from oversight.protection.erasure import erase
from oversight.protection.people import SubjectPerson
from records.accounts import repeats, tokens
from records.accounts.jobs import forget_old_submissions
from records.accounts.models import Submission
from records.cases.models import Case
from tests import support
from tests.access.calls import calls_on, prepared
from tests.access.world import World

A_WRITE = re.compile(r'(INSERT( OR IGNORE)? INTO|UPDATE|DELETE FROM) "(\w+)"')
TOKEN_FORM = {"name": "Nightly export", "days": 30}
# These carry no token. They answer with wherever the visitor now stands, and keep no second answer.
SAFE_TO_REPEAT = ("interviews:witness", "memory:trial", "crowd:answers")


def form_of(client, url, **fields):
    """As a browser would send it from a page that was loaded just now."""
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def secret_in(response):
    return re.search(rf"{tokens.PREFIX}[\w-]{{40,}}", response.text)[0]


@pytest.fixture
def browser(investigator):
    client = Client(enforce_csrf_checks=True)
    client.force_login(investigator)
    return client


@pytest.mark.parametrize("gallery_name", ["rated_gallery", "casework_gallery"])
def test_every_write_that_is_sent_twice_is_made_once(gallery_name, administrator, request):
    world, found = World(request.getfixturevalue(gallery_name), administrator), []
    for route, method in calls_on(world):
        if method == "GET" or hasattr(resolve(world.url(route)).func, "only_reads"):
            continue
        fields = {} if route.name in SAFE_TO_REPEAT else {"csrfmiddlewaretoken": get_token(HttpRequest())}
        naming = (
            {"headers": {"Idempotency-Key": "1"}} if route.name.startswith("api:") else {"fields": fields}
        )
        with prepared(world, route, method) as send:
            first = send(**naming)
            with CaptureQueriesContext(connection) as queries:
                second = send(**naming)
        written = {match[3] for query in queries if (match := A_WRITE.match(query["sql"]))}
        if "Content-Disposition" in first:
            is_same = second.status_code == 200
        elif route.name in SAFE_TO_REPEAT:
            # Each time that a face is on the screen is recorded.
            added = [query["sql"] for query in queries if query["sql"].startswith("INSERT")]
            is_same = second.status_code < 400 and all("interviews_showing" in sql for sql in added)
        else:
            answers = [(each.status_code, each.get("Location"), each.content) for each in (first, second)]
            is_same = answers[0] == answers[1] and not written
        if first.status_code >= 400 or not is_same:
            found.append(f"{method} {route.name}: {first.status_code}, {second.status_code}, wrote {written}")
    assert not found, "\n".join(found)


def test_two_clicks_that_arrive_together_wait_for_one_answer(transactional_db, browser, investigator):
    form = form_of(browser, reverse("accounts:tokens"), **TOKEN_FORM)

    def click(_number):
        client = Client(enforce_csrf_checks=True)
        client.cookies.update(browser.cookies)
        try:
            return secret_in(client.post(reverse("accounts:tokens"), form))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(click, range(4)))) == 1
    assert investigator.api_tokens.count() == 1


def test_a_form_from_a_fresh_page_or_with_other_contents_is_no_repeat(browser, investigator):
    url = reverse("accounts:tokens")
    form = form_of(browser, url, **TOKEN_FORM)
    for sent in (form, form | {"name": "Weekly export"}, form_of(browser, url, **TOKEN_FORM)):
        browser.post(url, sent)
    assert investigator.api_tokens.count() == 3


def test_a_secret_is_kept_unreadable_and_shown_again_only_to_its_user_and_for_an_hour(browser, investigator):
    url = reverse("accounts:tokens")
    form = form_of(browser, url, **TOKEN_FORM)
    secret = secret_in(browser.post(url, form))
    assert secret_in(browser.post(url, form)) == secret
    assert secret not in str(Submission.objects.values())
    assert Client().post(url, form).status_code == 409
    later = timezone.now() + repeats.KEEP_REPLIES + timedelta(seconds=1)
    with mock.patch("django.utils.timezone.now", return_value=later):
        assert browser.post(url, form).status_code == 409
        forget_old_submissions.handler(no_progress)
    assert (Submission.objects.get().reply, investigator.api_tokens.count()) == ("", 1)


def test_an_erasure_takes_the_pages_that_were_kept(browser, gallery):
    url = reverse("accounts:tokens")
    form = form_of(browser, url, **TOKEN_FORM)
    browser.post(url, form)
    erase(SubjectPerson(gallery.subjects.create(name="Ann", role="search")))
    assert browser.post(url, form).status_code == 409


def test_the_second_click_on_sign_in_gets_the_cookies_that_the_browser_dropped(investigator):
    first, second, url = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True), "/sign-in/"
    form = form_of(first, url, username="investigator", password=support.PASSWORD)
    second.cookies.load({name: cookie.value for name, cookie in first.cookies.items()})
    first.post(url, form)
    assert second.post(url, form, follow=True).context["user"] == investigator
    assert second.cookies["sessionid"]["httponly"]


def test_a_write_that_failed_can_be_sent_again(browser):
    browser.raise_request_exception, url = False, reverse("cases:new")
    form = form_of(browser, url, reference="CR-1", purpose="Burglary")
    with mock.patch("records.cases.cases.open_case", side_effect=ConnectionError):
        assert browser.post(url, form).status_code >= 500
    assert browser.post(url, form).url == Case.objects.get().get_absolute_url()


def test_an_api_call_without_a_key_is_acted_on_each_time(client_of, researcher, gallery):
    client, url = client_of(researcher), reverse("api:galleries")
    statuses = [client.post(url, {"name": "new"}, "application/json").status_code for _call in range(2)]
    assert statuses == [201, 400]


def test_a_button_whose_address_is_opened_says_what_to_do(browser):
    response = browser.get(reverse("accounts:sign_out"))
    assert (response.status_code, "press it again" in response.text) == (405, True)
