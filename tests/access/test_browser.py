"""A device that passes from staff to a witness, in a browser whose back-forward cache is on."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from retrieval.interviews import planning
from tests import support
from tests.interviews.pages import press

pytestmark = pytest.mark.browser
STAFF_PAGE = "Your account"


def sign_in(page, user):
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill(support.PASSWORD)
    page.get_by_role("button", name="Sign in").dblclick()
    expect(page.locator(".account-menu")).to_be_visible()


def go_back(page):
    """Playwright's own would wait for a load, which a cached page never has."""
    page.evaluate("setTimeout(() => history.back())")


def test_back_from_a_dead_link_shows_no_staff_page(open_page, investigator):
    page = open_page(investigator)
    page.goto(reverse("accounts:account"))
    page.goto(reverse("interviews:witness", args=["expired"]))
    go_back(page)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_witnesss_tab_shows_no_staff_page_until_someone_signs_in_there(
    open_page, rated_gallery, investigator
):
    interview = planning.plan_interview(gallery=rated_gallery, form="short", by=investigator)
    page = open_page(investigator)
    left_open = page.context.new_page()
    left_open.goto(reverse("accounts:account"))
    page.goto(interview.get_absolute_url())
    page.get_by_role("button", name="Hand over this device").dblclick()
    expect(page.get_by_role("heading", name="Before you begin")).to_be_visible()

    sign_in(left_open, investigator)
    page.bring_to_front()
    go_back(page)
    expect(left_open.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.get_by_role("heading", name="Before you begin")).to_be_visible()

    page.goto(reverse("accounts:account"))
    sign_in(page, investigator)
    expect(page.get_by_role("heading", name=STAFF_PAGE)).to_be_visible()


def test_a_reload_shows_the_same_link_and_leaves_it_working(open_page, rated_gallery, investigator):
    page = open_page(investigator)
    page.goto(
        planning.plan_interview(gallery=rated_gallery, form="short", by=investigator).get_absolute_url()
    )
    press(page, "Make a link for another device")
    link = page.get_by_label("Link", exact=True).input_value()
    page.reload()
    assert page.get_by_label("Link", exact=True).input_value() == link
    assert open_page().goto(link).ok
