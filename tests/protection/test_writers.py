"""Writers against each other, each with a connection of its own. CI runs this on both databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Barrier
from unittest import mock

import pytest
from django.db import connection

from foundation.files import files_under
from labelling.crowd import joining
from labelling.crowd.importing import import_comparisons
from labelling.training import publishing, snapshots
from oversight.protection import removal
from oversight.protection.erasure import erase
from oversight.protection.models import Kind
from oversight.protection.people import SubjectPerson
from records.accounts import audit
from records.cases import cases
from retrieval.searches import searches
from semface_core.errors import RefusedInputError
from tests.casework.support import authorised_case
from tests.search.support import origin, simulated_gallery, witness_of

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(writers):
    """Raises what any of them does."""
    start = Barrier(len(writers))

    def run(write):
        try:
            connection.ensure_connection()
            start.wait()
            return write()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(writers)) as pool:
        return list(pool.map(run, writers))


def test_thirty_writers_finish_and_leave_nothing_of_the_erased(investigator, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    gallery = simulated_gallery("custody", purpose="casework")
    in_cases = [
        origin(gallery, investigator, case=authorised_case(gallery, investigator), reason="Again.")
        for _ in "ab"
    ]
    witness, run = witness_of(gallery, "person-3"), snapshots.published(gallery).run
    doomed = list(gallery.subjects.searchable()[:8])
    doomed_ids = {subject.pk for subject in doomed}
    leaver = gallery.workers.create(source="imported", name="leaver")

    def search(where):
        for _ in range(3):
            searches.search_by_testimony(where, [witness])

    def import_labels(worker, left):
        rows = f"worker,attribute,left,right,label\nw{worker},nose_width,{left},ref-1,ref-1"
        # Only a file that names someone erased may be refused.
        with suppress(RefusedInputError if left != "ref-0" else ()):
            import_comparisons(gallery, rows.encode())

    with mock.patch.object(publishing, "can_rate", return_value=True):
        at_once(
            [
                *(partial(search, where) for where in in_cases * 4),
                *(partial(erase, SubjectPerson(subject)) for subject in doomed[:6]),
                partial(removal.erase_subjects, gallery, [each.pk for each in doomed[6:]], kind=Kind.SYNC),
                *(partial(import_labels, *each) for each in enumerate(["ref-0"] * 6 + [doomed[0].name] * 3)),
                *[partial(publishing.publish, run)] * 3,
                *(partial(cases.set_legal_hold, where.case, False, by=investigator) for where in in_cases),
                partial(joining.withdraw, leaver),
            ]
        )
    assert (gallery.searches.count(), gallery.comparisons.count(), gallery.subjects.count()) == (24, 6, 44)
    assert not [name for name in files_under() if doomed_ids & set(snapshots.subject_ids_in(name).tolist())]
    audit.verify()


@pytest.mark.parametrize(
    "step", ["labelling.training.snapshots.read_arrays", "retrieval.searches.searches._store"]
)
def test_a_search_outlasts_an_erasure_just_before_each_of_its_steps(step, researcher):
    gallery = simulated_gallery("faces")
    witness, best = witness_of(gallery, "person-3"), gallery.subjects.get(name="person-3")
    erase(SubjectPerson(gallery.subjects.get(name="person-9")))
    interruption = mock.patch(step)

    def erase_first(*arguments, **options):
        interruption.stop()
        at_once([partial(erase, SubjectPerson(best))])
        return interruption.get_original()[0](*arguments, **options)

    interruption.start().side_effect = erase_first
    search = searches.search_by_testimony(origin(gallery, researcher), [witness])
    assert search.candidates.count() == search.candidate_count == 38
