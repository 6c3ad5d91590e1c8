"""Statements, plain answers and picks, through the commands, the API and the pages."""

import csv
import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from retrieval.searches import replay, searches
from retrieval.searches.models import Search
from semface_core.attributes import GENERAL_KEYS, KEYS
from semface_core.search import model, simulate, testimony
from semface_core.search.testimony import Testimony
from semface_core.types import LOOK_WIDTH, Signatures
from semface_core.words.evidence import weigh
from semface_core.words.reading import read
from tests.search.support import REFERENCES, origin, publish, simulated_gallery, statements

STATEMENT = "A heavy man in his sixties with curly hair and a beard. He looked angry."
DESCRIBED = {"masculinity": 7, "build": 7, "age": 6, "facial_hair": 7}
HEADERS = {
    "statements": "witness,statement",
    "descriptors": "witness,attribute,rating",
    "picks": "witness,screen,reference,pick",
}


def gallery_of(size, look=True):
    """person-0 and person-1 fit the statement's attributes alike, but only person-1 has curly hair."""
    gallery, rng, scale = simulated_gallery("faces", size), np.random.default_rng(0), model.shipped()
    faces = simulate.gallery(rng, REFERENCES + size, 0.5, columns=np.arange(len(KEYS)))[1]
    looks = rng.normal(0, 0.02, (len(faces), LOOK_WIDTH))
    for key, rating in DESCRIBED.items():
        faces.mean[REFERENCES, KEYS.index(key)] = ((rating - scale.centre) / scale.unit)[KEYS.index(key)]
    faces.mean[REFERENCES + 1] = faces.mean[2] = faces.mean[REFERENCES]
    curly = weigh(read("curly hair")).directions[0]
    looks[REFERENCES + 1] = looks[2] = curly / np.linalg.norm(curly)
    ids = np.array(gallery.subjects.order_by("pk").values_list("pk", flat=True))
    publish(gallery, ids, Signatures(faces.mean, faces.sd, looks if look else None))
    return gallery


@pytest.fixture
def faces(db):
    return gallery_of(40)


@pytest.fixture
def rank(tmp_path):
    def rank_(*more, command="rank", **tables):
        for kind, rows in tables.items():
            (tmp_path / kind).write_text("\n".join([HEADERS[kind], *rows]), encoding="utf-8")
        output = io.StringIO()
        call_command(
            command,
            "faces",
            *more,
            stdout=output,
            stderr=io.StringIO(),
            **{kind: str(tmp_path / kind) for kind in tables},
        )
        return [
            (row["witness"], row["subject"], row["score"])
            for row in csv.DictReader(io.StringIO(output.getvalue()))
        ]

    return rank_


def post(client, gallery, **witness):
    return client.post(
        reverse("api:new_search", args=[gallery.pk]),
        {"witnesses": [witness]},
        content_type="application/json",
    )


def test_each_witness_is_ranked_by_whatever_the_files_hold_on_them(faces, rank):
    found = rank(
        "--top=2",
        statements=[f'told,"{STATEMENT}"'],
        descriptors=[f"asked,{key},{rating}" for key, rating in DESCRIBED.items()]
        + ["asked,hair_shade,", "told,spectacles,Didn't see"],
        picks=[f"shown,1,ref-{n},{'1' * (n == 2)}" for n in range(REFERENCES)],
    )
    assert [row[:2] for row in found if row[0] == "told"] == [("told", "person-1"), ("told", "person-0")]
    assert {subject for witness, subject, _ in found if witness == "asked"} == {"person-0", "person-1"}
    assert ("shown", "person-1") in [row[:2] for row in found]


def test_words_for_origin_mood_or_a_name_move_no_score(faces, rank):
    plain = "A heavy man in his sixties with curly hair."
    loaded = "A heavy Muslim man in his sixties with curly hair. Romanian, shifty and angry, like Tony Blair."
    assert rank(statements=[f'w,"{loaded}"']) == rank(statements=[f'w,"{plain}"'])


def test_chosen_comparisons_follow_on_from_the_other_files(faces, rank, tmp_path):
    oracle = tmp_path / "oracle.csv"
    rows = {}
    for key, _face, answer in statements(faces, "person-1"):
        rows.setdefault(key, []).append(str(answer or "same"))
    header = "witness,attribute," + ",".join(f"ref-{n}" for n in range(REFERENCES))
    oracle.write_text("\n".join([header, *(f"w,{key}," + ",".join(said) for key, said in rows.items())]))
    told = {"statements": [f'w,"{STATEMENT}"']}
    followed = rank(oracle, "--questions=25", command="replay_interviews", **told)
    assert followed[0][1] == "person-1"
    assert followed not in (rank(**told), rank(oracle, "--questions=25", command="replay_interviews"))


