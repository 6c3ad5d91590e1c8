from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import Sum

from foundation.jobs.models import Job
from labelling.crowd import leases, studies
from labelling.crowd.labels import training_labels
from labelling.crowd.models import BURST, Assignment, Comparison, GoldPair, Worker
from records.gallery.models import Gallery, Subject
from semface_core.errors import RefusedInputError
from semface_core.ratings import graph
from tests.crowd.support import Visitor, add_subjects, open_study, rate, text_of

pytestmark = pytest.mark.usefixtures("subjects")


def test_nothing_is_stored_before_consent_and_the_link_resumes_after_it(gallery):
    visitor = Visitor(open_study(gallery))
    assert "I agree to take part" in text_of(visitor.landing())
    assert not Worker.objects.exists()
    visitor.consent()
    assert "Practice" in visitor.page()
    visitor.next_batch().answer(3)
    assert "Was that you?" in text_of(visitor.landing())
    assert visitor.client.post(visitor.link, follow=True).context["task"]["state"] == visitor.state
    assert visitor.state["done"] == 3


def test_the_next_person_at_a_computer_gets_neither_the_last_ones_page_nor_their_code(gallery):
    visitor = Visitor(open_study(gallery, batches_per_worker=1)).start().answer(3)
    first, offered = visitor.worker, text_of(visitor.landing())
    assert first.name not in offered
    assert first.key not in offered
    assert "I agree" in text_of(visitor.client.post(visitor.link, {"leave": "1"}, follow=True))
    assert visitor.start().answer().worker != first
    assert "All done" in visitor.page()
    assert "I agree" in text_of(visitor.landing())


def test_someone_who_can_never_tell_is_flagged_and_gets_no_more_work(gallery, no_speed_limit):
    GoldPair.objects.create(attribute="nose_width", number=0, less=b"less", more=b"more")
    study = open_study(gallery, batch_size=50)
    idle = Visitor(study).start().answer(judge=lambda pair: 0)
    honest = Visitor(study).start().answer(judge=lambda pair: pair.expected if pair.gold_id else 0)
    rate(gallery)
    assert [(each.worker.flag, each.worker.weight) for each in (idle, honest)] == [("unsure", 0), ("", 1)]
    assert [each.next_batch().state["stage"] for each in (idle, honest)] == ["finished", "working"]


def test_an_answer_is_stored_once_on_the_sides_that_the_server_dealt(gallery):
    visitor = Visitor(open_study(gallery)).start()
    pair = Assignment.objects.get(pk=visitor.state["pairs"][0]["id"])
    first, again = visitor.send(pair.pk, -1).json(), visitor.send(pair.pk, 1).json()
    assert first == again
    assert list(Comparison.objects.values_list("left", "right", "outcome")) == [
        (pair.left_id, pair.right_id, -1)
    ]
    assert visitor.worker.answered == 1


def test_a_pair_that_the_page_never_held_takes_no_answer_and_shows_no_face(gallery):
    study = open_study(gallery)
    visitor, other = Visitor(study).start(), Visitor(study).start()
    unseen = visitor.worker.assignments.order_by("pk")[leases.WINDOW].pk
    for pair_id in (unseen, other.state["pairs"][0]["id"], 10**30):
        assert visitor.send(pair_id).status_code == 200
        assert visitor.client.get(f"{visitor.url}{pair_id}/a.jpg").status_code == 404
    assert visitor.send(visitor.state["pairs"][0]["id"], 2).status_code == 400
    assert not Comparison.objects.exists()


def test_answers_faster_than_a_person_are_held_back_and_not_lost(gallery, monkeypatch):
    monkeypatch.setattr("labelling.crowd.work.ANSWERS_PER_SECOND", 0)
    visitor = Visitor(open_study(gallery, batch_size=100)).start().answer(BURST)
    pair_id = visitor.state["pairs"][0]["id"]
    assert visitor.send(pair_id).status_code == 429
    monkeypatch.setattr("labelling.crowd.work.ANSWERS_PER_SECOND", 10**6)
    assert visitor.send(pair_id).json()["done"] == BURST + 1


