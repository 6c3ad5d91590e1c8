"""The witness's steps in a browser, by their accessible names."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def describe(page, words="Tall, with a wide nose."):
    """From the instructions to the practice question."""
    press(page, "Begin")
    page.get_by_label("What did the person look like?").fill(words)
    if page.get_by_label("When did you see them?").count():
        page.get_by_label("When did you see them?").fill("Yesterday evening")
        for choice in ("Several seconds", "Across a room", "Dim", "The whole face", "No, never"):
            page.get_by_label(choice, exact=True).check()
    press(page, "Save and continue")


def practise(page):
    press(page, "Wider mouth")
    press(page, "Start comparing")
    wait_for_question(page, 1)


def wait_for_question(page, number):
    expect(page.get_by_text(f"Question {number} of")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("button", name="Pause")).to_be_enabled(timeout=60_000)


def answer(page, choose, questions):
    """`choose(attribute, face number)` gives "less", "more" or "unsure". It starts at the first question."""
    for number in range(1, questions + 1):
        wait_for_question(page, number)
        attribute, face = (
            page.locator(f".question [name={name}]").input_value() for name in ("attribute", "face")
        )
        page.locator(f".choice.{choose(attribute, int(face))}").click()
    wait_for_question(page, questions + 1)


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
