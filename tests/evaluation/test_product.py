import csv
import io
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from foundation.jobs.models import Job
from foundation.jobs.queue import cancel
from foundation.jobs.registry import no_progress
from labelling.crowd.importing import store_simulated
from labelling.evaluation.groups import read_groups
from labelling.evaluation.jobs import drop_abandoned_evaluations, start_evaluation
from labelling.evaluation.models import Evaluation, Membership
from records.gallery.models import Gallery, Subject
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError
from semface_core.evaluation.protocol import Protocol
from semface_core.ratings import simulate
from tests import needs, support
from tests.browser import assert_accessible
from tests.crowd.support import add_subjects

KEYS = ("face_width", "lip_thickness", "nose_width", "facial_hair", "skin_tone")
GROUPS = (
    "subject,Team\n"
    + "".join(f"ref-{n:02},{'=red' if n % 2 else '<b>blue'}\n" for n in range(12))
    + "nobody,red\n"
)


@pytest.fixture
def labelled(gallery):
    support.enrol_faces(gallery)
    rng = np.random.default_rng(0)
    truth = np.array([face.attributes for face in support.faces()])
    labels = {key: simulate.comparisons(truth[:, COLUMN[key]], 250, rng, noise=0.4) for key in KEYS}
    store_simulated(gallery, gallery.subjects.order_by("pk").values_list("pk", flat=True), labels)
    # Training and ratings are not under test.
    Job.objects.all().delete()
    return gallery


@pytest.fixture
def people(gallery):
    Subject.objects.bulk_create(Subject(gallery=gallery, name=f"p{n}", role="study") for n in range(60))
    return gallery


def test_the_api_runs_an_evaluation_and_forgets_the_groups(labelled, researcher, client_of, run_jobs):
    client = client_of(researcher)
    form = {"folds": 2, "trials": 1, "groups": SimpleUploadedFile("groups.csv", GROUPS.encode())}
    started = client.post(reverse("api:evaluations", args=[labelled.pk]), form)
    assert started.status_code == 202
    assert Membership.objects.count() == 12
    run_jobs()

    args = [labelled.pk, started.json()["id"]]
    result = client.get(reverse("api:evaluation", args=args)).json()
    assert (result["face_count"], result["unknown_names"], result["is_simulated"]) == (20, 1, True)
    assert len(result["tables"]["retrieval"]["rows"]) == 3
    assert not Membership.objects.exists()
    download = client.get(reverse("api:evaluation_table", args=[*args, "groups"])).getvalue().decode()
    assert [row[:3] for row in csv.reader(io.StringIO(download))][1:] == [
        ["team", "<b>blue", "6"],
        ["team", "'=red", "6"],
    ]
    assert "<b>blue" not in client.get(reverse("evaluation:detail", args=args)).text
    assert client.delete(reverse("api:evaluation", args=args)).status_code == 204
    assert not Evaluation.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_command_prints_a_table_and_writes_the_rest(labelled, tmp_path):
    out = io.StringIO()
    options = ["--method", "paper", "--folds", "2", "--trials", "1", "--output", str(tmp_path)]
    call_command("evaluate", labelled.name, *options, stdout=out, stderr=io.StringIO())
    assert out.getvalue() == (tmp_path / "retrieval.csv").read_text()
    assert {row["photos"] for row in csv.DictReader(io.StringIO(out.getvalue()))} == {
        "",
        "training_photo",
        "unseen_person",
    }
    assert "<polyline" in (tmp_path / "report.html").read_text()


@pytest.mark.browser
def test_a_researcher_evaluates_from_the_page(labelled, researcher, open_page, run_jobs):
    page = open_page(researcher)
    page.goto(reverse("evaluation:list", args=[labelled.pk]))
    assert_accessible(page)
    page.get_by_label("Method").select_option("paper")
    page.get_by_label("Folds").fill("2")
    page.get_by_label("Trials").fill("1")
    page.get_by_label("Groups").set_input_files(
        {"name": "g.csv", "mimeType": "text/csv", "buffer": GROUPS.encode()}
    )
    page.get_by_role("button", name="Evaluate").click()
    page.get_by_text("Waiting for a worker").wait_for()
    run_jobs()
    page.get_by_role("heading", name="Errors by group").wait_for()
    assert page.get_by_text("rest on simulated labels").is_visible()
    assert_accessible(page)


