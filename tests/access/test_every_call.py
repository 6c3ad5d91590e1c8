"""Every route's valid request: it works, only for those who may make it, and with no query per row."""

import re

import pytest
from django.contrib.messages import ERROR, get_messages
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.access.audiences import AUDIENCES, BY_KEY, IN_A_CASE, OF_CUSTODY, STAFF
from tests.access.calls import PREPARATIONS, calls_on, prepared
from tests.access.world import World, is_refusal, routes
from tests.support import signed_in

ONLY_READ = {"POST accounts:sign_out"}
A_WRITE = re.compile(r'(INSERT|UPDATE|DELETE)(?!( INTO| FROM)? "django_session")')
POSTS_TO_ITSELF = re.compile(r'<form(?![^>]* action=)[^>]* method="post"')


@pytest.fixture(params=["rated_gallery", "casework_gallery"])
def world(request, administrator):
    return World(request.getfixturevalue(request.param), administrator)


def outcome(world, route, method):
    with prepared(world, route, method) as send, CaptureQueriesContext(connection) as queries:
        response = send()
        text = response.getvalue().decode(errors="replace")
    return response, text, [query["sql"] for query in queries]


def test_every_route_and_method_has_a_call(rated_gallery, casework_gallery, administrator):
    worlds = [World(gallery, administrator) for gallery in (rated_gallery, casework_gallery)]
    called = {(route.name, method) for world in worlds for route, method in calls_on(world)}
    assert {name for name, _method in called} == {route.name for route in routes()}
    api = [route for route in routes() if route.name.startswith("api:")]
    assert {(route.name, method) for route in api for method in route.methods} <= called
    assert PREPARATIONS.keys() <= {f"{method} {name}" for name, method in called}


def test_every_call_succeeds_and_every_write_writes(world):
    found = []
    for route, method in calls_on(world):
        name = f"{method} {route.name}"
        response, text, queries = outcome(world, route, method)
        errors = [str(note) for note in get_messages(response.wsgi_request) if note.level == ERROR]
        if response.status_code >= 400 or is_refusal(response) or errors or "errorlist" in text:
            found.append(f"{name} failed with {response.status_code}: {errors or text[-300:]}")
        elif method != "GET" and name not in ONLY_READ and not any(map(A_WRITE.match, queries)):
            found.append(f"{name} wrote nothing")
        elif POSTS_TO_ITSELF.search(text) and f"POST {route.name}" not in PREPARATIONS:
            found.append(f"{name} has a form that no call submits")
    assert not found, "\n".join(found)


def test_a_valid_write_is_refused_to_everyone_outside_its_audience(world, request):
    users = {name: request.getfixturevalue(name) for name in STAFF - {"administrator"}}
    found = []
    for route, method in calls_on(world):
        is_walked_elsewhere = route.name in BY_KEY or (route.name in IN_A_CASE and not world.case)
        if method == "GET" or is_walked_elsewhere:
            continue
        audience = AUDIENCES.get(f"{route.name}/{method}", AUDIENCES.get(route.name, set()))
        if route.name in OF_CUSTODY:
            audience = {"officer"}
        with prepared(world, route, method) as send:
            for name in {*users, "stranger"} - audience:
                with transaction.atomic():
                    if not is_refusal(send(signed_in(users[name]) if name in users else Client())):
                        found.append(f"{method} {route.name} let in {name}")
                    transaction.set_rollback(True)
    assert not found, "\n".join(found)


def test_no_page_asks_more_queries_of_more_data(world):
    def counts():
        readable = [route for route in routes() if "GET" in route.methods and world.url(route)]
        unprepared = [route for route in readable if f"GET {route.name}" not in PREPARATIONS]
        return {route.name: len(outcome(world, route, "GET")[2]) for route in unprepared}

    world.grow()
    before = counts()
    world.grow()
    world.grow()
    grown = {name: (before[name], count) for name, count in counts().items() if count > before[name]}
    assert not grown
