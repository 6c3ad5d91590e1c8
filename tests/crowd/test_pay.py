from decimal import Decimal

import pytest
from django.test import Client

from labelling.crowd import pay, studies
from labelling.crowd.exporting import EXPORTS
from semface_core.errors import RefusedInputError
from tests.crowd.support import Visitor, open_study, rate, text_of

pytestmark = pytest.mark.usefixtures("subjects", "no_speed_limit")
COMPLETION = "https://app.prolific.com/submissions/complete?cc=C0DE"
ANN, BO, CY = (letter * 24 for letter in "abc")
PILOT, COPY = "5" * 24, "6" * 24


@pytest.fixture
def study(gallery, subjects):
    return open_study(gallery, completion_code="C0DE", batch_pay=Decimal("1.50"), budget=Decimal("30"))


def participant(study, pid, session="1" * 24, there=PILOT):
    return Visitor(study, PROLIFIC_PID=pid, STUDY_ID=there, SESSION_ID=session)


def paid_out(study):
    return text_of(pay.payment_file(pay.make_payout(study)))


def test_the_completion_address_appears_only_once_the_batch_is_stored(study):
    visitor = participant(study, ANN)
    assert "C0DE" not in text_of(visitor.landing())
    assert "C0DE" not in visitor.start().answer(9).page()
    visitor.client.post(visitor.url, {"stop": ""})
    assert "C0DE" not in visitor.page()
    assert COMPLETION in visitor.next_batch().answer().page()


@pytest.mark.parametrize("pid", ["", "{{%PROLIFIC_PID%}}", "=cmd,1"])
def test_a_link_without_a_real_participant_id_says_so(study, pid):
    assert "lacks your Prolific ID" in text_of(participant(study, pid).consent())
    assert not study.workers.exists()


def test_a_participant_resumes_on_another_device_but_only_their_own_session_can_withdraw(study):
    first = participant(study, ANN).start().answer(4)
    other_session, same_session = participant(study, ANN, "2" * 24), participant(study, ANN)
    for visitor, status in ((other_session, 400), (same_session, 302)):
        assert visitor.landing().context["task"]["state"]["done"] == 4
        assert visitor.client.post(f"{first.url}withdraw/").status_code == status
    assert study.workers.get().withdrawn_at


def test_bonuses_leave_out_the_reward_and_are_never_listed_twice(study):
    ann = participant(study, ANN).start().answer().next_batch().answer(5)
    participant(study, BO).start().answer()
    cy = participant(study, CY).start().answer(8)
    studies.set_standing(ann.worker, "excluded")
    assert paid_out(study) == f"{ANN},0.75\n"
    with pytest.raises(RefusedInputError, match="Nothing is due"):
        pay.make_payout(study)

    ann.answer(2)
    studies.move_study(study, "closed")
    assert paid_out(study) == f"{ANN},0.30\n{CY},1.20\n"
    for pair in cy.state["pairs"]:
        cy.send(pair["id"])
    assert COMPLETION not in cy.page()


def test_a_first_batch_on_prolific_is_whole_or_not_given(gallery):
    study = open_study(gallery, completion_code="C0DE", batch_pay=Decimal("1"), budget=Decimal("1.5"))
    participant(study, ANN).start().answer()
    assert participant(study, BO).consent().status_code == 400


def test_workers_by_plain_link_are_paid_in_full_under_their_code(gallery):
    study = open_study(gallery, batch_size=3, batch_pay=Decimal("1"), budget=Decimal("5"))
    visitor = Visitor(study).start().answer().next_batch().answer(2)
    Visitor(study).start()
    assert paid_out(study) == f"{visitor.worker.name},1.66\n"


def test_only_the_payment_file_holds_a_platform_id(study, gallery, researcher, client_of):
    participant(study, ANN).start().answer().next_batch().answer(1)
    rate(gallery)
    client = client_of(researcher)
    payout = client.post(f"/api/studies/{study.pk}/payouts/").json()["id"]
    for url in (f"/studies/{study.pk}/payouts/{payout}.csv", f"/api/studies/{study.pk}/payouts/{payout}/"):
        assert text_of(client.get(url)) == f"{ANN},0.15\n"
    elsewhere = [
        f"/galleries/{gallery.pk}/labels/export.csv?what={what}" for what in EXPORTS if what != "manifest"
    ]
    for url in [
        *elsewhere,
        f"/studies/{study.pk}/",
        f"/galleries/{gallery.pk}/labels/",
        f"/api/galleries/{gallery.pk}/workers/",
    ]:
        response = client.get(url)
        assert response.status_code == 200
        assert ANN not in text_of(response)


def test_a_pilot_and_its_copy_have_their_own_work_codes_and_files(study):
    in_pilot = participant(study, ANN).start().answer().next_batch().answer(2)
    studies.change_study(study, completion_code="NEXT")
    in_copy = participant(study, ANN, "2" * 24, COPY).start()
    assert "NEXT" not in in_pilot.answer().page() + in_copy.page()
    assert "cc=NEXT" in in_copy.answer().page()
    in_copy.next_batch().answer(1)
    payouts = [pay.make_payout(study) for _ in range(2)]
    assert [payout.platform_study for payout in payouts] == [PILOT, COPY]
    assert [text_of(pay.payment_file(each)) for each in payouts] == [f"{ANN},1.50\n", f"{ANN},0.15\n"]


def test_a_file_lists_no_test_id_and_can_lose_one_that_prolific_refuses(study, researcher, client_of):
    for pid in (ANN, BO, "test"):
        participant(study, pid).start().answer().next_batch().answer(1)
    payout, client = pay.make_payout(study), client_of(researcher)
    url = f"/studies/{study.pk}/payouts/{payout.pk}/left-out/"
    assert client.post(url, {"platform_id": CY}).status_code == 400
    client.post(url, {"platform_id": BO})
    assert text_of(pay.payment_file(payout)) == f"{ANN},0.15\n"
    assert not pay.amounts_due(study)
    client.post(f"/api{url}", {"platform_id": BO, "left_out": False})
    assert text_of(pay.payment_file(payout)) == f"{ANN},0.15\n{BO},0.15\n"


def test_prolific_takes_no_euros(gallery):
    with pytest.raises(RefusedInputError, match="GBP or USD"):
        open_study(gallery, completion_code="C0DE", currency="EUR", batch_pay=Decimal(1), budget=Decimal(9))


def test_the_address_that_a_participant_keeps_withdraws_from_any_browser(study):
    visitor, stranger = participant(study, ANN).start().answer(), participant(study, ANN, "2" * 24)
    assert "proof=" not in text_of(stranger.landing())
    kept = visitor.client.get(visitor.url).context["withdrawal"]
    assert Client().post(kept[:-1]).status_code == 400
    Client().post(kept)
    assert visitor.worker.withdrawn_at
