import json

import pytest
from django.urls import reverse

from labelling.crowd import pay
from labelling.crowd.models import Worker
from oversight.protection.erasure import erase
from oversight.protection.people import SubjectPerson, WitnessPerson, WorkerPerson, find
from oversight.protection.purging import purge
from records.cases import cases
from retrieval.interviews.models import Answer, Description, Interview, Witness
from retrieval.interviews.ranking import rank
from retrieval.memory import trials
from retrieval.memory.models import Trial
from retrieval.searches.models import Search
from semface_core.errors import SemFaceError
from tests.casework.support import authorised_case, files_in, rate_truly
from tests.crowd.support import Visitor, add_subjects, open_study, rate
from tests.interviews.support import ACCOUNT, TRUE_OF_ANYONE, Respondent, sealed_interview

PROLIFIC_ID = "5f3a9c0d1e2b4a6c8d7e9f01"


def export_of(client, kind, row):
    return files_in(client.post(reverse("api:person_export", args=[kind, row.pk])))["data.json"].decode()


def test_a_worker_loses_their_answers_at_once_and_their_id_once_paid(gallery, officer, client_of):
    add_subjects(gallery)
    study = open_study(gallery, completion_code="DONE", batch_pay=1, budget=100)
    rate(gallery)
    leaver = Visitor(study, PROLIFIC_PID=PROLIFIC_ID).start().answer(4)
    stayer = Visitor(study, PROLIFIC_PID="other").start().answer(4).worker
    worker, answers_of_others = leaver.worker, stayer.comparisons.count()

    [found] = find(PROLIFIC_ID.upper(), officer)
    export = export_of(client_of(officer), "worker", found.row)
    assert len(json.loads(export)["records"]["comparisons"]) == worker.comparisons.count() > 0
    assert PROLIFIC_ID in export
    assert worker.key not in export

    assert erase(found).state == "restricted"
    assert gallery.comparisons.count() == answers_of_others
    assert not purge()
    assert pay.payment_file(pay.make_payout(study)).text == f"{PROLIFIC_ID},0.40\n"
    assert purge()[0].counts.keys() == {"sets of identifiers", "comparisons", "pairs dealt to workers"}
    left = Worker.objects.values().get(pk=worker.pk)
    assert not {PROLIFIC_ID, worker.name, worker.key, worker.address_digest} & set(left.values())
    assert left["answered"] == 4, "the budget still counts what was paid"
    assert leaver.client.get(leaver.url).status_code == 404


def test_an_imported_worker_goes_whole(gallery):
    left, right = add_subjects(gallery, 2)
    worker = gallery.workers.create(source="imported", name="ann")
    gallery.comparisons.create(worker=worker, attribute=0, left=left, right=right, outcome=1)
    assert erase(WorkerPerson(worker)).counts == {"comparisons": 1, "workers": 1}
    assert not gallery.workers.exists()


def test_a_witness_is_restricted_under_a_hold_and_then_erased_with_their_searches(
    casework_gallery, investigator, officer, administrator, client_of
):
    case = authorised_case(casework_gallery, investigator)
    hers, his = (sealed_interview(casework_gallery, investigator, questions=16, case=case) for _ in range(2))
    searches = [rank(interviews, by=investigator) for interviews in ([hers], [hers, his], [his])]
    assert not find(hers.witness.pseudonym, administrator)
    [found] = find(hers.witness.pseudonym.lower(), officer)
    export = export_of(client_of(officer), "witness", found.row)
    assert len(json.loads(export)["records"]["answers"]) == 16
    assert ACCOUNT["words"] in export
    assert his.witness.pseudonym not in export
    assert "link_digest" not in export

    cases.set_legal_hold(case, True, by=investigator)
    assert erase(found).state == "restricted"
    with pytest.raises(SemFaceError):
        rank([Interview.objects.get(pk=hers.pk)], by=investigator, reason="Once more.")

    cases.set_legal_hold(case, False, by=investigator)
    assert not purge()
    cases.set_open(case, False, by=investigator)
    assert purge()[0].counts.items() >= {"answers": 16, "descriptions": 1, "searches": 2}.items()
    assert list(Search.objects.all()) == searches[2:]
    assert (Description.objects.get().interview, Answer.objects.count()) == (his, 16)
    assert not find(hers.witness.pseudonym, officer)


@pytest.mark.parametrize("erased", ["target", "witness"])
def test_a_mock_description_goes_with_its_witness_or_with_the_face_described(
    erased, rated_gallery, researcher, run_jobs, officer, client_of
):
    rate_truly(rated_gallery).is_demo = True
    key = trials.try_demo(rated_gallery, form="short", by=researcher)
    trial = Trial.objects.get()
    trials.expose(trial)
    Trial.objects.update(exposed_at=trial.consented_at.replace(year=2020))
    trial.refresh_from_db()
    trials.open_interview(trial, key)
    rank([Respondent(key).describe(words=TRUE_OF_ANYONE).recall(trial.target.name, 16).seal()], by=researcher)
    run_jobs()

    exported = json.loads(export_of(client_of(officer), "subject", trial.target))["records"]
    assert {each["subject_id"] for each in exported["places in rankings"]} == {trial.target_id}
    assert "descriptions" not in exported

    receipt = erase(SubjectPerson(trial.target) if erased == "target" else WitnessPerson(trial.witness))
    assert receipt.counts["answers"] == 16
    assert not any(model.objects.exists() for model in (Trial, Witness, Interview, Description, Search))
