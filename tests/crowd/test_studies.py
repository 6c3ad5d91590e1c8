import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from foundation.jobs.models import Job
from foundation.jobs.registry import no_progress
from labelling.crowd import importing, studies
from labelling.crowd.jobs import update_ratings
from labelling.crowd.labels import labels_fingerprint, training_labels
from labelling.crowd.models import Rating, RatingUpdate
from records.gallery.models import Gallery, Subject
from semface_core.ratings import elo, simulate
from tests.crowd.support import Visitor, add_subjects, open_study, rate, text_of

pytestmark = pytest.mark.usefixtures("subjects")


def simulate_crowd(
    gallery, subjects, *, workers=10, careless=0.0, count=400, keys=("nose_width", "eye_size")
):
    rng = np.random.default_rng(0)
    crowd, truth = (
        simulate.crowd(workers, rng, noise=0.5, careless=careless),
        np.linspace(-2, 2, len(subjects)),
    )
    labels = {key: crowd.label(truth, *simulate.random_pairs(len(subjects), count, rng), rng) for key in keys}
    importing.store_simulated(gallery, [subject.pk for subject in subjects], labels)
    rate(gallery)
    return crowd, labels


def test_a_study_is_designed_opened_and_watched_through_the_api(gallery, researcher, client_of):
    client = client_of(researcher)

    def send(method, url, **body):
        return getattr(client, method)(f"/api/{url}", body, content_type="application/json")

    made = send(
        "post", f"galleries/{gallery.pk}/studies/", title="Lips", batch_size=10, batch_pay="2", budget="4"
    ).json()
    assert (made["state"], len(made["attributes"])) == ("draft", 20)
    url = f"studies/{made['id']}/"
    assert send("post", f"{url}state/", state="open").json()["state"] == "open"
    study = gallery.studies.get()
    Visitor(study).start().answer().next_batch().answer(3)
    progress = client.get(f"/api/{url}progress/").json()
    assert [progress[name] for name in ("answered", "leased", "spent", "is_full")] == [13, 7, "2.60", False]
    assert "cannot change: pay for a batch" in send("patch", url, batch_pay="1").json()["detail"]
    assert "promised 4.00" in send("patch", url, budget="3").json()["detail"]
    assert send("patch", url, budget="8").json()["budget"] == "8.00"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"batch_pay": "2"}, "must cover at least one batch"),
        ({"completion_code": "C0DE"}, "on Prolific is paid"),
        ({"completion_code": "https://app.prolific.com/x"}, "only the code"),
        ({"attributes": ["skin_tone"]}, "not one of the available choices"),
    ],
)
def test_a_design_that_cannot_work_is_refused_on_the_form(gallery, researcher, client_of, changes, cause):
    client, url = client_of(researcher), f"/galleries/{gallery.pk}/studies/new/"
    form = {field.name: field.value() or "" for field in client.get(url).context["form"]}
    form |= {"title": "Noses", "batch_pay": "0", "budget": "0"}
    assert cause in text_of(client.post(url, form | changes))
    assert client.post(url, form).status_code == 302


def test_only_researchers_reach_a_study_and_not_one_on_casework(gallery, researcher, investigator, client_of):
    custody = Gallery.objects.create(name="custody", purpose="casework")
    add_subjects(custody)
    study, hidden = open_study(gallery), open_study(custody)
    for prefix in ("", "/api"):
        assert client_of(investigator).get(f"{prefix}/studies/{study.pk}/").status_code == 403
        assert client_of(researcher).get(f"{prefix}/studies/{hidden.pk}/").status_code == 404


def test_training_gets_labels_in_order_with_careless_workers_left_out(gallery, subjects):
    crowd, given = simulate_crowd(gallery, subjects, careless=0.3)
    subject_pks, labels = training_labels(gallery)
    honest = given["nose_width"].select(crowd.kind[given["nose_width"].worker] == simulate.HONEST)
    assert subject_pks.tolist() == [subject.pk for subject in subjects]
    for field in ("left", "right", "outcome", "weight"):
        assert getattr(labels["nose_width"], field).tolist() == getattr(honest, field).tolist()
    stored = (
        gallery.scales.get(attribute="nose_width").ratings.order_by("subject").values_list("elo", flat=True)
    )
    assert list(stored) == pytest.approx(elo.ratings(honest, len(subjects)))


