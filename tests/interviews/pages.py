"""The witness's steps in a browser, by their accessible names."""

import re

from playwright.sync_api import expect

from retrieval.interviews.models import Interview
from semface_core.attributes import COLUMN
from tests.interviews.support import most_alike, plain_answers, true_attributes


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def describe(page, words="Tall, with a wide nose."):
    """From the instructions to the first question."""
    press(page, "Begin")
    page.get_by_label("What did the person look like?").fill(words)
    if page.get_by_label("When did you see them?").count():
        page.get_by_label("When did you see them?").fill("Yesterday evening")
        for choice in ("Several seconds", "Across a room", "Dim", "The whole face", "No, never"):
            page.get_by_label(choice, exact=True).check()
    press(page, "Save and continue")


def settled(page, step=None):
    """The name of the screen, once it takes answers."""
    screen = page.locator(f"#screen{f'[data-step={step}]' if step else ''}:not([aria-busy])")
    return screen.get_attribute("data-step")


def reach_the_comparisons(page, name):
    """Steps 2 and 3, truthfully about this subject, from the first plain question."""
    for value in plain_answers(true_attributes(name)).values():
        settled(page, "plain")
        page.locator(f".choice[value='{value}']").click()
    while settled(page) == "likenesses":
        faces = [int(box.get_attribute("value")) for box in page.locator("[name=given]").all()]
        for face in most_alike(Interview.objects.latest("pk"), faces, name):
            page.locator(f"[name=given][value='{face}']").check()
        press(page, "Continue")
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Continue")
    practise(page)


def practise(page):
    press(page, "Wider mouth")
    wait_for_question(page, 1)


def wait_for_question(page, number):
    expect(page.get_by_text(re.compile(rf"[Cc]omparison {number}\b"))).to_be_visible()
    settled(page)


def true_gap(page, name):
    """By how much this subject has more than the face on the screen, of what is asked."""
    attribute, face = (page.locator(f".question [name={key}]").input_value() for key in ("attribute", "face"))
    reference = Interview.objects.latest("pk").faces.get(number=face).subject.name
    return (true_attributes(name) - true_attributes(reference))[COLUMN[attribute]]


def recall(page, name, most=80):
    """Compare truthfully until the interview has heard enough."""
    for _ in range(most):
        if settled(page) != "question":
            return
        page.locator(".choice.more" if true_gap(page, name) > 0 else ".choice.less").click()


def finish_early(page):
    press(page, "Pause")
    expect(page.get_by_role("heading", name="Paused")).to_be_visible(timeout=60_000)
    press(page, "Finish early")


def seal(page):
    """From the read-back to the thanks."""
    press(page, "Yes, continue")
    page.get_by_label("How sure are you of your answers?").fill("Fairly sure.")
    press(page, "Finish and seal")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible(timeout=60_000)
