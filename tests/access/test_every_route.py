"""Every page and API route, as every kind of visitor."""

from dataclasses import dataclass

import pytest
from django.db import transaction
from django.test import Client

from tests.access.audiences import ANYONE, AUDIENCES, BY_KEY, CASE_TEAM, IN_A_CASE, OF_CUSTODY, STAFF
from tests.access.world import VIDEO_NAME, World, is_refusal, routes
from tests.interviews.support import ACCOUNT

# Without a valid body, these would be refused as invalid before the role is looked at.
BODIES = {"api:galleries": {"name": "another"}}
SUBJECT_NAMES = ("person-0", "ref-0")


@dataclass
class Outcome:
    status: int
    is_refusal: bool
    text: str


def attempt(client, method, url, body=None):
    """One request, which leaves no trace in the database or the client."""
    cookies = client.cookies.copy()
    with transaction.atomic():
        options = {"content_type": "application/json"} if method != "GET" and url.startswith("/api/") else {}
        response = getattr(client, method.lower())(url, body if method != "GET" and body else {}, **options)
        content = b"".join(response.streaming_content) if response.streaming else response.content
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.update(cookies)
    return Outcome(response.status_code, is_refusal(response), content.decode(errors="replace"))


def faults(route, url, visitors, audience_of, secrets=()):
    for method in route.methods:
        for name, client in visitors.items():
            outcome = attempt(client, method, url, BODIES.get(route.name))
            visit = f"{method} {route.name} as {name}: {outcome.status}"
            if outcome.status >= 500 and route.name != "operations:health_of_all":
                yield f"{visit}, a server error"
            elif outcome.status != 405 and outcome.is_refusal == (name in audience_of(method)):
                yield f"{visit}, wrongly {'refused' if outcome.is_refusal else 'let in'}"
            yield from (f"{visit}, shows {secret!r}" for secret in secrets if secret in outcome.text)


@pytest.fixture
def staff(request, client_of):
    return {name: client_of(request.getfixturevalue(name)) for name in sorted(STAFF)}


def visitors_of(world, staff):
    """The witness and the worker keep the cookies that their own pages gave them, and offer their keys."""
    world.witness.client.get(world.witness.screen)
    everyone = staff | {"witness": world.witness.client, "worker": world.worker.client, "stranger": Client()}
    for name, client in everyone.items():
        client.raise_request_exception = False
        if name in world.keys:
            client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {world.keys[name]}"
    assert everyone.keys() == ANYONE
    return everyone


def test_every_route_is_listed_once():
    listed = [*(name for name in AUDIENCES if "/" not in name), *IN_A_CASE, *OF_CUSTODY, *BY_KEY]
    assert sorted(route.name for route in routes()) == sorted(listed)


def test_each_role_gets_its_own_routes_and_a_key_only_its_own_pages(rated_gallery, researcher, staff):
    world = World(rated_gallery, researcher)
    visitors, found = visitors_of(world, staff), []
    for route in routes():
        if route.name in AUDIENCES:

            def audience_of(method, name=route.name):
                return AUDIENCES.get(f"{name}/{method}", AUDIENCES[name])

            found += faults(route, world.url(route), visitors, audience_of)
        elif route.name in BY_KEY:
            own, stranger = world.url(route), {"stranger": visitors["stranger"]}
            found += faults(route, own, stranger, lambda method: ANYONE, SUBJECT_NAMES)
            others = {world.url(route, key=key, study_key=key) for key in [*world.keys.values(), "guess"]}
            outsiders = stranger | {"administrator": staff["administrator"]}
            for url in others - {own}:
                found += faults(route, url, outsiders, lambda method: set())
    assert not found, "\n".join(found)


def test_a_case_is_open_to_its_team_alone_and_shows_nowhere_else(
    casework_gallery, investigator, colleague, staff
):
    world = World(casework_gallery, investigator, colleague)
    visitors, found = visitors_of(world, staff), []
    team = {name: visitors.pop(name) for name in sorted(CASE_TEAM)}
    suspended = world.teammate()
    world.case.assignments.filter(user=suspended).update(suspended_by=world.newcomer())
    secrets = (world.case.purpose, ACCOUNT["words"], VIDEO_NAME)
    for route in routes():
        url = world.url(route, user_id=suspended.pk)
        if route.name in IN_A_CASE:
            # Until two people have reviewed a candidate, even the team sees no name.
            found += faults(route, url, team, lambda method: CASE_TEAM, ["person-0"])
            found += faults(route, url, visitors, lambda method: set(), secrets)
        elif route.name in AUDIENCES and not route.parameters and "GET" in route.methods:
            for name in ("administrator", "outsider", "researcher"):
                hidden = (*secrets, casework_gallery.name) if name == "researcher" else secrets
                text = attempt(visitors[name], "GET", url).text
                found += [f"{route.name} shows {name} {secret!r}" for secret in hidden if secret in text]
        elif url and {"gallery_id", "photo_id", "study_id"} & set(route.parameters):
            found += faults(route, url, {"researcher": visitors["researcher"]}, lambda method: set())
    assert not found, "\n".join(found)


def test_no_route_shows_who_is_in_a_casework_gallery_to_anyone_but_its_custodians(
    casework_gallery, investigator, colleague, staff
):
    world, found = World(casework_gallery, investigator, colleague), []
    for route in routes():
        if "GET" in route.methods and route.name not in BY_KEY and (url := world.url(route)):
            # An officer's look-up of one person is their job, and is audited.
            is_look_up = "person_id" in route.parameters
            for name in STAFF - {"investigator"} - ({"officer"} if is_look_up else set()):
                outcome = attempt(staff[name], "GET", url)
                is_of_subject = {"subject_id", "photo_id"} & set(route.parameters)
                if world.subject.name in outcome.text or (is_of_subject and outcome.status == 200):
                    found.append(f"{route.name} as {name}")
    assert not found, "\n".join(found)
    assert (
        world.subject.name in attempt(staff["investigator"], "GET", casework_gallery.get_absolute_url()).text
    )