@pytest.mark.parametrize(
    ("kind", "rows", "cause"),
    [
        ("descriptors", ["w,age,34"], 'descriptors: Row 2: "34" is not a rating of age'),
        ("descriptors", ["w,age,nan"], "is not a rating of age"),
        ("descriptors", ["w,hair_shade,green"], "Use one of: black"),
        ("descriptors", ["w,age,3", "w,Age,4"], "Row 3: An earlier row gives another rating"),
        ("picks", ["w,1,person-1,1"], "not a reference face"),
        ("picks", ["w,1,ref-1,1", "w,1,ref-2,1"], "gives pick 1 of this screen to another face"),
        ("picks", ["w,1,ref-1,1", "w,1,ref-2,2"], "picked every face"),
        ("picks", ["w,1,ref-1,1", "w,1,ref-2,", "w,,ref-3,"], "only one face"),
        ("picks", ["w,1,ref-1,yes"], "is not a pick"),
        ("statements", ["w,A tall man", "w,A short man"], "another statement"),
        ("statements", ['w,"Es war ein großer Mann mit einem langen Bart und einer Brille"'], "German"),
    ],
)
def test_a_bad_row_is_refused_with_its_file_and_cause(faces, rank, kind, rows, cause):
    with pytest.raises(CommandError, match=cause):
        rank(**{kind: rows})


def test_the_paper_s_method_and_an_empty_command_are_refused(faces, rank):
    with pytest.raises(CommandError, match="answers alone"):
        rank("--method=paper", descriptors=["w,age,3"])
    with pytest.raises(CommandError, match="Give a file"):
        rank()


def test_staff_see_what_was_searched_what_was_left_out_and_how_each_fits(faces, researcher, client_of):
    client, shown = (
        client_of(researcher),
        list(faces.subjects.references().order_by("pk").values_list("pk", flat=True)),
    )
    witness = {
        "statement": STATEMENT,
        "descriptors": {"beard_style": "beard", "age": 6.5},
        "screens": [{"shown": shown, "picked": shown[2:3]}],
    }
    result = post(client, faces, **witness).json()
    assert result["candidates"][0]["name"] == "person-1"
    fit = client.get(reverse("api:search_candidate", args=[result["id"], 1])).json()
    fitting = {(each["kind"], each["key"]) for each in fit["reasons"] if each["agreement"] > 0}
    assert {("attribute", "build"), ("phrase", "curly hair"), ("likeness", "")} <= fitting
    (left_out,) = [phrase for phrase in fit["phrases"] if "angry" in phrase["text"]]
    assert left_out["left_out"] in client.get(reverse("searches:detail", args=[result["id"]])).text
    assert left_out["left_out"]


@pytest.mark.parametrize(
    "witness",
    [
        {"descriptors": {"age": True}},
        {"descriptors": {"hair_shade": ["red"]}},
        {"descriptors": {"origin": 3}},
        {"screens": [{"shown": [1, 2], "picked": [3]}]},
        {"screens": [{"shown": [10**6, 10**6 + 1], "picked": []}]},
    ],
)
def test_the_api_refuses_what_is_no_answer(faces, researcher, client_of, witness):
    assert post(client_of(researcher), faces, **witness).status_code == 400


def test_a_search_replays_the_same_after_the_shipped_models_change(faces, researcher, client_of, monkeypatch):
    post(client_of(researcher), faces, statement=STATEMENT, descriptors={"hair_shade": "grey"})
    monkeypatch.setattr(testimony, "weigh", None)
    monkeypatch.setattr(model, "shipped", None)
    assert replay.replay_record(json.loads(json.dumps(replay.record_of(Search.objects.get())))).same


def test_a_snapshot_without_look_vectors_is_searched_by_the_attributes(db, researcher, client_of):
    result = post(client_of(researcher), gallery_of(40, look=False), statement=STATEMENT).json()
    assert {each["name"] for each in result["candidates"][:2]} == {"person-0", "person-1"}


def test_a_search_stores_as_many_candidates_as_its_list_needs(db, researcher):
    gallery = gallery_of(1500)
    vague = Testimony(descriptors=dict.fromkeys(GENERAL_KEYS[:3], 4))
    search = searches.search_by_testimony(origin(gallery, researcher), [vague])
    assert 100 < search.candidates.count() == search.list_length < 1000
    assert replay.replay(search).same
