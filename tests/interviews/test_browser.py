from datetime import timedelta

import pytest
from django.utils import timezone

from retrieval.interviews import planning
from retrieval.interviews.models import Interview
from tests.browser import assert_accessible
from tests.interviews import pages
from tests.interviews.pages import press, wait_for_question

pytestmark = pytest.mark.browser
TABLET = {"width": 768, "height": 1024}


def heading(page, name):
    page.get_by_role("heading", name=name).wait_for()
    page.locator("[aria-disabled]").first.wait_for(state="detached")


def tab_to(page, name):
    for _ in range(40):
        if page.evaluate("document.activeElement.textContent.trim()").startswith(name):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard cannot reach {name}")


def test_a_whole_interview_by_keyboard_alone(open_page, gallery, investigator):
    page = open_page(investigator, TABLET)
    page.goto("/interviews/new/")
    press(page, "Set up the interview")
    press(page, "Hand over this device")
    heading(page, "Before you begin")
    page.go_back()
    page.get_by_label("Password").wait_for()
    page.go_forward()
    heading(page, "Before you begin")

    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    heading(page, "In your own words")
    assert_accessible(page)
    for typed in ("Tall.", "Yesterday", " ", " ", " ", " ", " "):
        page.keyboard.press("Tab")
        page.keyboard.type(typed)
    tab_to(page, "Save and continue")
    heading(page, "A practice question")
    page.keyboard.press("ArrowRight")
    heading(page, "That is how it works")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    for number, key in enumerate(["ArrowLeft", "ArrowRight", "ArrowDown"], start=1):
        wait_for_question(page, number)
        page.keyboard.press(key)
    wait_for_question(page, 4)
    page.keyboard.press("Backspace")
    page.get_by_text("Your answer", exact=True).wait_for()
    assert_accessible(page)
    heading(page, "")
    page.keyboard.press("ArrowRight")
    wait_for_question(page, 4)
    page.keyboard.press("Escape")
    heading(page, "Paused")
    tab_to(page, "Finish early")
    heading(page, "Is this what you meant?")
    assert_accessible(page)
    tab_to(page, "Yes, continue")
    heading(page, "One last question")
    page.keyboard.press("Tab")
    page.keyboard.type("Fairly sure.")
    tab_to(page, "Finish and seal")
    heading(page, "Thank you")

    interview = Interview.objects.get(state="sealed")
    assert list(interview.answers.values_list("value", flat=True)) == ["less", "more", "unsure", "more"]
    assert page.evaluate("localStorage.length") == 0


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
    page.context.set_offline(False)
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
    assert list(interview.answers.values_list("value", flat=True)) == ["less", "more", "unsure", "less"]