def test_one_link_gives_limited_batches_workers_and_faces(gallery, no_speed_limit):
    add_subjects(gallery, 30, "search", "p")
    study = open_study(gallery, batches_per_worker=2, workers_per_address=1, face_limit=14)
    visitor = Visitor(study).start().answer()
    assert visitor.state["stage"] == "break"
    assert visitor.next_batch().answer().next_batch().state["stage"] == "finished"
    assert visitor.worker.answered == 20
    assert Visitor(study).consent().status_code == 400
    assert Visitor(study, address="127.0.0.2").consent().status_code == 302
    shown = {
        *Assignment.objects.values_list("left", flat=True),
        *Assignment.objects.values_list("right", flat=True),
    }
    assert shown == set(study.faces.values_list("pk", flat=True))
    assert (study.faces.count(), study.faces.filter(role="reference").count()) == (14, 12)


def test_the_crowd_never_gets_a_casework_gallerys_searchable_faces(db):
    gallery = Gallery.objects.create(name="custody", purpose="casework")
    add_subjects(gallery, 5, "search", "p")
    with pytest.raises(RefusedInputError, match="at least two faces"):
        open_study(gallery)
    references = add_subjects(gallery, 3)
    assert set(open_study(gallery).faces.all()) == set(references)


def test_a_face_restricted_or_erased_in_mid_batch_is_dropped_and_the_batch_still_ends(gallery):
    visitor = Visitor(open_study(gallery)).start()
    pair = Assignment.objects.get(pk=visitor.state["pairs"][0]["id"])
    Subject.objects.filter(pk=pair.left_id).update(is_restricted=True)
    assert visitor.client.get(visitor.state["pairs"][0]["faces"][0]).status_code == 404
    Subject.objects.filter(pk=pair.right_id).delete()
    assert visitor.answer().worker.answered == 10
    assert not {pair.left_id, pair.right_id} & set(training_labels(gallery)[0].tolist())


def test_leased_work_is_not_all_done_and_returns_when_the_lease_ends(gallery):
    study = open_study(gallery, answers_wanted=10)
    idle, second = Visitor(study).start().answer(2), Visitor(study)
    page = text_of(second.landing())
    assert "with other workers" in page
    assert "All done" not in page
    idle.go_idle()
    assert second.start().state["total"] == 8

    assert idle.answer().state["stage"] == "waiting"
    assert idle.worker.answered == 2 + leases.WINDOW
    assert "All done" not in idle.page()
    second.answer()
    assert "All done" in idle.page()
    assert "All done" in text_of(Visitor(study).landing())


def test_an_idle_page_goes_on_where_it_was(gallery):
    visitor = Visitor(open_study(gallery, answers_wanted=10)).start().answer(5)
    visitor.go_idle()
    assert visitor.answer().state["stage"] == "finished"
    assert visitor.worker.answered == 10


def test_late_answers_never_take_a_study_over_its_budget(gallery):
    study = open_study(gallery, batch_pay=Decimal("1"), budget=Decimal("2"))
    visitors = []
    for _ in range(3):
        visitors.append(Visitor(study).start().answer(1))
        visitors[-1].go_idle()
    for visitor in visitors:
        visitor.answer()
    assert leases.ledger(study).answered == 20


def test_erasing_a_worker_does_not_free_what_they_were_paid(gallery):
    study = open_study(gallery, batch_pay=Decimal("1"), budget=Decimal("1"))
    Visitor(study).start().answer().worker.delete()
    assert "All done" in text_of(Visitor(study).landing())


def test_pause_and_close_stop_new_pairs_but_keep_answers_on_their_way(gallery):
    study = open_study(gallery)
    visitor = Visitor(study).start()
    held = visitor.state["pairs"]
    studies.move_study(study, "paused")
    assert visitor.send(held[0]["id"]).json() == {"stage": "paused", "done": 1, "total": 10, "pairs": []}
    assert Visitor(study).consent().status_code == 400
    studies.move_study(study, "closed")
    for pair_id in visitor.worker.assignments.values_list("pk", flat=True):
        visitor.send(pair_id)
    assert Comparison.objects.count() == leases.WINDOW
    assert not visitor.worker.address_digest
    with pytest.raises(RefusedInputError, match="cannot go from closed"):
        studies.move_study(study, "open")


def test_stopping_gives_the_rest_of_the_batch_back(gallery):
    study = open_study(gallery)
    visitor = Visitor(study).start().answer(3)
    visitor.client.post(visitor.url, {"stop": ""})
    assert leases.ledger(study).leased == 0
    assert visitor.next_batch().answer().worker.answered == 10


