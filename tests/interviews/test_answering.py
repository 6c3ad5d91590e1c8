import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from retrieval.interviews import answers
from retrieval.interviews.erasure import erase_witness
from retrieval.interviews.transcript import transcript
from semface_core.attributes import FACIAL_KEYS
from semface_core.search.interview import MOST_QUESTIONS
from tests.interviews.support import ACCOUNT, Respondent, respondent


def press_answer(witness, page, value, **extra):
    question = page.context["question"]
    at = {"attribute": question.attribute, "face": question.face}
    return witness.press("answer", key=page.context["answer_key"], value=value, **at, **extra)


def test_the_form_asks_about_ten_faces_on_twenty_attributes(witness):
    interview = witness.recall("person-00", 250).seal()
    asked = answers.testimony(interview).comparisons
    assert len(asked) == len({(key, subject) for key, subject, _sign in asked}) == 200
    assert {key for key, _subject, _sign in asked} == set(FACIAL_KEYS)
    assert len({subject for _key, subject, _sign in asked}) == 10


def test_the_short_interview_ends_by_itself_and_drops_what_was_not_seen(gallery, investigator):
    witness = respondent(gallery, investigator).describe()
    unseen = witness.ask()
    witness.answer(unseen, "skip")
    asked = answers.testimony(witness.recall("person-00", 200).seal()).comparisons
    assert 10 < len(asked) <= MOST_QUESTIONS
    assert witness.interview.showings.filter(attribute=unseen["attribute"]).count() == 1


def test_an_answer_sent_twice_counts_once(witness):
    page = witness.press("continue")
    for _ in range(2):
        assert press_answer(witness, page, "more").context["question"].done == 1
    assert "different answer" in press_answer(witness, page, "less").text
    assert witness.interview.answers.get().value == "more"


@pytest.mark.django_db(transaction=True)
def test_an_answer_sent_by_several_requests_at_once_counts_once(witness):
    question, key = witness.ask(), uuid.uuid4()

    def send(_):
        try:
            return Respondent(witness.key).answer(question, "more", key).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(8))) == {204}
    assert witness.interview.answers.count() == 1


def test_a_correction_is_appended_and_the_later_answer_stands(witness):
    second = press_answer(witness, witness.press("continue"), "more")
    attribute, face = second.context["previous"]
    again = witness.press("revisit", attribute=attribute, face=face)
    assert again.context["question"].answer == "more"
    assert press_answer(witness, again, "less").context["question"].face == 2

    interview = witness.seal()
    assert list(interview.answers.values_list("value", "is_correction")) == [("more", False), ("less", True)]
    assert [sign for _key, _subject, sign in answers.testimony(interview).comparisons] == [-1]


def test_a_skip_sets_earlier_answers_aside_until_it_is_taken_back(witness):
    first = witness.ask()
    witness.answer(first, "more")
    witness.answer(first, "skip")
    assert (witness.ask()["done"], witness.ask()["at_most"]) == (0, 190)
    assert "was skipped" in witness.answer(first, "less").json()["detail"]
    assert "Undo skip" in witness.press("continue").text

    witness.answer(first, "restore")
    assert (witness.ask()["attribute"], witness.ask()["done"]) == (first["attribute"], 1)


def test_only_a_question_that_was_shown_can_be_answered(witness):
    question = witness.ask()
    for wrong in (
        {"face": 2},
        {"face": 99},
        {"attribute": "nose_width"},
        {"attribute": "age"},
        {"face": None},
    ):
        assert witness.answer(question | wrong, "more").status_code == 400
    assert witness.press("answer", value="more").status_code == 400
    assert not witness.interview.answers.exists()


def test_a_pause_hides_the_face_and_resumes_at_the_same_question(witness):
    witness.recall("person-00", 2)
    witness.press("pause")
    assert witness.client.get(witness.screen).context["step"] == "paused"
    assert "paused" in witness.post("question").json()["detail"]
    assert witness.press("resume").context["question"].done == 2


def test_the_practice_question_repeats_until_its_direction_is_understood(newcomer):
    newcomer.describe()
    assert "Try again" in newcomer.press("practise", value="less").text
    assert newcomer.press("continue").context["step"] == "practice"
    assert newcomer.press("practise", value="more").context["step"] == "question"
    assert not newcomer.interview.answers.exists()


def test_the_read_back_says_the_answers_in_words_and_lets_them_be_changed(witness):
    for value in ["more"] * 10 + ["unsure"] * 10 + ["skip"]:
        witness.answer(witness.ask(), value)
    assert [line["words"] for line in witness.get("read_back").json()] == [
        "Longer face than most people",
        "Not sure",
        "Skipped",
    ]

    page = witness.press("change", attribute="face_height")
    for _ in range(10):
        page = press_answer(witness, page, "less", changing="1")
    assert "Shorter face than most people" in page.text


def test_a_witness_s_words_stay_text(newcomer, investigator, client_of):
    newcomer.post("begin")
    newcomer.press("describe", **ACCOUNT | {"words": "<b>Żółć</b>\r\n額"})
    page = client_of(investigator).get(newcomer.interview.get_absolute_url())
    assert "&lt;b&gt;Żółć&lt;/b&gt;<br>額" in page.text


def test_an_erased_reference_leaves_a_visible_gap(witness, investigator, client_of):
    interview = witness.recall("person-00", 10).seal()
    interview.faces.get(number=1).subject.delete()
    record = transcript(interview)
    assert record["faces"][0] == {"number": 1, "subject": None}
    assert (len(record["answers"]), len(answers.testimony(interview).comparisons)) == (10, 9)
    assert "Erased" in client_of(investigator).get(interview.get_absolute_url()).text


def test_an_erased_witness_leaves_an_empty_interview_and_a_dead_link(witness, investigator, client_of):
    interview = witness.recall("person-00", 2).interview
    assert erase_witness(interview.witness)["answers"] == 2
    interview.refresh_from_db()
    record = transcript(interview)
    assert (record["description"], record["answers"], record["showings"]) == (None, [], [])
    assert witness.get().status_code == 403
    assert "This witness was erased" in client_of(investigator).get(interview.get_absolute_url()).text


@pytest.mark.parametrize("form", ["short", "ten_faces"])
def test_queries_do_not_grow_with_the_answers(gallery, investigator, client_of, form):
    witness, staff, counts = (
        respondent(gallery, investigator, form).describe(),
        client_of(investigator),
        [],
    )
    witness.press("practise", value="more")
    for _ in range(2):
        # The first showing of a face costs a few queries more.
        witness.recall("person-00", 6).press("continue")
        with CaptureQueriesContext(connection) as queries:
            witness.press("continue")
            witness.press("review")
            witness.press("more")
            staff.get(witness.interview.get_absolute_url())
        counts.append(len(queries))
    assert counts[1] <= counts[0]
