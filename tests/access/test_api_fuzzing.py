"""schemathesis sends every API operation valid and invalid requests, aimed at records that exist."""

import io
import os

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.db import connection, transaction
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from records.accounts import tokens
from tests.access.world import World
from tests.interviews.support import respondent

EXAMPLES = int(os.environ.get("SEMFACE_TEST_EXAMPLES", "5"))
REFERRING = {"gallery", "case", "interview", "face", "attribute"}
"""Fields of a body that must name something real for a request to get past validation."""


@pytest.fixture
def _one_transaction(monkeypatch):
    """The end of a request would close the test's connection."""
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)


def server_error_in(operation, known, headers):
    """The first failure, or None. Each request is rolled back."""
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

    @hypothesis.settings(
        max_examples=EXAMPLES,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
    )
    @hypothesis.given(cases, st.integers(0, 5))
    def send(case, die):
        if die < 5:
            case.path_parameters = {name: str(known[name]) for name in case.path_parameters or {}}
            if isinstance(case.body, dict):
                case.body = case.body | {name: known[name] for name in case.body.keys() & REFERRING}
        with transaction.atomic():
            case.call_and_validate(headers=headers, checks=[not_a_server_error])
            transaction.set_rollback(True)

    try:
        send()
    except BaseException as error:
        return f"{operation.label}: {error!r} {str(getattr(error, '__notes__', ''))[:600]}"


@pytest.mark.usefixtures("_one_transaction")
def test_no_request_causes_a_server_error(rated_gallery, casework_gallery, administrator, colleague):
    research, casework = (
        World(rated_gallery, administrator),
        World(casework_gallery, administrator, colleague),
    )
    comparing = respondent(rated_gallery, administrator).describe()
    asked = comparing.ask()
    known = casework.values | {
        "gallery": casework_gallery.pk,
        "case": casework.case.pk,
        "user_id": colleague.pk,
    }
    known |= {"key": comparing.key, "interview": casework.interview.pk, "face": asked["face"]}
    known |= {"attribute": asked["attribute"]}

    headers = {"Authorization": f"Bearer {tokens.issue(administrator, name='fuzzing')}"}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", WSGIHandler(), headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 50
    failures = []
    for operation in operations:
        values = known | research.values if operation.path.startswith("/api/galleries/") else known
        failures.append(server_error_in(operation, values, headers))
    assert not any(failures), "\n".join(filter(None, failures))


def test_the_schema_is_valid_and_has_no_warning():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