def test_withdrawal_deletes_the_answers_and_keeps_the_pay(gallery):
    visitor = Visitor(open_study(gallery, batch_pay=Decimal("1"), budget=Decimal("9"))).start().answer(6)
    rate(gallery)
    held = visitor.state["pairs"][0]["id"]
    visitor.client.post(f"{visitor.url}withdraw/")
    assert visitor.send(held).json()["stage"] == visitor.next_batch().state["stage"] == "withdrawn"
    assert (Comparison.objects.count(), Assignment.objects.count(), visitor.worker.labels) == (0, 0, 0)
    assert "0.60 GBP" in visitor.page()
    rate(gallery)
    assert gallery.scales.get().labels == 0


def test_a_preview_of_a_draft_leaves_no_labels_and_costs_nothing(gallery, researcher, client_of):
    study = studies.create_study(gallery, title="Draft", batch_size=10)
    visitor = Visitor(study)
    worker = client_of(researcher).post(f"/studies/{study.pk}/preview/").context["worker"]
    visitor.url = f"/crowd/work/{worker.key}/"
    assert visitor.next_batch().answer().worker.answered == 10
    assert (Comparison.objects.count(), leases.ledger(study).committed) == (0, 0)


def test_a_live_study_rates_the_faces_and_flags_the_careless(gallery, subjects, no_speed_limit):
    GoldPair.objects.create(attribute="nose_width", number=0, less=b"less", more=b"more")
    study = open_study(gallery, batch_size=60)

    def careful(pair):
        return pair.expected if pair.gold_id else 1 if pair.left_id > pair.right_id else -1

    first = Visitor(study).start().answer(13, careful)
    pairs = Comparison.objects.values_list("left", "right")
    numbers = [[pk - subjects[0].pk for pk in side] for side in zip(*pairs, strict=True)]
    assert graph.islands(*numbers, len(subjects)).max() == 0
    assert Job.objects.filter(kind="update_ratings", state="queued").count() == 1
    visitors = [first.answer(judge=careful)]
    for judge in (careful, careful, lambda pair: -careful(pair), lambda pair: 1):
        rate(gallery)
        visitors.append(Visitor(study).start().answer(judge=judge))
    rate(gallery)

    assert [each.worker.flag for each in visitors] == ["", "", "", "backwards", "one_side"]
    worker = first.worker
    assert (worker.labels, worker.gold_right, worker.repeats_same) == (54, 4, 2)
    for field in ("elo", "mean"):
        order = list(gallery.scales.get().ratings.order_by(field).values_list("subject", flat=True))
        assert max(abs(pk - subject.pk) for pk, subject in zip(order, subjects, strict=True)) <= 1


def test_a_gold_pair_shows_more_on_the_side_that_is_right(gallery):
    GoldPair.objects.create(attribute="nose_width", number=0, less=b"less", more=b"more")
    visitor = Visitor(open_study(gallery)).start()
    gold = Assignment.objects.get(kind="gold")
    while visitor.state["pairs"][0]["id"] != gold.pk:
        visitor.answer(1)
    faces = [text_of(visitor.client.get(url)) for url in visitor.state["pairs"][0]["faces"]]
    assert faces == ["more", "less"][:: gold.expected]


@pytest.mark.django_db(transaction=True)
def test_workers_at_once_neither_lose_nor_double_an_answer(gallery, no_speed_limit):
    study = open_study(gallery, answers_wanted=95, batch_pay=Decimal("1"), budget=Decimal("9.5"))

    def send_and_close(visitor, pair_id):
        assert visitor.send(pair_id).status_code == 200
        connection.close()

    def work(_number):
        visitor = Visitor(study)
        if visitor.consent().status_code == 302:
            while visitor.next_batch().state["stage"] == "working":
                twin = Visitor(study)
                twin.url, pair_id = visitor.url, visitor.state["pairs"][0]["id"]
                with ThreadPoolExecutor(2) as both:
                    list(both.map(send_and_close, (visitor, twin), [pair_id] * 2))
                visitor.answer(4)
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    answered = Assignment.objects.exclude(outcome=None)
    assert answered.count() == leases.ledger(study).answered == 95
    assert study.pace.aggregate(total=Sum("answers"))["total"] == 95
    fields = ("worker", "left", "right", "outcome")
    assert sorted(Comparison.objects.values_list(*fields)) == sorted(
        answered.filter(kind="pair").values_list(*fields)
    )
