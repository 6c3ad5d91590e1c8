import sys
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from semface_site import serving
from tests.browser import assert_accessible


def test_a_child_that_keeps_failing_waits_longer_each_time(monkeypatch):
    clock, starts = [0], []
    monkeypatch.setattr(serving.time, "monotonic", lambda: clock[0])
    child = serving.Child("worker", [sys.executable, "-S", "-c", "raise SystemExit(1)"])
    for clock[0] in range(1, 200):
        before = child.process
        before.wait()
        child.restart_if_stopped()
        if child.process is not before:
            starts.append(clock[0])
    child.kill()
    assert [later - earlier - 1 for earlier, later in pairwise(starts)] == [2, 4, 8, 16, 32, 60, 60]


@pytest.mark.browser
def test_the_api_page_lists_the_routes_and_loads_nothing_from_elsewhere(open_page, researcher, live_server):
    page, requests = open_page(researcher), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/api/")
    page.locator("[data-tag=jobs]").first.click()
    expect(page.get_by_text("/api/jobs/{job_id}/")).to_be_visible()
    assert_accessible(page)
    assert all(url.startswith((live_server.url, "data:")) for url in requests)
