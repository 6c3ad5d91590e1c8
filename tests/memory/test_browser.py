import pytest

from records.gallery.models import Gallery
from retrieval.memory.models import Trial
from tests.browser import assert_accessible
from tests.interviews import pages

pytestmark = pytest.mark.browser


def test_a_visitor_is_the_witness_and_stays_signed_in(open_page, gallery, administrator, monkeypatch):
    monkeypatch.setattr("retrieval.memory.trials.DEMO_EXPOSURE_SECONDS", 2)
    Gallery.objects.update(is_demo=True)
    page = open_page(administrator)
    page.goto("/")
    page.get_by_role("link", name="Try it").click()
    pages.press(page, "Start")
    pages.press(page, "Show the face")
    page.get_by_alt_text("The face to remember").wait_for()
    pages.press(page, "Go to the interview")
    page.get_by_role("heading", name="Before you begin").wait_for()
    pages.describe(page)
    trial = Trial.objects.get()
    pages.reach_the_comparisons(page, trial.target.name)
    pages.recall(page, trial.target.name, 4)
    pages.press(page, "Finish early")
    pages.seal(page)
    page.get_by_role("link", name="Continue").click()
    page.get_by_role("heading", name="The face came in at number").wait_for()
    assert (
        page.locator(".leaders li")
        .nth(trial.outcomes.get(method="bayes").rank - 1)
        .get_by_text("You saw this")
        .is_visible()
    )
    assert page.get_by_role("row", name="With the faces you picked").is_visible()
    assert_accessible(page)
    page.get_by_role("link", name="See the investigator's side").click()
    page.get_by_role("button", name="Rank the gallery").wait_for()
    assert_accessible(page)
