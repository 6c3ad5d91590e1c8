import re
import zipfile

import pytest
from django.db.models import Value
from django.db.models.functions import Concat
from django.utils import timezone

from aggregation.models import Face
from oversight.protection.purging import purge
from records.accounts.models import User
from records.cases import cases
from records.cases.models import Case
from records.gallery.galleries import change_gallery
from records.gallery.models import Gallery, Subject
from retrieval.interviews.ranking import rank
from retrieval.reviews import reviews
from tests.browser import PHONE, assert_accessible
from tests.casework.support import due_footage, search_by_appearance, video_with_people
from tests.interviews.support import sealed_interview

pytestmark = pytest.mark.browser


def review(page, search, verdict, reasons):
    page.goto(f"/searches/{search.pk}/candidates/1/reviews/")
    assert page.get_by_role("heading", level=1).inner_text().startswith("Candidate 1")
    page.get_by_label(verdict).check()
    page.get_by_label("Your reasons").fill(reasons)
    page.get_by_role("button", name="Record my review").click()


def test_from_a_new_case_to_disclosure_and_erasure(
    open_page, casework_gallery, investigator, colleague, officer, run_jobs, tmp_path
):
    page = open_page(investigator)
    page.goto("/cases/")
    page.get_by_role("link", name="Open a case").click()
    page.get_by_label("Case reference").fill("CR-2041")
    page.get_by_label("Purpose").fill("Robbery at a petrol station. The cashier saw the face.")
    page.get_by_role("button", name="Open the case").click()
    page.get_by_role("link", name="Record one").click()
    page.get_by_label("Gallery").select_option(label="custody")
    page.get_by_label("Granted by").fill("Duty inspector")
    page.get_by_label("Basis").fill("Order 17")
    page.get_by_role("button", name="Record it").click()
    page.get_by_label("Add a colleague").select_option(label="colleague")
    page.get_by_role("button", name="Assign").click()

    case = Case.objects.get()
    search = rank(
        [sealed_interview(casework_gallery, investigator, "person-02", 16, case=case)], by=investigator
    )
    name = search.candidates.first().subject.name
    review(open_page(colleague), search, "Worth following up", "The nose and the brows fit.")
    review(page, search, "Worth following up", "Most features agree. The chin does not.")
    assert page.get_by_role("heading", level=1).inner_text().startswith(name)
    page.get_by_label("Independent evidence").fill("A fingerprint on the till, exhibit 4.")
    page.get_by_role("button", name="Record the lead").click()
    assert_accessible(page)

    page.get_by_role("link", name="CR-2041").click()
    assert_accessible(page)
    page.get_by_role("link", name="Disclosure").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the redacted copy").click()
    download.value.save_as(tmp_path / "bundle.zip")
    page.get_by_label("Bundle", exact=True).set_input_files(tmp_path / "bundle.zip")
    page.get_by_role("button", name="Replay").click()
    page.get_by_text("Same ranking").wait_for()
    assert_accessible(page)

    zipfile.ZipFile(tmp_path / "bundle.zip").extractall(tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert_accessible(page)

    page = open_page(officer)
    page.goto("/protection/")
    page.get_by_label("Name or id").fill(name)
    page.get_by_role("button", name="Look up").click()
    assert_accessible(page)
    page.get_by_role("link", name=name).click()
    assert_accessible(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Restrict now, erase later").click()
    page.get_by_text("An open case relies on this record").wait_for()
    cases.set_open(case, False, by=investigator)
    purge()
    run_jobs()
    page.reload()
    page.get_by_text("Traces overwritten").wait_for()

    page = open_page(investigator)
    page.goto(case.get_absolute_url())
    page.get_by_text("2 reviews went too. So did 1 lead.").wait_for()
    assert_accessible(page)

    due_footage(investigator)
    change_gallery(casework_gallery, expires_on=timezone.localdate())
    page = open_page(officer)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/")
    page.get_by_text("19 people will be erased").wait_for()
    assert_accessible(page)
    page.get_by_role("main").get_by_role("link", name="Data protection").click()
    assert_accessible(page)
    page.get_by_role("button", name="Delete video").click()
    page.get_by_text("Video files").wait_for()


def test_the_desk_with_long_names_from_the_home_page_to_a_report_of_two_pages(
    open_page, search, case, investigator, colleague
):
    Case.objects.update(reference="R" * 100)
    Gallery.objects.update(name="G" * 100)
    User.objects.update(full_name="U" * 200)
    Subject.objects.update(name=Concat("name", Value("N" * 180)))
    video = video_with_people(investigator, case)
    clip = search_by_appearance(case, search.gallery, investigator, search.candidates.first().subject.name)
    lookup = video.lookups.create(gallery=search.gallery, search=clip, created_by=investigator)
    lookup.faces.set(Face.objects.all())
    reviews.review(clip.candidates.first(), verdict="follow_up", reasons="W" * 300, by=colleague)

    page = open_page(investigator)
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("region", name="Reviews that wait for you").get_by_role("link").click()
    assert_accessible(page)
    page.get_by_role("link", name="Review Candidate 1").first.click()
    page.get_by_label("Zoom", exact=True).fill("2")
    page.get_by_role("button", name="Frame 2").click()
    pane = page.locator(".pane").first.bounding_box()
    sizes = [image.bounding_box()["width"] for image in page.locator(".pane img").all()]
    assert sizes == pytest.approx([2 * pane["width"]] * 2, abs=1)
    page.get_by_role("radiogroup", name="Nose").get_by_label("Alike").check()
    assert_accessible(page)
    page.get_by_label("Worth following up").check()
    page.get_by_label("Your reasons").fill("The nose fits.")
    page.get_by_role("button", name="Record my review").dblclick()
    page.get_by_text("You would both follow this person up").wait_for()

    page.get_by_role("link", name="Short list").click()
    page.get_by_text("Rank by a witness and a clip together").click()
    page.get_by_role("button", name="Rank by both").click()
    page.get_by_role("heading", name=f"Search {clip.pk + 1}").wait_for()
    page.goto(f"/cases/{case.pk}/report/")
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("They had also searched or reviewed").wait_for()
    assert_accessible(page)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 2

    page.set_viewport_size(PHONE)
    pages = (case, clip, search, search.interviews.get(), video, search.gallery)
    lists = (
        "/cases/",
        "/searches/",
        "/interviews/",
        "/videos/",
        "/galleries/",
        f"/cases/{case.pk}/disclosure/",
    )
    reviewed = (f"/searches/{clip.pk}/candidates/1/", f"/searches/{clip.pk}/candidates/1/reviews/")
    too_wide = []
    for url in (
        *(each.get_absolute_url() for each in pages),
        *lists,
        *reviewed,
        f"/cases/{case.pk}/reviews/",
    ):
        assert page.goto(url).ok, url
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            too_wide.append(url)
    assert not too_wide
