from decimal import Decimal

import pytest
from playwright.sync_api import expect

from labelling.crowd.models import Comparison
from tests.browser import PHONE, assert_accessible
from tests.crowd.support import open_study, rate

pytestmark = pytest.mark.browser
READY = "[data-outcome='1'][aria-disabled=false]"


def pass_tutorial(page):
    page.get_by_label("I agree to take part").check()
    page.get_by_role("button", name="Take part").click()
    page.locator("[data-face] img").first.wait_for()
    while not page.locator("[data-start]").is_visible():
        is_more = "-more" in page.locator("[data-face] img").first.get_attribute("src")
        page.keyboard.press("1" if is_more else "3")
        assert page.get_by_text("Look again").is_visible()
        page.keyboard.press("3" if is_more else "1")
        if page.locator("[data-next]").is_visible():
            page.keyboard.press("Enter")
    page.get_by_role("button", name="Start").click()


def test_a_worker_on_a_phone_loses_no_answer_and_the_researcher_sees_them(
    rated_gallery, open_page, researcher
):
    study = open_study(rated_gallery, batch_size=6, batch_pay=Decimal("0.60"), budget=Decimal("6"))
    page = open_page(viewport=PHONE)
    page.goto(f"/crowd/join/{study.key}/")
    pass_tutorial(page)
    page.locator(READY).wait_for()
    assert_accessible(page)
    page.wait_for_load_state("networkidle")

    page.context.set_offline(True)
    for key in "12":
        page.locator(READY).wait_for()
        page.keyboard.press(key)
    page.get_by_text("No connection").wait_for()
    page.get_by_text("3 / 6").wait_for()
    address, context = page.url, page.context
    page.close()
    assert not Comparison.objects.exists()

    context.set_offline(False)
    page = context.new_page()
    page.goto(address)
    for _ in range(4):
        page.locator(READY).click()
    page.get_by_text("0.60 GBP").wait_for()
    assert list(Comparison.objects.order_by("pk").values_list("outcome", flat=True)) == [-1, 0, 1, 1, 1, 1]

    desk = open_page(researcher)
    desk.goto(f"/galleries/{rated_gallery.pk}/labels/import/")
    rows = b"worker,attribute,left,right,label\nann,nose_width,ref-00,ref-01,ref-01\n"
    desk.get_by_label("File", exact=True).set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows}
    )
    for button, report in (("Check the file", "Would add 1"), ("Import", "Added 1")):
        desk.get_by_role("button", name=button).click()
        desk.get_by_text(report).wait_for()
    rate(rated_gallery)
    desk.goto(study.get_absolute_url())
    assert desk.get_by_text("Faces along a scale").is_visible()
    assert_accessible(desk)


def test_a_worker_hears_of_missing_faces_and_finishes_on_prolific_before_doing_more(rated_gallery, open_page):
    pay = {"batch_pay": Decimal(1), "budget": Decimal(6), "completion_code": "C0DE"}
    study = open_study(rated_gallery, batch_size=2, **pay)
    page = open_page(viewport={"width": 667, "height": 331})
    page.route("**/crowd/work/**/*.jpg", lambda route: route.abort())
    page.context.route("https://app.prolific.com/**", lambda route: route.fulfill(body="Submitted"))
    page.goto(f"/crowd/join/{study.key}/?PROLIFIC_PID={'a' * 24}")
    pass_tutorial(page)
    page.get_by_text("The faces have not loaded").wait_for()
    page.unroute("**/crowd/work/**/*.jpg")
    for _ in range(2):
        for part in (page.locator(READY), page.locator("[data-face] img").last):
            expect(part).to_be_in_viewport(ratio=1, timeout=30_000)
        page.locator(READY).click()

    page.get_by_role("heading", name="Thank you").wait_for()
    expect(page.get_by_role("button", name="Do more")).to_be_hidden()
    page.get_by_role("link", name="Finish on Prolific").click()
    expect(page.get_by_role("button", name="Do more")).to_be_visible()
    assert_accessible(page)
