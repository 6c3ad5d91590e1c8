import csv
import io

import pytest
from django.core.management import CommandError, call_command

from records.gallery.models import Gallery
from tests.search.support import REFERENCES, simulated_gallery, statements

HEADER = "witness,attribute,reference,answer"
TARGETS = {"w1": "person-3", "w2": "person-20"}


@pytest.fixture
def faces(db):
    return simulated_gallery("faces")


@pytest.fixture
def run(tmp_path):
    def run_(command, lines, *options, gallery="faces"):
        path = tmp_path / "table.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        output, run_.notes = io.StringIO(), io.StringIO()
        call_command(command, gallery, path, *options, stdout=output, stderr=run_.notes)
        return list(csv.DictReader(io.StringIO(output.getvalue())))

    return run_


def answer_lines(gallery):
    names = dict(gallery.subjects.values_list("pk", "name"))
    return [HEADER] + [
        f"{witness},{key},{names[face]},{'more' if sign > 0 else 'less'}"
        for witness, target in TARGETS.items()
        for key, face, sign in statements(gallery, target)
    ]


def oracle_lines(gallery):
    lines = ["witness,attribute," + ",".join(f"ref-{n}" for n in range(REFERENCES))]
    for witness, target in TARGETS.items():
        answers = statements(gallery, target)
        for start in range(0, len(answers), REFERENCES):
            row = answers[start : start + REFERENCES]
            lines.append(f"{witness},{row[0][0]}," + ",".join(str(sign) for _key, _face, sign in row))
    return lines


def firsts(rows):
    return {row["witness"]: row["subject"] for row in rows if row["rank"] == "1"}


@pytest.mark.parametrize("method", ["bayes", "paper"])
def test_rank_prints_each_witness_s_ranking(faces, run, method):
    rows = run("rank", answer_lines(faces), "--method", method, "--top", "3")
    assert list(rows[0]) == ["witness", "rank", "subject", "score"]
    assert [row["rank"] for row in rows] == ["1", "2", "3"] * 2
    assert firsts(rows) == TARGETS


def test_answers_as_people_type_them_give_the_same_ranking(faces, run):
    lines = answer_lines(faces)
    typed = [line.replace("_", " ").replace("more", "+1").replace("ref-", "REF-") for line in lines[1:]]
    typed = ["Interviews of May", HEADER.title(), *typed, "", typed[0]]
    assert run("rank", [line.replace(",", "; ") for line in typed]) == run("rank", lines)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("w1,nose_size,ref-1,more", 'Row 3: "nose_size" is not an attribute'),
        ("w1,nose_width,nobody,more", 'Row 3: "nobody" is not a subject'),
        ("w1,nose_width,person-1,more", 'Row 3: "person-1" is not a reference face'),
        ("w1,nose_width,ref-2,maybe", 'Row 3: "maybe" is not an answer'),
        ("w1,nose_width,ref-2,2", 'Row 3: "2" is not an answer'),
        ("w1,nose_width,ref-1,less", "Row 3: An earlier row gives another answer"),
        (",nose_width,ref-2,less", "Row 3: The witness is empty"),
    ],
)
def test_a_bad_row_is_refused_with_its_number_and_cause(faces, run, row, cause):
    with pytest.raises(CommandError, match=cause):
        run("rank", [HEADER, "w1,nose_width,ref-1,more", row])


def test_a_witness_with_too_little_information_is_named_and_the_rest_are_ranked(faces, run):
    assert firsts(run("rank", [*answer_lines(faces), "w3,nose_width,ref-1,more"])) == TARGETS
    assert "No ranking for w3. The description covers 1 of" in run.notes.getvalue()
    with pytest.raises(CommandError, match="No witness gave enough"):
        run("rank", [HEADER, "w3,nose_width,ref-1,unsure"])


@pytest.mark.parametrize("command", ["rank", "replay_interviews"])
def test_a_casework_gallery_is_not_ranked_from_a_file(db, run, command):
    gallery = simulated_gallery("custody", purpose=Gallery.Purpose.CASEWORK)
    with pytest.raises(CommandError, match="casework gallery"):
        run(command, answer_lines(gallery), gallery="custody")


def test_the_short_interview_finds_the_face_whatever_the_order_of_the_oracle_s_columns(faces, run):
    lines = oracle_lines(faces)
    rows = run("replay_interviews", lines, "--questions", "40")
    assert firsts(rows) == TARGETS
    assert (
        run("replay_interviews", [",".join(line.split(",")[::-1]) for line in lines], "--questions", "40")
        == rows
    )
    assert firsts(run("replay_interviews", lines)) == TARGETS
