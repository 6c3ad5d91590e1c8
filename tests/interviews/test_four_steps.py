import uuid

import pytest

from records.gallery.models import Subject
from retrieval.interviews import answers, plain, ranking
from retrieval.interviews.course import course
from retrieval.interviews.erasure import erase_witness
from retrieval.interviews.models import Interview
from retrieval.interviews.transcript import transcript
from retrieval.searches.replay import replay
from semface_core.attributes import COLUMN
from semface_core.search import model
from semface_core.search.probe import HARD_TO_JUDGE
from semface_core.search.testimony import descriptor
from tests.interviews.support import ACCOUNT, respondent, true_attributes


@pytest.fixture
def described(gallery, investigator):
    return respondent(gallery, investigator).describe()


def press_reply(witness, question, **data):
    return witness.press("reply", key=uuid.uuid4(), question=question, **data)


def test_every_plain_answer_is_one_that_a_search_takes():
    for question in plain.PLAIN.values():
        for option in question.options:
            for key, value in option.descriptors.items():
                assert key == "height" or descriptor(key, value) == value


def test_all_four_steps_reach_the_search_and_it_replays(described, investigator):
    described.answer_plainly("person-01").reply("marks", "A scar on the chin")
    interview = described.pick_likenesses("person-01").recall("person-01", 80).seal()
    search = ranking.rank([interview], by=investigator)
    (given,) = search.probe["witnesses"]
    assert all([given["statement"]["claims"], given["screens"][0]["picked"], given["answers"]])
    assert (given["descriptors"]["marks"], "masculinity" in given["descriptors"]) == (
        "A scar on the chin",
        True,
    )
    assert search.candidates.get(subject__name="person-01").rank == 1
    assert replay(search).same


def test_what_was_not_seen_is_neither_searched_nor_compared(described):
    for question, value in {"sex": "woman", "age": "30s", "glasses": "none", "skin": "unseen"}.items():
        described.reply(question, value)
    described.reply("features", ["nose"])
    given = answers.testimony(described.recall("person-00", 80).seal())
    assert given.descriptors == {"masculinity": 1.5, "age": 3, "spectacles": 1}
    asked = {attribute for attribute, _face, _answer in given.comparisons}
    assert asked & {"nose_width", "nose_length"}
    assert not asked & {"skin_tone", "facial_hair", "eye_size", "lip_thickness", *HARD_TO_JUDGE}


@pytest.mark.parametrize(("sex", "sign"), [("man", 1), ("woman", -1)])
def test_every_face_shown_is_of_the_stated_sex(described, monkeypatch, sex, sign):
    monkeypatch.setattr("retrieval.interviews.references.FEWEST_KINDRED", 3)
    described.reply("sex", sex)
    described.reply("age", "60s")
    described.post("likenesses")
    names = described.recall("person-00", 10).interview.faces.values_list("subject__name", flat=True)
    scale, column = model.shipped(), COLUMN["masculinity"]
    ratings = [scale.centre[column] + scale.unit[column] * true_attributes(name)[column] for name in names]
    assert min(sign * (rating - 4) for rating in ratings) > 0


def test_an_answer_that_a_correction_makes_moot_is_not_searched(described):
    for question, value in [("sex", "man"), ("beard", "moustache"), ("sex", "woman")]:
        described.reply(question, value)
    assert "beard" not in [each["question"] for each in described.get("plain_questions").json()]
    assert answers.testimony(described.seal()).descriptors == {"masculinity": 1.5}


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("sex", "tall"),
        ("sex", ["man"]),
        ("age", 3),
        ("marks", " "),
        ("marks", "x" * 501),
        ("marks", "a\0b"),
        ("features", ["ears"]),
        ("features", [["nose"]]),
        ("likeness-1", [1, 1]),
        ("likeness-1", [1, 2, 3, 4]),
        ("likeness-1", [99]),
        ("likeness-1", [True]),
        ("likeness-2", []),
    ],
)
def test_a_reply_that_was_not_on_offer_is_refused(described, question, value):
    described.post("likenesses")
    assert described.reply(question, value).status_code == 400
    assert not described.interview.replies.exists()


def test_a_screen_holds_references_only_and_is_the_same_and_logged_each_time(described):
    first, second = (described.post("likenesses").json()["faces"] for _ in range(2))
    assert first == second
    logged = list(described.interview.screens.values_list("faces", flat=True))
    assert logged == [[each["face"] for each in first]] * 2
    assert set(described.interview.faces.values_list("subject__role", flat=True)) == {"reference"}
    described.post("pause", paused=True)
    assert "paused" in described.post("likenesses").json()["detail"]


def test_none_of_these_is_an_answer_and_an_empty_choice_is_not(described):
    described.answer_plainly("person-00").press("continue")
    refused = press_reply(described, "likeness-1")
    assert (refused.context["step"], "Choose at least one" in refused.text) == ("likenesses", True)
    assert press_reply(described, "likeness-1", value="none").context["step"] == "features"
    assert [screen.picked for screen in answers.testimony(described.seal()).screens] == [()]


