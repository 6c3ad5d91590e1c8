import pytest
from playwright.sync_api import expect

from tests.aggregation.footage import KNOWN, clip
from tests.browser import assert_accessible

pytestmark = pytest.mark.browser


def test_from_upload_to_a_lead(open_page, investigator, rated_gallery, background_worker):
    expect.set_options(timeout=60_000)
    page = open_page(investigator)
    page.goto("/videos/")
    assert_accessible(page)
    chooser, button = (
        page.get_by_label("Video or stills"),
        page.get_by_role("button", name="Upload and analyse"),
    )
    chooser.set_input_files({"name": "notes.mp4", "mimeType": "video/mp4", "buffer": b"notes\n" * 99})
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("not a video")
    chooser.set_input_files({"name": "doorway.mp4", "mimeType": "video/mp4", "buffer": clip()})
    button.click()
    expect(page.get_by_role("heading", name="3 people")).to_be_visible()
    assert_accessible(page)

    player = page.locator("video")
    page.get_by_role("button", name="0:01.6 – 0:02.0").click()  # noqa: RUF001
    expect(player).to_have_js_property("seeking", False)
    assert player.evaluate("v => [v.currentTime, v.videoWidth]") == [pytest.approx(1.6, abs=0.01), 480]
    page.locator(".timeline").first.click()
    assert player.evaluate("v => v.currentTime") == pytest.approx(1, abs=0.05)

    page.get_by_role("link", name="Look up Person 1").click()
    page.get_by_role("checkbox", name="The frame at 0:00.2").check()
    page.get_by_role("button", name="Drop").click()
    expect(page.get_by_text("Weight 0.")).to_have_count(6)
    page.get_by_role("button", name="0:00.4", exact=True).click()
    expect(page.locator("[data-outline]")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text(KNOWN).first).to_be_visible()
