import pytest
from playwright.sync_api import expect

from records.gallery.models import Subject
from tests.browser import assert_accessible

pytestmark = pytest.mark.browser


def test_an_export_is_previewed_applied_and_put_right(
    open_page, background_worker, gallery, researcher, export, model_runs, monkeypatch
):
    monkeypatch.setattr("records.gallery.references.lacks_references", lambda gallery: False)
    (export / "list.csv").write_text(
        "Ref,PNC ID,Name,DOB,Height,Photo\n"
        "1,a,Ann Lee,03/04/1981,5ft 6,0.jpg\n1,a,Ann Lee,03/04/1981,,1.jpg\n2,b,Ann Lee,,1.80,2.jpg\n"
    )
    page = open_page(researcher)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/galleries/{gallery.pk}/enrol/")
    page.get_by_label("Photos, zip files").set_input_files([export / "list.csv", *export.glob("photos/*")])
    page.get_by_role("button", name="Upload and enrol").click()
    expect(page.get_by_text("Choose it below")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Key", exact=True).select_option("Ref")
    page.get_by_label("Order in dates").select_option("day-first")
    page.get_by_role("button", name="Preview again").click()
    expect(page.get_by_text("Date of birth: 3 Apr 1981; Height: 168 cm").first).to_be_visible()
    assert_accessible(page)
    assert not Subject.objects.exists()

    page.get_by_role("button", name="Apply").click()
    page.get_by_role("link", name="Look and decide").click()
    assert_accessible(page)
    page.get_by_role("link", name="Someone else").click()
    page.get_by_label("The other person's key").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Another subject has the key")
    assert_accessible(page)
    page.get_by_label("The other person's key").fill("3")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Edit the record").click()
    page.get_by_label("Height").fill("5.6")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("is not a height")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Key of the record that stays").fill("1")
    page.get_by_role("button", name="Merge into that record").click()
    assert_accessible(page)
    page.get_by_role("button", name="Undo the merge").click()
    expect(page.get_by_text("They are two subjects again.")).to_be_visible()
    assert {subject.key: subject.photos.count() for subject in Subject.objects.all()} == dict.fromkeys(
        "123", 1
    )
