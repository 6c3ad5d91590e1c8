import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from foundation.files import read_stored
from labelling.training import snapshots
from records.accounts.models import AuditEvent
from records.gallery import corrections, duplicates, merging
from records.gallery.models import DuplicateFlag, FormerPhoto, Photo, Subject
from retrieval.searches import identity, replay, searches
from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.search.testimony import Testimony
from semface_core.video.matching import Template
from tests.interviews.support import respondent
from tests.search.support import statements


@pytest.fixture
def people(rated_gallery):
    return list(rated_gallery.subjects.searchable().order_by("pk"))


@pytest.fixture
def api(client_of, researcher, rated_gallery):
    client = client_of(researcher)

    def send(method, route, subject, *more, **body):
        url = reverse(f"api:{route}", args=[rated_gallery.pk, subject.pk, *more])
        return getattr(client, method)(url, body, "application/json")

    return send


def searched(gallery, user, name="person-00"):
    origin = searches.Origin(gallery, user, "test", "test")
    return searches.search_by_testimony(origin, [Testimony("W", comparisons=statements(gallery, name))])


def test_a_record_is_edited_as_people_write_and_the_audit_log_names_no_value(api, people):
    changes = {"Height": "5'9\"", "dob": "3 Apr 1981", "Custody suite": "North"}
    changed = api("patch", "subject", people[0], name=people[1].name, fields=changes).json()
    assert changed["fields"] == {"height": 175, "date_of_birth": "1981-04-03", "custody_suite": "North"}
    assert (changed["key"], changed["name"]) == ("person-00", "person-01")
    assert "North" not in AuditEvent.objects.get(action="subject.changed").details
    assert "height" not in api("patch", "subject", people[0], fields={"height": None}).json()["fields"]
    assert "has the key" in api("patch", "subject", people[0], key="person-01").json()["detail"]
    assert "month first" in api("patch", "subject", people[0], fields={"dob": "03/04/1981"}).json()["detail"]


def test_a_merge_keeps_the_chosen_name_can_be_found_by_the_other_and_is_undone(
    rated_gallery, people, api, client_of, researcher, run_jobs
):
    earlier, later, client = people[0], people[1], client_of(researcher)
    before = set(Photo.objects.values_list("pk", "subject"))
    merging.resolve(
        DuplicateFlag.objects.create(subject=later, other=earlier), same_person=True, keep=later.pk
    )
    assert later.photos.count() == 2
    found = client.get(rated_gallery.get_absolute_url(), {"q": earlier.name}).context["page"]
    assert list(found) == [later]
    listed = client.get(reverse("gallery:list")).context["page"][0].size
    assert listed == client.get(rated_gallery.get_absolute_url()).context["page"].paginator.count == 19
    assert api("post", "subject_unmerge", earlier).status_code == 200
    run_jobs()
    assert set(Photo.objects.values_list("pk", "subject")) == before
    assert len(snapshots.load(snapshots.published(rated_gallery)).searchable_ids) == len(people)


def test_a_merge_from_before_photos_were_traced_is_undone_with_chosen_photos(api, people):
    photo = people[1].photos.get()
    merging.merge(people[1], into=people[0])
    FormerPhoto.objects.all().delete()
    assert "Choose which photos" in api("post", "subject_unmerge", people[1]).json()["detail"]
    assert api("post", "subject_unmerge", people[1], photos=[photo.pk]).json()["merged_into"] is None


def test_the_duplicates_page_shows_the_two_photos_that_matched(rated_gallery, people, client_of, researcher):
    matching, twin = people[1].photos.get(), people[2].photos.get()
    merging.merge(people[1], into=people[0])
    twin.embeddings.update(vector=matching.embeddings.get().vector)
    duplicates.flag_pairs([(people[0].pk, people[2].pk)])
    page = client_of(researcher).get(reverse("gallery:duplicates", args=[rated_gallery.pk])).text
    assert {photo.pk for photo in Photo.objects.all() if str(photo.pk) in page} == {matching.pk, twin.pk}


def test_no_correction_changes_a_past_search(rated_gallery, people, researcher, client_of, run_jobs, api):
    search, client = searched(rated_gallery, researcher), client_of(researcher)

    def portraits():
        urls = (reverse("searches:portrait", args=[search.pk, rank]) for rank in range(1, len(people) + 1))
        return [client.get(url).getvalue() for url in urls]

    seen = people[1].photos.get()
    structure = arrays.load(seen.measurement.features)["structure"].astype(np.float32)
    probe = Template(np.frombuffer(seen.embeddings.get().vector, np.float32), structure)
    matches = identity.match(rated_gallery, probe)
    record = {"gallery": rated_gallery.pk, "probe": matches.probe, "created_at": timezone.now()}
    record["parameters"] = matches.parameters | {"nearest": True}
    before, photos = portraits(), [person.photos.get() for person in people]
    for alias in people[1:4]:
        merging.merge(alias, into=people[0])
    assert api("delete", "subject_photo", people[0], photos[0].pk).status_code == 204
    assert api("post", "subject_move", people[0], photos=[photos[1].pk], to=people[4].pk).status_code == 200
    assert api("post", "subject_split", people[0], photos=[photos[2].pk], key="new").status_code == 201
    assert api("put", "subject_role", people[5], role="withdrawn").status_code == 200
    run_jobs()
    assert portraits() == before
    assert replay.replay(search).same
    again = identity.match_again(record, [person.pk for person in people])
    assert dict(again) == pytest.approx(dict(matches.nearest), abs=1e-3)
    now = client.get(reverse("gallery:portrait", args=[rated_gallery.pk, people[0].pk])).getvalue()
    assert now == read_stored(photos[3].portrait)
    ranked = set(searched(rated_gallery, researcher).candidates.values_list("subject__key", flat=True))
    assert ranked == {"person-00", "person-04", "person-06", "person-07", "new"}


def test_a_photo_that_nothing_has_shown_is_deleted_but_never_the_last(people):
    photo = people[0].photos.get()
    with pytest.raises(RefusedInputError, match="needs a photo"):
        corrections.remove_photos([photo])
    merging.merge(people[1], into=people[0])
    corrections.remove_photos([photo])
    assert not Photo.objects.filter(pk=photo.pk).exists()


def test_a_withdrawn_subject_can_take_another_role_unless_a_witness_has_seen_them(rated_gallery, researcher):
    witness = respondent(rated_gallery, researcher).describe()
    seen = witness.interview.faces.get(number=witness.ask()["face"]).subject
    mistaken = rated_gallery.subjects.searchable().first()
    with pytest.raises(RefusedInputError, match="Withdraw the subject first"):
        corrections.change_role(mistaken, "study")
    for subject in (seen, mistaken):
        corrections.change_role(subject, "withdrawn")
    assert not Subject.objects.for_crowd().filter(pk__in=[seen.pk, mistaken.pk]).exists()
    corrections.change_role(mistaken, "study")
    with pytest.raises(RefusedInputError, match="never be searched for"):
        corrections.change_role(seen, "search")
    assert Subject.objects.get(pk=mistaken.pk).role == "study"
