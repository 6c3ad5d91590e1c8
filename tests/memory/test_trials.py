from collections import Counter
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse

from retrieval.interviews import planning, ranking
from retrieval.interviews.models import Answer, Description, Interview, Witness
from retrieval.memory import studies, trials
from retrieval.memory.models import Trial
from semface_core.errors import SemFaceError
from tests.interviews.support import well_rated_gallery
from tests.memory.support import Participant, memory_study


def test_nobody_joins_without_consent(study):
    page = Client().post(reverse("memory:join", args=[study.key]))
    assert "You will see a face." in page.text
    assert not Trial.objects.exists()


def test_the_face_is_sent_once_and_only_when_asked_for(study):
    participant = Participant(study)
    pages = [participant.client.get(participant.url), participant.press("look"), participant.press("look")]
    assert ["data:image" in page.text for page in pages] == [False, True, False]
    assert participant.trial.target.name not in pages[1].text


def test_the_interview_opens_only_after_the_look_and_the_delay(gallery, researcher):
    participant = Participant(memory_study(gallery, researcher, delays_minutes=[10]))
    assert participant.press("interview").status_code == 400
    participant.press("look")
    assert participant.press("interview").status_code == 400
    assert participant.client.get(reverse("interviews:witness", args=[participant.key])).status_code == 403
    Trial.objects.update(exposed_at=F("exposed_at") - timedelta(minutes=10, seconds=5))
    assert "Before you begin" in participant.press("interview").text


def test_a_returning_browser_resumes_its_trial(study):
    participant = Participant(study)
    assert participant.client.get(reverse("memory:join", args=[study.key])).url == participant.url


def test_conditions_fill_evenly_and_absent_targets_keep_their_share(gallery, researcher):
    design = {"interview_forms": ["short", "ten_faces"], "exposures_seconds": [5, 30], "absent_percent": 25}
    study = memory_study(gallery, researcher, **design)
    for _ in range(16):
        trials.join(study)
    cells = Counter((trial.condition, trial.target_present) for trial in study.trials.all())
    assert cells == {
        (each, present): 3 if present else 1 for each in study.conditions for present in (True, False)
    }
    assert {trial.target.role for trial in study.trials.all()} == {"search"}


def test_a_full_or_closed_study_turns_newcomers_away_but_lets_others_finish(gallery, researcher):
    study = memory_study(gallery, researcher, places=2)
    first = Participant(study)
    studies.set_open(study, False, by=researcher)
    with pytest.raises(SemFaceError, match="not taking"):
        trials.join(study)
    assert first.finish(1).trial.interview.is_sealed
    studies.set_open(study, True, by=researcher)
    Participant(study).press("withdraw")
    with pytest.raises(SemFaceError, match="not taking"):
        trials.join(study)


def test_the_result_comes_after_the_seal_and_equals_a_real_search(study, researcher):
    participant = Participant(study)
    participant.press("look")
    participant.press("interview")
    assert "outcome" not in participant.client.get(participant.url).context
    trial = participant.finish().trial
    page = participant.client.get(participant.url)
    real = ranking.rank([trial.interview], by=researcher).candidates.get(subject=trial.target)
    assert f"number {real.rank} of 8" in page.text
    assert "Someone always ranks first" in page.text
    assert "face.jpg" not in page.text


def test_a_study_can_withhold_the_result(gallery, researcher):
    participant = Participant(memory_study(gallery, researcher, shows_result=False)).finish()
    assert "outcome" not in participant.client.get(participant.url).context


def test_an_absent_target_is_left_out_of_the_ranking(gallery, researcher, run_jobs):
    trial = Participant(memory_study(gallery, researcher, absent_percent=100)).finish().trial
    run_jobs()
    outcome = trial.outcomes.get(method="bayes")
    assert (outcome.rank, outcome.gallery_size, outcome.refusal) == (None, 7, "")


@pytest.mark.parametrize("cause", ["withdrawal", "erasure of the target", "deletion of the gallery"])
def test_the_description_goes_with_the_trial(study, run_jobs, cause):
    participant = Participant(study).finish(2)
    if cause == "withdrawal":
        participant.press("withdraw")
    elif cause == "erasure of the target":
        participant.trial.target.delete()
    else:
        study.gallery.delete()
    run_jobs(delayed=True)
    assert not any(model.objects.exists() for model in (Trial, Interview, Witness, Description, Answer))


def test_a_casework_face_is_never_shown_to_a_mock_witness(administrator):
    casework_gallery = well_rated_gallery("custody", purpose="casework", is_demo=True)
    with pytest.raises(SemFaceError, match="casework"):
        memory_study(casework_gallery, administrator)
    with pytest.raises(SemFaceError, match="casework"):
        trials.try_demo(casework_gallery, form="short", by=administrator)
    with pytest.raises(SemFaceError, match="casework"):
        planning.plan_mock_interview(gallery=casework_gallery, form="short", witness=None, by=None)


def test_only_a_demo_gallery_can_be_tried_without_a_study(gallery, researcher, client_of):
    page = client_of(researcher).post(reverse("memory:try", args=[gallery.pk]), {"form": "short"})
    assert "Only the demo gallery" in page.text