def test_picks_of_erased_faces_do_not_become_none_of_these(described):
    described.post("likenesses")
    described.reply("likeness-1", [1])
    described.interview.faces.get(number=1).subject.delete()
    assert answers.testimony(described.seal()).screens == []


def test_back_leads_through_the_steps_and_shows_what_stands(described):
    second = press_reply(described, "sex", value="man")
    assert second.context["earlier_reply"] == "sex"
    assert described.press("reopen", question="sex").context["standing"] == "man"
    described.answer_plainly("person-00")
    assert described.press("continue").context["earlier_reply"] == "marks"
    assert press_reply(described, "likeness-1", given=["2", "1"]).context["earlier_reply"] == "likeness-1"
    assert described.press("reopen", question="likeness-1").context["standing"] == [2, 1]


def test_words_that_cannot_be_read_are_kept_and_the_rest_is_searched(gallery, investigator, client_of):
    witness = respondent(gallery, investigator)
    witness.post("begin")
    witness.post(
        "description", **ACCOUNT | {"words": "Er war ein großer Mann mit einem Bart und einer Brille."}
    )
    interview = witness.answer_plainly("person-00").seal()
    assert ranking.rank([interview], by=investigator).outcome == "ranked"
    assert "German" in client_of(investigator).get(interview.get_absolute_url()).text


def test_an_interview_begun_under_the_first_instructions_goes_on_with_comparisons(described):
    Interview.objects.update(instructions_version=1)
    assert described.press("continue").context["step"] == "practice"
    assert described.reply("sex", "man").status_code == 400
    assert described.post("likenesses").status_code == 204


@pytest.mark.parametrize("form", ["short", "ten_faces"])
@pytest.mark.parametrize("habit", ["more", "less", "same"])
def test_a_witness_who_always_gives_one_answer_gets_no_list(gallery, investigator, client_of, form, habit):
    witness = respondent(gallery, investigator, form).describe()
    if form == "short":
        witness.answer_plainly("person-00")
    for _ in range(40):
        if question := witness.ask():
            witness.answer(question, habit)
    page = client_of(investigator).post(witness.seal().get_absolute_url(), {"method": "bayes"}, follow=True)
    assert "like guesses" in page.text
    assert not witness.interview.searches.get().candidates.exists()


def test_erasure_takes_the_plain_answers_and_the_screens(described):
    described.answer_plainly("person-00").pick_likenesses("person-00")
    erase_witness(described.interview.witness)
    record = transcript(Interview.objects.get())
    assert (record["replies"], record["screens"]) == ([], [])


def notes(witness):
    return [event.note for event in course(transcript(witness.interview)) if event.is_answer]


@pytest.mark.parametrize("held", ["less", "skip"])
def test_an_answer_held_on_another_device_does_not_replace_a_later_one(witness, held):
    offline = witness.ask()
    witness.answer(witness.ask(), "more")
    at = {name: offline[name] for name in ("attribute", "face", "as_of")}
    assert "on another device" in witness.press("answer", key=uuid.uuid4(), value=held, **at).text
    assert notes(witness) == ["", "Not used: held up on another device"]
    assert "changed on another device" in witness.press("seal", words="Sure", as_of=at["as_of"]).text
    assert [answer for _key, _face, answer in answers.testimony(witness.seal()).comparisons] == [1]


def test_a_plain_answer_held_on_another_device_does_not_either(described):
    as_of = described.get("plain_questions").json()[0]["as_of"]
    described.reply("sex", "woman")
    described.reply("sex", "man", as_of=as_of)
    assert answers.testimony(described.seal()).descriptors == {"masculinity": 1.5}


def test_the_same_answer_again_is_recorded_as_confirmed(witness):
    question = witness.ask()
    for value in ("more", "more", "less"):
        witness.answer(question, value)
    assert notes(witness) == ["", "Confirmed", "Correction"]


def test_after_finishing_early_only_asking_for_more_brings_a_new_question(witness):
    skipped = witness.ask()
    witness.answer(skipped, "skip")
    witness.press("review")
    witness.press("pause")
    pages = [
        witness.press("resume"),
        witness.client.get(witness.screen),
        witness.press("answer", key=uuid.uuid4(), attribute=skipped["attribute"], value="restore"),
    ]
    assert [page.context["step"] for page in pages] == ["review"] * 3
    assert witness.press("more").context["step"] == "question"


@pytest.mark.parametrize("form", ["short", "ten_faces"])
def test_a_witness_whose_gallery_was_purged_is_told_and_cannot_seal(gallery, investigator, client_of, form):
    witness = respondent(gallery, investigator, form).describe().recall("person-00", 2)
    Subject.objects.all().delete()
    for step in ("continue", "review", "conclude", "seal"):
        assert witness.press(step, words="Sure").context["step"] == "interrupted"
    assert witness.post("question").status_code == witness.post("seal", confidence="Sure").status_code == 400
    assert (
        "Abandon the interview, and" in client_of(investigator).get(witness.interview.get_absolute_url()).text
    )
