import io
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from records.gallery import columns, particulars
from records.gallery.fields import read_fields
from records.gallery.filters import read_where
from retrieval.searches import probes, replay, searches
from retrieval.searches.explanation import Explanation
from retrieval.searches.ranker import Ranker
from semface_core.errors import RefusedInputError
from semface_core.search import simulate
from semface_core.search.probe import WIDTH
from semface_core.search.testimony import Testimony
from semface_core.words.reading import read
from tests.search.support import origin, publish, simulated_gallery, witness_of

RECORDS = {
    "person-0": {
        "sex": "M",
        "dob": "1990-06-15",
        "height": "180",
        "district": "North",
        "marks": "Scars, left cheek",
    },
    "person-1": {
        "sex": "F",
        "dob": "1990-06-16",
        "height": "160",
        "district": "East",
        "marks": "tattoo, neck",
    },
    "person-2": {
        "sex": "M",
        "dob": "1950-01-01",
        "height": "195",
        "district": "North East",
        "marks": "scar, arm",
    },
}
PLAIN = {
    "age": 3,
    "build": 4,
    "masculinity": 6,
    "skin_tone": 3,
    "hair_length": 3,
    "nose_width": 5,
    "spectacles": 1,
}


def write(gallery, key, **typed):
    particulars.change_record(gallery.subjects.get(key=key), read_fields(typed))


@pytest.fixture
def people(db):
    """person-3 has no fields."""
    gallery = simulated_gallery("people", searchable=4)
    ids = np.array(gallery.subjects.order_by("pk").values_list("pk", flat=True))
    publish(
        gallery, ids, simulate.gallery(np.random.default_rng(3), len(ids), 0.3, columns=np.arange(WIDTH))[1]
    )
    for key, typed in RECORDS.items():
        write(gallery, key, **typed)
    return gallery


def scores(gallery, witness, where=()):
    ranked = Ranker.current(gallery, where=read_where(where)).rank(probes.of_witnesses([witness]), None)
    keys = dict(gallery.subjects.values_list("pk", "key"))
    return {int(keys[pk][-1]): score for pk, score in zip(ranked.subject_ids, ranked.scores, strict=True)}


@pytest.mark.parametrize(
    ("where", "fitting"),
    [
        ([("Sex", "m")], {0, 2}),
        ([("age", "30-40")], {0}),
        ([("age", "29")], {1}),
        ([("age", "60-")], {2}),
        ([("height", "5'10\" to 1,85 m")], {0}),
        ([("district", "north")], {0}),
        ([("district", "north"), ("district", "East")], {0, 1}),
        ([("marks", "scar")], {0, 2}),
        ([("marks", "cheek scar"), ("sex", "female")], set()),
    ],
)
def test_a_filter_keeps_those_who_fit_on_the_day_and_those_whose_record_is_silent(people, where, fitting):
    witness = replace(witness_of(people, "person-0"), seen_on="2020-06-15")
    everyone = scores(people, witness)
    assert scores(people, witness, where) == {number: everyone[number] for number in {*fitting, 3}}


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (("distrct", "North"), 'has the field "Distrct"'),
        (("age", "40-30"), "lower end"),
        (("age", "young"), "not an age"),
        (("sex", ""), "give a value"),
        (("Ethnic appearance", "x"), "not searched"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(people, where, cause):
    with pytest.raises(RefusedInputError, match=cause):
        scores(people, witness_of(people, "person-0"), [where])


def test_a_witnesss_height_and_marks_count_softly_and_not_against_a_silent_record(people):
    witness = Testimony(descriptors=PLAIN)
    before = scores(people, witness)

    def gains(**more):
        return {n: score - before[n] for n, score in scores(people, replace(witness, **more)).items()}

    height = gains(descriptors=PLAIN | {"height": [190, 205]})
    assert height[2] > 1
    assert -2.4 < height[1] < -2
    marks = gains(descriptors=PLAIN | {"marks": "A scar on his cheek, but no tattoo"})
    assert marks[0] > marks[2] > 0 > marks[1]
    assert height[3] == marks[3] == 0
    assert gains(statement=read("Tall, with a tattoo on the neck.")) != pytest.approx(gains())


def test_age_is_taken_at_the_sighting(people):
    def gain_of_the_oldest(seen_on):
        found = scores(people, Testimony(descriptors=PLAIN, seen_on=seen_on))
        return found[2] - found[3]

    assert gain_of_the_oldest("1985-01-01") > gain_of_the_oldest("2025-01-01") + 1


def test_an_old_photo_counts_less_both_for_and_against(people):
    witness = replace(witness_of(people, "person-0"), seen_on="2025-01-01")
    before = scores(people, witness)
    worst = min(before, key=before.get)
    for number in (0, worst):
        write(people, f"person-{number}", photo_date="2000-01-01")
    after = scores(people, witness)
    assert after[0] - after[worst] == pytest.approx((before[0] - before[worst]) / 2, rel=0.01)


@pytest.mark.parametrize("reread_after", [2, 4096])
def test_a_search_pins_its_filter_and_the_fields_as_they_were(
    people, researcher, client_of, monkeypatch, reread_after
):
    monkeypatch.setattr(columns, "REREAD_AFTER", reread_after)
    witness = Testimony("W", statement=read("Tall."), descriptors=PLAIN | {"height": [170, 180]})
    filtered = origin(people, researcher, where=read_where([("sex", "male"), ("height", "150-200")]))
    search = searches.search_by_testimony(filtered, [witness])
    write(people, "person-0", sex="F", height="150")
    write(people, "person-1", sex=None)
    assert replay.replay(search).same
    assert scores(people, witness, [("sex", "male")]).keys() == {1, 2, 3}
    assert "Recorded height" in Explanation(search).reason_names
    page = client_of(researcher).get(search.get_absolute_url()).text
    assert "Height: 150 to 200 cm; Sex: Male" in page
    assert "tall, where a record gives it" in page


def test_the_command_and_the_api_filter(people, tmp_path, client_of, researcher):
    rows = "".join(f"W,{key},{rating}\n" for key, rating in PLAIN.items())
    (tmp_path / "d.csv").write_text(f"witness,attribute,rating\n{rows}")
    arguments = ("rank", "people", "--descriptors", tmp_path / "d.csv", "--where")
    call_command(*arguments, "District=East", stdout=(out := io.StringIO()))
    assert {line.split(",")[2] for line in out.getvalue().splitlines()[1:]} == {"person-1", "person-3"}
    with pytest.raises(CommandError, match="FIELD=VALUE"):
        call_command(*arguments, "East")
    body = {"witnesses": [{"descriptors": PLAIN}], "where": {"district": "East; North"}}
    found = (
        client_of(researcher)
        .post(reverse("api:new_search", args=[people.pk]), body, "application/json")
        .json()
    )
    assert (found["gallery_size"], found["where"]) == (3, ["District: East or North"])
