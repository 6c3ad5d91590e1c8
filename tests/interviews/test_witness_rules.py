"""The rules that protect a witness's memory and the people in the gallery, on the page and in the API."""

import uuid
from base64 import b64decode
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from foundation.files import read_stored
from labelling.crowd.labels import labels_fingerprint
from labelling.training.jobs import request_training
from records.accounts.models import AuditEvent
from records.gallery.models import Photo, Subject
from retrieval.interviews import answers, planning, ranking
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview
from retrieval.searches.models import Search
from tests.interviews.support import ACCOUNT, Respondent, respondent, sealed_interview

FORMS = list(Interview.Form)


def has_face(response):
    return b"data:image" in response.content or b"/static/attributes/" in response.content


@pytest.mark.parametrize("form", FORMS)
def test_no_face_appears_before_the_description_is_locked(gallery, investigator, form):
    witness = respondent(gallery, investigator, form)
    assert "instructions first" in witness.post("description", **ACCOUNT).json()["detail"]
    witness.post("begin")
    for missing in set(ACCOUNT):
        incomplete = {name: value for name, value in ACCOUNT.items() if name != missing}
        assert witness.post("description", **incomplete).status_code == 400
        assert witness.press("describe", **incomplete).context["step"] == "description"

    assert "own words first" in witness.post("question").json()["detail"]
    assert witness.post("seal", confidence="Sure").status_code == 400
    for step in ("continue", "practise", "revisit", "change", "review", "resume", "conclude", "reopen"):
        asked = {"attribute": "nose_width", "face": 1, "question": "likeness-1"}
        assert not has_face(witness.press(step, value="more", **asked))
    assert witness.post("likenesses").status_code == witness.reply("sex", "man").status_code == 400
    assert not witness.interview.showings.exists()

    witness.press("describe", **ACCOUNT)
    assert witness.ask()["portrait"].startswith("data:image/jpeg")


def test_the_first_description_cannot_be_changed(witness):
    revised = ACCOUNT | {"words": "Short."}
    assert witness.post("description", **ACCOUNT).status_code == 200
    assert "locked" in witness.post("description", **revised).json()["detail"]
    assert witness.press("describe", **revised).status_code == 400
    assert witness.interview.description.words == ACCOUNT["words"]


@pytest.mark.parametrize("form", FORMS)
def test_every_face_sent_is_a_reference_and_is_logged(gallery, investigator, form):
    witness = respondent(gallery, investigator, form).describe()
    owners = {read_stored(photo.portrait): photo.subject for photo in Photo.objects.all()}
    sent = []
    for _ in range(12):
        question = witness.ask()
        sent.append((owners[b64decode(question["portrait"].split(",")[1])], question["attribute"]))
        witness.answer(question, "more")
    assert {subject.role for subject, _attribute in sent} == {"reference"}
    assert [(shown.face.subject, shown.attribute) for shown in witness.interview.showings.all()] == sent


@pytest.mark.parametrize(
    ("form", "doubt"), [("ten_faces", "flagged"), ("short", "restricted"), ("ten_faces", "erased")]
)
def test_a_reference_that_is_withdrawn_is_not_shown_again(gallery, investigator, form, doubt):
    witness = respondent(gallery, investigator, form).describe()
    first = witness.ask()
    witness.answer(first, "more")
    subject = witness.interview.faces.get(number=first["face"]).subject
    if doubt == "flagged":
        Subject.objects.filter(pk=subject.pk).update(resembles_searchable=True)
    elif doubt == "restricted":
        Subject.objects.filter(pk=subject.pk).update(is_restricted=True)
    else:
        subject.delete()

    assert witness.post("question", again=first).status_code == 400
    witness.recall("person-00", 11)
    assert witness.interview.showings.filter(face__number=first["face"]).count() == 1


def test_a_witness_reaches_no_staff_page_and_no_ranking(gallery, investigator):
    witness = respondent(gallery, investigator).describe()
    interview = witness.recall("person-00", 8).seal()
    search = ranking.rank([interview], by=investigator)
    subject = Subject.objects.searchable().first()
    portrait = reverse("gallery:portrait", args=[subject.gallery_id, subject.pk])
    for url in (interview.get_absolute_url(), search.get_absolute_url(), portrait):
        assert witness.client.get(url).url.startswith(reverse("accounts:sign_in"))
    assert witness.client.get(reverse("api:interview", args=[interview.pk])).status_code in (401, 403)
    assert witness.client.get(reverse("memory:trial", args=[witness.key])).status_code == 404

    for step in ("", "review", "revisit", "change", "conclude"):
        page = witness.press(step, attribute=interview.attributes[0], face=1)
        assert page.context["step"] == "done"
        assert not has_face(page)
    assert witness.get("read_back").status_code == witness.post("question").status_code == 400


