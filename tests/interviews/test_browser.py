from datetime import timedelta

import pytest
from django.utils import timezone

from retrieval.interviews import planning
from retrieval.interviews.models import Interview
from tests.browser import assert_accessible
from tests.interviews import pages
from tests.interviews.pages import press, wait_for_question
from tests.interviews.support import most_alike, plain_answers, true_attributes

pytestmark = pytest.mark.browser
SHORT_PHONE = {"width": 375, "height": 553}


def heading(page, name):
    page.get_by_role("heading", name=name).first.wait_for()
    page.locator("[aria-busy]").wait_for(state="detached")


def tab_to(page, name):
    for _ in range(60):
        if page.evaluate("document.activeElement.textContent.trim()").startswith(name):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard cannot reach {name}")


def assert_every_answer_shows(page):
    for answer in page.locator(".choice, .question footer button, .foot button").all():
        box = answer.bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"], answer.inner_text()


def test_from_a_statement_through_four_steps_to_a_grid_on_a_phone_by_keyboard(
    open_page, gallery, investigator
):
    name = "person-00"
    page = open_page(investigator, SHORT_PHONE)
    keys = page.keyboard
    page.goto("/interviews/new/")
    tab_to(page, "Set up the interview")
    heading(page, "Hand over to the witness")
    tab_to(page, "Hand over this device")
    heading(page, "Before you begin")
    tab_to(page, "Begin")

    heading(page, "In your own words")
    assert_accessible(page)
    for typed in ("No beard. I think he was Irish.", "Yesterday"):
        keys.press("Tab")
        keys.type(typed)
    while not page.locator("[name=duration]:focus").count():
        keys.press("Tab")
    for key in ["Space", "Tab"] * 5:
        keys.press(key)
    tab_to(page, "Save and continue")

    for question, value in plain_answers(true_attributes(name)).items():
        pages.settled(page, "plain")
        assert_every_answer_shows(page)
        if question == "hair_length":
            assert_accessible(page)
        keys.press(page.locator(f".choice[value='{value}']").get_attribute("aria-keyshortcuts"))

    heading(page, "Which look most like them?")
    assert_every_answer_shows(page)
    assert_accessible(page)
    interview = Interview.objects.get()
    on_screen = interview.screens.get().faces
    picks = most_alike(interview, on_screen, name)
    at = -1
    for place in map(on_screen.index, picks):
        for _ in range(abs(place - at)):
            keys.press("Tab" if place > at else "Shift+Tab")
        keys.press("Space")
        at = place
    tab_to(page, "Continue")

    heading(page, "Which of these can you still picture?")
    for key in ["Tab", "Space"] * 4:
        keys.press(key)
    tab_to(page, "Continue")
    heading(page, "A practice question")
    keys.press("ArrowRight")
    wait_for_question(page, 1)
    assert_accessible(page)
    keys.press("0")
    page.get_by_role("button", name="Undo skip").wait_for()
    while pages.settled(page) == "question":
        assert_every_answer_shows(page)
        gap = pages.true_gap(page, name)
        keys.press("ArrowUp" if abs(gap) < 0.2 else "ArrowRight" if gap > 0 else "ArrowLeft")

    heading(page, "Is this what you meant?")
    assert_accessible(page)
    tab_to(page, "Yes, continue")
    heading(page, "One last question")
    keys.press("Tab")
    keys.type("Fairly sure.")
    tab_to(page, "Finish and seal")
    heading(page, "Thank you")
    assert interview.replies.get(question="likeness-1").value == picks
    assert interview.answers.first().value == "skip"
    assert page.evaluate("localStorage.length") == 0

    page = open_page(investigator, SHORT_PHONE)
    page.goto(interview.get_absolute_url())
    tab_to(page, "Rank the gallery")
    heading(page, "Leads")
    assert name in [each.strip() for each in page.locator(".candidate h3").all_inner_texts()[:2]]
    assert_accessible(page)


def test_no_answer_is_lost_or_doubled_whatever_the_connection_does(open_page, newcomer, investigator):
    page, interview = open_page(), newcomer.interview
    page.goto(newcomer.screen)
    press(page, "Begin")
    page.get_by_label("What did the person look like?").fill("Half a sente")
    page.reload()
    heading(page, "In your own words")
    assert page.get_by_label("What did the person look like?").input_value() == "Half a sente"
    newcomer.describe()
    page.reload()
    pages.practise(page)

    page.context.set_offline(True)
    page.keyboard.press("ArrowLeft")
    page.get_by_text("Waiting for the connection").wait_for()
    page.keyboard.press("Escape")
    assert not page.get_by_alt_text("The face to compare with").is_visible()
    page.context.set_offline(False)
    press(page, "Resume")
    wait_for_question(page, 2)

    def lose_the_reply(route):
        route.fetch()
        route.fulfill(status=503)

    page.route("**/witness/**", lose_the_reply, times=1)
    page.keyboard.press("ArrowRight")
    wait_for_question(page, 3)

    Interview.objects.update(link_expires_at=timezone.now() - timedelta(seconds=1))
    page.keyboard.press("ArrowDown")
    heading(page, "This link no longer works")
    tab = page.context.new_page()
    page.close()
    tab.goto(f"/witness/{planning.hand_over(interview, by=investigator)}/")
    wait_for_question(tab, 4)

    tab.locator(".choice.less").dblclick(delay=30)
    wait_for_question(tab, 5)
    tab.keyboard.press("Backspace")
    tab.get_by_text("Your answer", exact=True).wait_for()
    assert list(interview.answers.values_list("value", flat=True)) == ["less", "more", "unsure", "less"]
