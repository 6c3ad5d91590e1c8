"""Fixtures for tests in Chromium."""

import threading

import pytest
from django.conf import settings
from django.db import connection

from tests import needs, support

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
PATIENCE_MS = 90_000
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        # Playwright turns off the back-forward cache, which users have on.
        yield playwright.chromium.launch(
            executable_path=program, args=OFFLINE, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def open_page(chromium, live_server, transactional_db):
    """`open_page(user=None)` is a fresh browser. A script error or a CSP violation fails the test."""
    contexts, problems = [], []

    def open_(user=None, viewport=DESKTOP):
        context = chromium.new_context(base_url=live_server.url, viewport=viewport)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        if user:
            client = support.signed_in(user)
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def background_worker(transactional_db):
    """Runs jobs as they come due, while a browser waits for them."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.1):
            support.run_jobs(allow_failure=True)
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


def assert_accessible(page):
    """No WCAG 2.2 AA fault that axe can find, and no sideways scrolling on a phone."""
    from axe_playwright_python.sync_playwright import Axe

    results = Axe().run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
    assert results.violations_count == 0, results.generate_report()
    viewport = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
    page.set_viewport_size(viewport)