def test_only_researchers_evaluate(gallery, investigator, client_of):
    assert client_of(investigator).get(reverse("evaluation:list", args=[gallery.pk])).status_code == 403
    assert client_of(investigator).post(reverse("api:evaluations", args=[gallery.pk])).status_code == 403


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["research"], "at least 20 faces"),
        (["research", "--folds", "1"], "from 2 to 10"),
        (["custody"], "research gallery"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_the_cause(gallery, arguments, cause):
    Gallery.objects.create(name="custody", purpose=Gallery.Purpose.CASEWORK)
    with pytest.raises(CommandError, match=cause):
        call_command("evaluate", *arguments)
    assert not Evaluation.objects.exists()


@pytest.mark.parametrize(
    ("faces", "keys", "cause"), [(5, KEYS, "has them on 5"), (20, KEYS[:2], "3 attributes")]
)
def test_too_few_faces_or_attributes_are_refused_at_once(gallery, faces, keys, cause):
    rng = np.random.default_rng(0)
    labels = {key: simulate.comparisons(rng.standard_normal(faces), 250, rng, noise=0.4) for key in keys}
    store_simulated(gallery, [subject.pk for subject in add_subjects(gallery, faces)], labels)
    with pytest.raises(RefusedInputError, match=cause):
        start_evaluation(gallery, Protocol())
    assert not Evaluation.objects.exists()


def test_an_abandoned_evaluation_does_not_keep_peoples_groups(labelled):
    cancel(start_evaluation(labelled, Protocol(), groups_file=GROUPS.encode()).job)
    waiting = start_evaluation(labelled, Protocol())
    Evaluation.objects.update(created_at=timezone.now() - timedelta(days=8))
    drop_abandoned_evaluations.handler(no_progress)
    assert list(Evaluation.objects.all()) == [waiting]
    assert not Membership.objects.exists()


def test_spellings_of_a_group_are_one_and_ages_fall_into_bands(people):
    rows = [f"P{n};{20 + n};{('Female.', 'female', 'female', 'N/A')[n % 4]}" for n in range(40)]
    rows += ["p40;about 30;", "p41;2.5E+01;"]
    found = read_groups(people, "\r\n".join(["Our sitters", "", "Name;Age;Gender", *rows]).encode("utf-16"))
    ages, genders = zip(*found.by_subject.values(), strict=True)
    assert found.groupings == ["age", "gender"]
    assert ages[:40] == tuple(f"{start} to {start + 9}" for start in (20, 30, 40, 50) for _ in range(10))
    assert ages[40:] == ("about 30", "20 to 29")
    assert genders[:40] == ("female", "female", "female", "") * 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject\np1", "columns of groups"),
        ("subject,team\nstranger,red", "No row"),
        ("subject,team\np1,red\np1,blue", "Row 3 gives p1 other groups"),
        ("subject,note\n" + "".join(f"p{n},note {n}\n" for n in range(60)), "note has more than 50"),
    ],
)
def test_an_unusable_groups_file_is_refused_with_the_cause(people, text, cause):
    with pytest.raises(RefusedInputError, match=cause):
        read_groups(people, text.encode())


def test_the_london_sets_own_file_is_read(gallery):
    data = needs.data("london/self_reported.csv").read_text()
    names = [row["subject"] for row in csv.DictReader(io.StringIO(data))]
    Subject.objects.bulk_create(Subject(gallery=gallery, name=name, role="study") for name in names)
    found = read_groups(gallery, data.encode())
    ages, genders, _ = zip(*found.by_subject.values(), strict=True)
    assert (genders.count("female"), genders.count("male")) == (49, 53)
    assert len(set(ages) - {""}) == 4
