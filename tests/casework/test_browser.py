import zipfile

import pytest

from records.cases.models import Case
from retrieval.interviews.ranking import rank
from tests.browser import assert_accessible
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
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("heading", name="Receipt").wait_for()
    run_jobs()
    page.get_by_text("Traces overwritten").wait_for()
