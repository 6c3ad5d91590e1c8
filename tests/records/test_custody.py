import pytest
from django.urls import reverse

from records.gallery import custody, galleries
from semface_core.errors import RefusedInputError


def test_whoever_creates_a_casework_gallery_is_its_custodian(investigator, outsider):
    gallery = galleries.create_gallery(name="custody", purpose="casework", by=investigator)
    assert gallery.is_browsable_by(investigator)
    assert not gallery.is_browsable_by(outsider)


def test_only_the_first_custodian_can_name_themselves(administrator, officer):
    gallery = galleries.create_gallery(name="custody", purpose="casework")
    custody.name_custodian(gallery, officer, by=officer)
    with pytest.raises(RefusedInputError, match="someone else must name you"):
        custody.name_custodian(gallery, administrator, by=administrator)
    with pytest.raises(RefusedInputError, match="needs a custodian"):
        custody.end_custody(gallery, officer, by=administrator)


def test_custody_that_has_ended_opens_nothing_and_stays_on_record(investigator, officer):
    gallery = galleries.create_gallery(name="custody", purpose="casework", by=investigator)
    custody.name_custodian(gallery, officer, by=investigator)
    custody.end_custody(gallery, investigator, by=officer)
    assert not gallery.is_browsable_by(investigator)
    assert gallery.custodians.filter(user=investigator).exists()


def test_others_see_the_faces_that_witnesses_saw_and_no_searchable_one(casework_gallery, client_of, outsider):
    def status(name):
        subject = casework_gallery.subjects.get(name=name)
        return client.get(reverse("gallery:portrait", args=[casework_gallery.pk, subject.pk])).status_code

    client = client_of(outsider)
    assert (status("ref-00"), status("person-00")) == (200, 404)