def test_handing_over_the_device_ends_the_staff_session(gallery, investigator, client_of):
    interview = planning.plan_interview(gallery=gallery, form="short", by=investigator)
    device = client_of(investigator)
    assert "/witness/" in device.post(reverse("interviews:hand_over", args=[interview.pk])).url
    assert device.get(interview.get_absolute_url()).url.startswith(reverse("accounts:sign_in"))


def test_opening_a_link_ends_a_staff_session_in_that_browser(newcomer, colleague, client_of):
    device = client_of(colleague)
    assert device.get(newcomer.screen).context["step"] == "instructions"
    assert device.get(reverse("gallery:list")).url.startswith(reverse("accounts:sign_in"))


def test_a_link_dies_when_it_expires_or_is_replaced_and_nothing_is_lost(witness, investigator):
    witness.recall("person-00", 3)
    Interview.objects.update(link_expires_at=timezone.now() - timedelta(seconds=1))
    assert witness.client.get(witness.screen).status_code == witness.get().status_code == 403

    returning = Respondent(planning.hand_over(witness.interview, by=investigator))
    assert witness.post("question").status_code == 403
    assert returning.ask()["done"] == 3


def test_not_sure_and_skips_give_no_ranking_and_say_why(witness, investigator, client_of):
    witness.answer(witness.ask(), "unsure")
    skipped = witness.ask()
    witness.answer(skipped, "skip")
    assert witness.ask()["attribute"] != skipped["attribute"]
    interview = witness.recall("person-00", 5).seal()

    page = client_of(investigator).post(interview.get_absolute_url(), {"method": "bayes"}, follow=True)
    assert "a ranking needs at least 3" in page.text
    assert not interview.searches.get().candidates.exists()


def test_evidence_cannot_be_updated_by_any_code(gallery, investigator):
    witness = respondent(gallery, investigator).describe().answer_plainly("person-00")
    interview = witness.pick_likenesses("person-00").recall("person-00", 1).seal()
    for rows, change in [
        (interview.answers, {"value": "unsure"}),
        (interview.showings, {"at": timezone.now()}),
        (interview.replies, {"value": "unseen"}),
        (interview.screens, {"faces": []}),
        (type(interview.description).objects, {"words": ""}),
        (type(interview.confidence).objects, {"words": ""}),
    ]:
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            rows.update(**change)


def test_nothing_is_added_after_the_seal(witness):
    question, key = witness.ask(), uuid.uuid4()
    witness.answer(question, "more", key)
    interview = witness.seal()

    assert witness.answer(question, "more", key).status_code == 204
    assert "has ended" in witness.answer(question, "less").json()["detail"]
    assert witness.press("answer", key=uuid.uuid4(), value="skip", attribute="nose_width").status_code == 400
    assert witness.post("seal", confidence="Certain.").status_code == 400
    assert (interview.answers.count(), interview.confidence.words) == (1, "Fairly sure.")


def test_only_a_sealed_interview_is_ranked(witness, investigator, client_of):
    interview, staff = witness.recall("person-00", 2).interview, client_of(investigator)
    for _state in ("under way", "abandoned"):
        assert "not sealed" in staff.post(interview.get_absolute_url(), {"method": "bayes"}).text
        assert (
            "not sealed"
            in staff.post(reverse("api:interview_searches", args=[interview.pk])).json()["detail"]
        )
        staff.post(reverse("interviews:abandon", args=[interview.pk]), {"reason": "Unwell"})
    interview.refresh_from_db()
    with pytest.raises(InterviewError):
        answers.testimony(interview)
    assert (interview.state, interview.answers.count(), Search.objects.count()) == ("abandoned", 2, 0)


def test_answers_train_nothing(rated_gallery, investigator, run_jobs):
    before = labels_fingerprint(rated_gallery)
    sealed_interview(rated_gallery, investigator, questions=4)
    request_training(rated_gallery)
    run_jobs(delayed=True)
    assert labels_fingerprint(rated_gallery) == before
    assert {run.label_count for run in rated_gallery.runs.all()} == {0}


def test_each_step_is_audited_without_the_witness_s_words(witness, investigator, client_of):
    witness.press("pause")
    witness.press("resume")
    interview = witness.seal()
    client_of(investigator).get(interview.get_absolute_url())
    events = AuditEvent.objects.filter(action__startswith="interview.")
    steps = ["planned", "handed_over", "begun", "described", "paused", "resumed", "sealed", "viewed"]
    assert [event.action.split(".")[1] for event in events] == steps
    assert not [event for event in events if "nose" in event.details or witness.key in event.details]