def test_exclusion_and_trust_can_be_undone(gallery, subjects, researcher, client_of):
    simulate_crowd(gallery, subjects, careless=0.1)
    before, counted = labels_fingerprint(gallery), sum(map(len, training_labels(gallery)[1].values()))
    flagged, careful = gallery.workers.exclude(flag="").get(), gallery.workers.filter(flag="").first()
    for worker, standing, change in (
        (careful, "excluded", -careful.labels),
        (flagged, "trusted", flagged.labels),
    ):
        url = f"/galleries/{gallery.pk}/workers/{worker.pk}/standing/"
        client_of(researcher).post(url, {"standing": standing})
        assert sum(map(len, training_labels(gallery)[1].values())) == counted + change
        assert labels_fingerprint(gallery) != before
        client_of(researcher).post(f"/api{url}", {"standing": "assessed"})
        assert labels_fingerprint(gallery) == before


def test_labels_follow_a_merged_name_and_skip_a_restricted_person(gallery, subjects):
    rows = "left,right,winner\ns0,s1,left\ns2,s1,left\ns0,s2,left\ns3,s1,left\n"
    importing.import_comparisons(gallery, rows.encode(), attribute="age")
    before = labels_fingerprint(gallery)
    Subject.objects.filter(name="s2").update(merged_into=subjects[0])
    Subject.objects.filter(name="s3").update(is_restricted=True)
    subject_pks, labels = training_labels(gallery)
    assert subject_pks.tolist() == [subjects[0].pk, subjects[1].pk]
    assert (labels["age"].left.tolist(), labels["age"].right.tolist()) == ([0, 0], [1, 1])
    assert labels_fingerprint(gallery) != before


def test_labels_are_read_whole_across_pages(gallery, subjects, monkeypatch):
    simulate_crowd(gallery, subjects, count=30)
    monkeypatch.setattr("labelling.crowd.bulk.ROWS_PER_READ", 20)
    assert sum(map(len, training_labels(gallery)[1].values())) == 60


def test_an_update_delivered_twice_changes_nothing_and_asks_for_one_retraining(gallery, subjects):
    simulate_crowd(gallery, subjects)
    before = list(Rating.objects.order_by("pk").values())
    retraining = Job.objects.filter(kind="retrain", state="queued")
    assert retraining.delete()[0] == 1
    rate(gallery)
    assert list(Rating.objects.order_by("pk").values()) == before
    assert not retraining.exists()


def test_a_live_update_waits_after_a_slow_one_and_is_not_forgotten(gallery, subjects):
    simulate_crowd(gallery, subjects)
    RatingUpdate.objects.update(seconds=60)
    Job.objects.all().delete()
    update_ratings.handler(no_progress, gallery_id=gallery.pk, live=True)
    assert RatingUpdate.objects.get().seconds == 60
    assert Job.objects.get().kind == "update_ratings"


def test_pairs_are_chosen_on_what_the_photos_suggest(rated_gallery):
    from labelling.training import snapshots
    from semface_core.attributes import COLUMN

    open_study(rated_gallery)
    rate(rated_gallery)
    subject_pks, mean, sd = zip(
        *Rating.objects.values_list("subject", "belief_mean", "belief_sd"), strict=True
    )
    published = snapshots.load(snapshots.published(rated_gallery)).of(subject_pks)
    assert mean == pytest.approx(published.mean[:, COLUMN["nose_width"]], abs=1e-4)
    assert sd == pytest.approx(published.sd[:, COLUMN["nose_width"]], abs=1e-4)


def test_the_dashboards_count_kinds_of_label_apart_in_a_fixed_number_of_queries(
    gallery, subjects, researcher, client_of
):
    study, client, counts = open_study(gallery, batch_pay=1, budget=9), client_of(researcher), []
    for workers, keys in ((2, ["nose_width"]), (30, ["age", "eye_size", "chin_height"])):
        simulate_crowd(gallery, subjects, workers=workers, keys=keys, count=50)
        Visitor(study).start().answer(5)
        rate(gallery)
        with CaptureQueriesContext(connection) as queries:
            assert "Learning curve" in text_of(client.get(f"/studies/{study.pk}/"))
            totals = client.get(f"/galleries/{gallery.pk}/labels/").context["totals"]
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert (totals["human"], totals["simulated"]) == (10, 200)


def test_the_learning_curve_is_not_projected_from_a_handful_of_labels(
    gallery, subjects, researcher, client_of
):
    def dashboard():
        rate(gallery)
        return text_of(client_of(researcher).get(f"/galleries/{gallery.pk}/labels/"))

    simulate_crowd(gallery, subjects, workers=2, keys=["nose_width"], count=5)
    assert "should raise it" not in dashboard()
    simulate_crowd(gallery, subjects, workers=2, keys=["nose_width"], count=100)
    assert "should raise it" in dashboard()


def test_a_study_asks_only_what_its_gallery_does(gallery):
    with pytest.raises(studies.RefusedInputError, match="does not ask about skin_tone"):
        studies.create_study(gallery, title="Skin", attributes=["skin_tone"])
