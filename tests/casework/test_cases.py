from datetime import timedelta
from unittest import mock

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from records.accounts.models import AuditEvent, Role
from records.cases import cases
from records.cases.access import CaseError, require_authority
from records.cases.models import Authorisation, Case
from records.gallery.models import Gallery
from tests.casework.support import authorised_case

GRANT = {"granted_by": "Duty inspector", "basis": "Order 17"}


@pytest.fixture
def custody(db):
    return Gallery.objects.create(name="custody", purpose="casework")


@pytest.fixture
def case(custody, investigator):
    return authorised_case(custody, investigator)


def test_an_investigator_opens_staffs_and_authorises_a_case_by_page(
    custody, investigator, colleague, client_of
):
    client = client_of(investigator)
    page = client.post(reverse("cases:new"), {"reference": " CR  7 ", "purpose": "<b>Theft</b>"}, follow=True)
    case = Case.objects.get(reference="CR 7")
    assert "&lt;b&gt;Theft" in page.text
    with pytest.raises(CaseError, match="no authorisation"):
        require_authority(custody, case, investigator)

    client.post(reverse("cases:authorise", args=[case.pk]), {"gallery": custody.pk, **GRANT})
    client.post(reverse("cases:assign", args=[case.pk]), {"user": colleague.pk})
    assert require_authority(custody, case, colleague).basis == "Order 17"
    actions = AuditEvent.objects.filter(case_id=case.pk).values_list("action", flat=True)
    assert list(actions) == ["case.opened", "case.authorised", "case.assigned"]


def test_the_api_does_the_same(custody, investigator, colleague, client_of):
    client = client_of(investigator)

    def post(route, *args, **data):
        return client.post(reverse(f"api:{route}", args=args), data, "application/json")

    case_id = post("cases", reference="CR 7", purpose="Theft").json()["id"]
    granted = post("authorisations", case_id, gallery=custody.pk, **GRANT).json()
    assert post("case_people", case_id, username="colleague").json()["user"] == colleague.pk
    assert require_authority(custody, Case.objects.get(), colleague).pk == granted["id"]

    assert post("authorisation_withdrawal", case_id, granted["id"]).status_code == 204
    assert client.get(reverse("api:authorisations", args=[case_id])).json()["results"][0]["withdrawn_at"]
    changed = client.patch(reverse("api:case", args=[case_id]), {"legal_hold": True}, "application/json")
    assert (changed.json()["legal_hold"], changed.json()["is_open"]) == (True, True)
    assert client.delete(reverse("api:case_person", args=[case_id, colleague.pk])).status_code == 204
    assert not Case.objects.visible_to(colleague)


@pytest.mark.parametrize("name", ["outsider", "administrator"])
def test_only_assignment_opens_a_case(name, request, custody, case, client_of):
    user = request.getfixturevalue(name)
    client = client_of(user)
    assert case.reference not in client.get(reverse("cases:list")).text
    assert client.get(reverse("api:cases")).json()["count"] == 0
    for route in ("reviews:case", "reviews:list", "disclosure:bundles", "api:case", "api:authorisations"):
        assert client.get(reverse(route, args=[case.pk])).status_code == 404
    for route in ("cases:assign", "api:case_people", "disclosure:download", "api:bundles"):
        joining = {"user": user.pk, "username": user.username}
        assert client.post(reverse(route, args=[case.pk]), joining).status_code == 404
    with pytest.raises(CaseError, match="not assigned"):
        require_authority(custody, case, user)


def test_an_assignment_lapses_with_the_role(case, investigator):
    investigator.role = Role.RESEARCHER
    assert not Case.objects.visible_to(investigator)


def test_a_search_needs_an_open_case_and_an_authorisation_in_force_for_that_gallery(
    custody, gallery, investigator
):
    case = cases.open_case(reference="CR 7", purpose="Theft", by=investigator)
    granted = cases.authorise(
        case, gallery=custody, valid_until=timezone.localdate(), by=investigator, **GRANT
    )

    def refused(cause, gallery=custody, case=case, user=investigator):
        with pytest.raises(CaseError, match=cause):
            require_authority(gallery, case, user)

    assert require_authority(custody, case, investigator) == granted
    assert require_authority(gallery, None, None) is None
    refused("Choose a case", case=None)
    refused("not assigned", user=None)
    refused("research gallery", gallery=gallery)
    refused("no authorisation", gallery=Gallery.objects.create(name="other", purpose="casework"))
    with mock.patch("django.utils.timezone.localdate", return_value=granted.valid_until + timedelta(days=1)):
        refused("no authorisation")
    cases.set_open(Case.objects.get(), False, by=investigator)
    refused("closed")
    cases.set_open(Case.objects.get(), True, by=investigator)
    cases.withdraw(granted, by=investigator)
    refused("no authorisation")


def test_refusals_name_their_cause(custody, case, investigator, officer, client_of):
    page = client_of(investigator).post(reverse("cases:new"), {"reference": "cr-1", "purpose": "Again"})
    assert "That reference is in use" in page.text
    with pytest.raises(CaseError, match="at least one person"):
        cases.unassign(case, investigator, by=investigator)
    with pytest.raises(CaseError, match="investigator or administrator"):
        cases.assign(case, officer, by=investigator)
    yesterday = timezone.localdate() - timedelta(days=1)
    with pytest.raises(CaseError, match="already expired"):
        cases.authorise(case, gallery=custody, valid_until=yesterday, by=investigator, **GRANT)


def test_the_database_refuses_to_change_an_authorisation(case):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Authorisation.objects.update(basis="A better order")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Authorisation.objects.all().delete()
