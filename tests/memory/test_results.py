import io
import uuid

import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from labelling.training import snapshots
from retrieval.interviews.erasure import erase_witness
from retrieval.interviews.models import Answer, Interview, ReferenceFace
from retrieval.memory import results, trials
from retrieval.memory.forms import StudyForm
from retrieval.memory.jobs import request_noise
from retrieval.memory.models import MemoryStudy, Outcome
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN
from tests.interviews.support import Respondent
from tests.memory.support import DESIGN, Participant


def add_outcome(study, *, present=True, **outcome):
    trials.join(study)
    trial = study.trials.latest("pk")
    trial.target_present = present
    trial.save()
    Outcome.objects.create(trial=trial, method="bayes", snapshot_number=1, gallery_size=8, **outcome)
    return trial


def test_the_curve_counts_an_unrankable_description_as_a_miss(study, researcher, client_of):
    for rank in (1, 1, 4, None):
        add_outcome(study, rank=rank)
    for offered_lead in (True, False, False, False, False):
        add_outcome(study, present=False, offered_lead=offered_lead)
    trials.join(study)
    erase_witness(add_outcome(study, rank=1).witness)

    (tally,) = results.tallies(study)
    assert (tally.joined, tally.found_by(8)[0], tally.false_lead_rate[0]) == (10, 0.75, 0.2)
    # Wilson's interval for 2 of 4.
    assert tally.found_by(1) == pytest.approx((0.5, 0.150, 0.850), abs=1e-3)
    page = client_of(researcher).get(study.get_absolute_url())
    assert "50% (15\N{EN DASH}85)" in page.text
    assert len(page.context["curves"]) == 1


def test_the_page_s_queries_do_not_grow_with_the_trials(study, researcher, client_of):
    client, counts = client_of(researcher), []
    client.get(study.get_absolute_url())
    for _ in range(2):
        for rank in (1, 2, 3):
            add_outcome(study, rank=rank)
        with CaptureQueriesContext(connection) as queries:
            client.get(study.get_absolute_url())
        counts.append(len(queries))
    assert counts[1] <= counts[0]


def test_exports_load_in_pandas_and_keep_words_as_text(study, researcher, client_of, run_jobs):
    trial = Participant(study).finish(words="=1+1").trial
    Participant(study)
    run_jobs()

    def table(name):
        response = client_of(researcher).get(reverse(f"memory:{name}", args=[study.gallery_id, study.pk]))
        return pd.read_csv(io.BytesIO(response.getvalue()))

    first, second = table("trials").to_dict("records")
    assert {"bayes": first["rank"], "paper": first["rank_paper"]} == dict(
        trial.outcomes.values_list("method", "rank")
    )
    assert first["target"] == trial.target.name
    assert (first["description"], first["answers"], second["state"]) == ("'=1+1", 8, "consented")
    assert list(table("answers").answer) == [answer.value for answer in trial.interview.answers.all()]


def simulate_trials(study, count, noise_by_attribute):
    """Participants whose answer and memory noise are known."""
    rng, ratings = np.random.default_rng(1), snapshots.load(snapshots.published(study.gallery))
    references = list(study.gallery.subjects.references())

    def draw(subject_id, key):
        signature = ratings.of([subject_id])
        return rng.normal(signature.mean[0, COLUMN[key]], signature.sd[0, COLUMN[key]])

    for _ in range(count):
        trials.join(study)
        trial = study.trials.latest("pk")
        trial.interview = interview = Interview.objects.create(
            gallery=study.gallery,
            witness=trial.witness,
            attributes=[],
            instructions_version=1,
            state="sealed",
        )
        trial.save()
        faces = ReferenceFace.objects.bulk_create(
            ReferenceFace(interview=interview, number=number, subject=subject)
            for number, subject in enumerate(references, start=1)
        )
        for key, (answer_noise, memory_noise) in noise_by_attribute.items():
            remembered = rng.normal(draw(trial.target_id, key), memory_noise)
            gaps = [rng.normal(remembered - draw(face.subject_id, key), answer_noise) for face in faces]
            Answer.objects.bulk_create(
                Answer(
                    interview=interview,
                    key=uuid.uuid4(),
                    attribute=key,
                    face=face,
                    value="more" if gap > 0 else "less",
                )
                for face, gap in zip(faces, gaps, strict=True)
            )
    request_noise(trial)


def test_noise_is_estimated_and_only_an_administrator_adopts_it(
    study, researcher, administrator, client_of, run_jobs
):
    adopt = reverse("memory:adopt", args=[study.gallery_id, study.pk])
    assert "too few trials" in client_of(administrator).post(adopt).text
    simulate_trials(study, 40, {"nose_width": (0.4, 1.8), "eye_size": (1.8, 0.4)})
    run_jobs(delayed=True)
    study.refresh_from_db()
    nose, eyes = study.noise["nose_width"], study.noise["eye_size"]
    assert set(study.noise) == {"nose_width", "eye_size"}
    assert nose["answer"][2] < eyes["answer"][1]
    assert nose["memory"][1] > eyes["memory"][2]

    before = Ranker.current(study.gallery).weigher.noise
    assert client_of(researcher).post(adopt).status_code == 403
    assert "Nose width (40)" in client_of(administrator).post(adopt, follow=True).text
    after = Ranker.current(study.gallery).weigher.noise
    assert after.memory[COLUMN["nose_width"]] == nose["memory"][0]
    assert after.memory[COLUMN["lip_thickness"]] == before.memory[COLUMN["lip_thickness"]]


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("5, 30", [5, 30]),
        (" 5;30 ", [5, 30]),
        ("0,60,1440", [0, 60, 1440]),
        ("5 30,", [5, 30]),
        ("1,440", None),
        ("0,5", None),
        ("2.5", None),
        ("5 min", None),
        ("-1", None),
    ],
)
def test_lists_of_numbers_are_read_as_typed_or_refused(typed, numbers):
    form = StudyForm(DESIGN | {"exposures_seconds": "5", "delays_minutes": typed})
    assert (form.cleaned_data["delays_minutes"] if form.is_valid() else None) == numbers


@pytest.mark.parametrize(
    ("exposures", "delays", "cause"),
    [
        ("0", "1", "from 1 to 300"),
        ("5", "99999", "from 0 to 43200"),
        ("1 2 3", "1 2 3", "9 combinations"),
        (",", "1", "at least one"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(
    gallery, researcher, client_of, exposures, delays, cause
):
    design = DESIGN | {"exposures_seconds": exposures, "delays_minutes": delays}
    assert cause in client_of(researcher).post(reverse("memory:new", args=[gallery.pk]), design).text
    assert not MemoryStudy.objects.exists()


def test_plain_answers_and_picks_are_exported_and_a_repeat_is_not_counted(study, researcher, client_of):
    participant = Participant(study)
    participant.press("look")
    participant.press("interview")
    witness = Respondent(participant.key).describe()
    witness.reply("sex", "man")
    witness.pick_likenesses("person-00")
    question = witness.ask()
    for _ in range(2):
        witness.answer(question, "more")

    def table(name):
        url = reverse(f"memory:{name}", args=[study.gallery_id, study.pk])
        return pd.read_csv(io.BytesIO(client_of(researcher).get(url).getvalue()))

    sex, picks = table("replies").itertuples()
    assert (sex.question, sex.answer) == ("sex", "man")
    assert set(picks.answer.split(";")) < set(picks.shown.split(";")) == {f"ref-{n:02}" for n in range(12)}
    assert table("trials").answers.tolist() == [1]
