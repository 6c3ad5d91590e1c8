import pytest
from django.urls import reverse

from retrieval.searches import searches
from semface_core.search.testimony import Testimony
from tests.browser import assert_accessible
from tests.search.support import origin, statements

pytestmark = pytest.mark.browser


def test_staff_read_a_result_check_it_and_set_the_noise(open_page, rated_gallery, administrator):
    answers = statements(rated_gallery, "person-03")
    witnesses = [
        Testimony(
            label,
            comparisons=[(key, face, sign if key == "nose_width" else was) for key, face, was in answers],
        )
        for label, sign in (("W-1", 1), ("W-2", -1))
    ]
    search = searches.search_by_testimony(origin(rated_gallery, administrator), witnesses)
    page = open_page(administrator)
    page.goto(reverse("searches:list"))
    page.get_by_role("link", name=str(search)).click()
    assert page.locator(".candidate h3").first.inner_text() == "person-03"
    assert "Fits:" in page.locator(".candidate").first.inner_text()
    page.get_by_role("button", name="Check by computing it again").click()
    page.get_by_text("the result is the same").wait_for()
    page.get_by_text("Compare the witnesses").click()
    assert_accessible(page)

    page.get_by_role("link", name="person-03").click()
    page.get_by_text("This face beside the description").wait_for()
    assert_accessible(page)

    page.goto(reverse("searches:noise", args=[rated_gallery.pk]))
    page.get_by_label("Nose width: Memory noise").fill("0.9")
    page.get_by_role("button", name="Adopt these levels").click()
    assert page.get_by_label("Nose width: Memory noise").input_value() == "0.9"
    assert_accessible(page)
