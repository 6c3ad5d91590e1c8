"""The whole product in one browser session: upload, label, retrain, interview, rank."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from labelling.crowd.models import Comparison
from records.gallery.models import Gallery
from tests import support
from tests.browser import PHONE, assert_accessible
from tests.crowd.test_browser import READY, pass_tutorial
from tests.interviews import pages
from tests.interviews.pages import press

ANSWERS = 8


def upload(page, role, prefix, numbers, extra=()):
    files = [(f"{prefix}-{count:02}.jpg", support.photo(number)) for count, number in enumerate(numbers)]
    page.get_by_label("Photos, zip files or a manifest").set_input_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in (*files, *extra)]
    )
    page.get_by_label(role).check()
    press(page, "Upload and enrol")
    expect(page.get_by_role("link", name=f"{prefix}-00")).to_be_visible()


@pytest.mark.browser
def test_from_upload_to_a_ranked_list(open_page, background_worker, administrator):
    page = open_page()
    page.goto("/")
    assert_accessible(page)
    page.get_by_label("Username").fill("administrator")
    page.get_by_label("Password").fill(support.PASSWORD)
    press(page, "Sign in")
    page.get_by_role("link", name="New gallery").click()
    page.get_by_label("Name", exact=True).fill("Volunteers")
    press(page, "Create gallery")
    assert_accessible(page)
    upload(page, "References", "ref", range(support.REFERENCES))
    page.get_by_role("link", name="Enrol more").click()
    upload(
        page,
        "Searchable",
        "person",
        range(support.REFERENCES, len(support.faces())),
        [("note.jpg", b"hello")],
    )
    expect(page.get_by_role("row", name="note.jpg")).to_contain_text("Refused")
    assert_accessible(page)

    page.get_by_role("link", name="Studies", exact=True).click()
    page.get_by_role("link", name="New study on Volunteers").click()
    page.get_by_label("Title").fill("Noses")
    page.get_by_label("Answers in a batch").fill(str(ANSWERS))
    for box in page.locator("[name=attributes]").all():
        box.set_checked(box.get_attribute("value") == "nose_width")
    press(page, "Save as a draft")
    press(page, "Open the study")
    worker = open_page(viewport=PHONE)
    worker.goto(page.get_by_label("Link for workers").input_value())
    pass_tutorial(worker)
    for _ in range(ANSWERS):
        worker.locator(READY).click()
    expect(worker.get_by_role("heading", name="Thank you")).to_be_visible()

    gallery = Gallery.objects.get()
    page.goto(gallery.get_absolute_url())
    assert_accessible(page)
    page.get_by_role("link", name="Training").click()
    press(page, "Retrain now")
    labels_used = page.locator(".stats div", has_text="Labels used").locator("dd")
    assert Comparison.objects.count() > 0
    expect(labels_used).to_have_text(str(Comparison.objects.count()))
    assert_accessible(page)

    page.goto("/interviews/new/")
    press(page, "Set up the interview")
    press(page, "Hand over this device")
    pages.describe(page)
    pages.reach_the_comparisons(page, "person-02")
    pages.recall(page, "person-02")
    pages.seal(page)
    page.get_by_role("link", name="Staff sign-in").click()
    page.get_by_label("Username").fill("administrator")
    page.get_by_label("Password").fill(support.PASSWORD)
    press(page, "Sign in")
    press(page, "Rank the gallery")

    leads = page.locator(".candidate h3")
    expect(leads).to_have_count(support.SEARCHABLE)
    assert "person-02" in [name.strip() for name in leads.all_inner_texts()[:2]]
    for address in (gallery.subjects.first().get_absolute_url(), "/", "/api/"):
        page.goto(address)
        assert_accessible(page)


def test_the_web_process_starts_without_the_model_libraries():
    script = "import sys, semface_site.wsgi, semface_site.urls; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "records.gallery.views" in loaded
    assert not {"torch", "ai_edge_litert", "onnxruntime", "sklearn"} & set(loaded.split())
