from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from labelling.crowd.importing import import_comparisons
from oversight.protection import removal
from oversight.protection.erasure import erase
from oversight.protection.models import Erasure, Kind
from oversight.protection.people import SubjectPerson
from oversight.protection.purging import purge
from records.cases import cases
from records.gallery.galleries import change_gallery
from records.gallery.models import Gallery
from retrieval.reviews import reviews
from retrieval.searches.searches import search_by_testimony
from semface_core.errors import SemFaceError
from tests.casework.support import authorised_case, review_twice
from tests.search.support import origin, simulated_gallery, witness_of


def in_days(days):
    return timezone.localdate() + timedelta(days=days)


def expire(gallery):
    Gallery.objects.filter(pk=gallery.pk).update(expires_on=in_days(-1))


def ids(subjects):
    return set(subjects.values_list("pk", flat=True))


@pytest.fixture
def custody(db):
    return simulated_gallery("custody", purpose="casework")


@pytest.fixture
def lead(custody, investigator, colleague):
    """A candidate of an open case, reviewed and with a lead. All 40 searchable people are ranked."""
    case = authorised_case(custody, investigator, colleague)
    search = search_by_testimony(origin(custody, investigator, case=case), [witness_of(custody, "person-3")])
    candidate = search.candidates.first()
    review_twice(candidate, investigator, colleague)
    reviews.record_lead(candidate, evidence="A receipt.", by=investigator)
    return candidate


def test_the_dashboard_announces_an_expiry_with_its_counts(custody, lead, investigator, client_of):
    def dashboard(days):
        change_gallery(custody, expires_on=in_days(days))
        return client_of(investigator).get(reverse("dashboard:home")).text

    assert "will be erased" not in dashboard(31)
    assert "51 people will be erased" in dashboard(30)
    assert "1 person is kept" in dashboard(0)


def test_an_expired_gallery_takes_no_new_work_and_an_open_case_keeps_its_lead(custody, lead, investigator):
    case, witness = lead.search.case, witness_of(custody, "person-4")
    expire(custody)
    with pytest.raises(SemFaceError, match="expired on"):
        search_by_testimony(origin(custody, investigator, case=case, reason="Again."), [witness])
    with pytest.raises(SemFaceError, match="expired on"):
        import_comparisons(custody, b"attribute,left,right,label\nage,ref-0,ref-1,ref-0")

    [receipt] = purge()
    assert (receipt.state, receipt.counts["subjects"]) == ("restricted", 51)
    assert ids(custody.subjects) == {lead.subject_id}
    assert (lead.reviews.count(), lead.leads.count()) == (2, 1)
    cases.set_open(case, False, by=investigator)
    assert [(each.pk, each.state) for each in purge()] == [(receipt.pk, "erased")]
    assert not custody.subjects.exists()


def test_correcting_the_date_frees_all_but_those_with_another_cause(custody, lead, investigator, monkeypatch):
    cases.set_legal_hold(lead.search.case, True, by=investigator)
    requested = erase(SubjectPerson(lead.subject))
    expire(custody)
    [receipt] = purge()
    assert not custody.subjects.in_use().exists()

    change_gallery(custody, expires_on=in_days(365))
    purge()
    assert ids(custody.subjects.filter(is_restricted=True)) == {lead.subject_id}
    assert custody.subjects.in_use().count() == 39
    receipt.refresh_from_db()
    assert (receipt.state, receipt.caveat, receipt.remains) == ("erased", "", {removal.RELEASED: 40})
    assert Erasure.objects.get(state="restricted") == requested


def test_a_restriction_that_no_receipt_explains_is_lifted(custody):
    custody.subjects.update(is_restricted=True)
    purge()
    assert custody.subjects.in_use().count() == 52


def test_many_are_erased_under_one_receipt_and_those_kept_can_be_released(custody, lead, officer):
    leaving = {lead.subject_id, *ids(custody.subjects.filter(name__in=["ref-0", "ref-1"]))}
    assert removal.preview(custody, leaving) == removal.Preview(2, {lead.subject_id})
    receipt = removal.erase_subjects(custody, leaving, kind=Kind.SYNC, by=officer)
    assert (receipt.state, receipt.counts["subjects"], receipt.requested_by) == ("restricted", 2, officer)
    assert removal.erase_subjects(custody, leaving, kind=Kind.SYNC) is None
    expired = removal.erase_subjects(custody, leaving, kind=Kind.EXPIRY)

    removal.release(custody, leaving, kind=Kind.SYNC)
    assert custody.subjects.in_use().count() == 49
    removal.release(custody, leaving, kind=Kind.EXPIRY)
    assert custody.subjects.in_use().count() == custody.subjects.count() == 50
    expired.refresh_from_db()
    assert expired.state == "released"
