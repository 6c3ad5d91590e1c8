import io
import json
from base64 import urlsafe_b64encode
from contextlib import suppress
from itertools import permutations

import evalica
import openpyxl
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from evalica.__main__ import read_csv as evalica_read_csv
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelling.crowd import studies
from labelling.crowd.importing import import_comparisons
from labelling.crowd.models import Comparison
from records.gallery.models import Gallery, Subject
from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from tests.crowd.support import add_subjects, rate, text_of

pytestmark = pytest.mark.usefixtures("subjects")
HEADER = "worker,attribute,left,right,label\n"
CLEAN = HEADER + "ann,nose_width,s0,s1,s0\nbo,nose_width,s2,s1,s1\nann,nose_width,s0,s3,\n"
LABELS = [("nose_width", "s0", "s1", 1), ("nose_width", "s2", "s1", -1), ("nose_width", "s0", "s3", 0)]


def stored(gallery):
    rows = gallery.comparisons.order_by("pk").values_list("attribute", "left__name", "right__name", "outcome")
    return [(KEYS[column], *rest) for column, *rest in rows]


def load(gallery, text, **options):
    return import_comparisons(gallery, text if isinstance(text, bytes) else text.encode(), **options)


def exported(gallery, *arguments):
    call_command("export_labels", gallery.name, *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [["Nose study"], [], *(line.split(",") for line in CLEAN.splitlines())]:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def label_studio_csv():
    tasks = pd.DataFrame(json.loads(label_studio(flat=True)))
    return tasks.assign(nose_width=tasks.nose_width.map(json.dumps), annotation_id=7).to_csv(index=False)


def label_studio(*, flat=False):
    tasks = []
    for _key, left, right, outcome in LABELS:
        data = {
            "image2": f"/data/upload/3/0a1b2c3d-{right}.jpg",
            "image1": f"/data/local-files/?d=faces/{left}.png",
        }
        value = {"selected": ["none", "left", "right"][outcome]}
        result = [{"type": "pairwise", "from_name": "nose_width", "value": value}]
        annotations = [
            {"completed_by": 1, "result": result},
            {"completed_by": 2, "result": [], "was_cancelled": True},
        ]
        full = {"data": data, "annotations": annotations, "predictions": [{"result": result}]}
        tasks.append({**data, "nose_width": [value], "annotator": 1, "id": 1} if flat else full)
    return json.dumps(tasks)


FORMS = {
    "crowd-kit": CLEAN,
    "excel": "\ufeffsep=;\r\n"
    + CLEAN.upper().replace(",", ";").replace("_", " ").replace("\n", "\r\n")
    + ";;;;\r\n",
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "pandas": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "evalica": "left,right,winner\ns0,s1,left\ns2,s1,Right\ns0,s3,tie\n",
    "xlsx": workbook(),
    "label-studio": label_studio(),
    "label-studio-utf-16": label_studio().encode("utf-16"),
    "label-studio-csv": label_studio_csv(),
    "label-studio-min": label_studio(flat=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_labels_and_twice_adds_nothing(gallery, form):
    options = {"attribute": "Nose width"} if form == "evalica" else {}
    assert load(gallery, FORMS[form], **options).added == 3
    assert load(gallery, FORMS[form], **options).already_stored == 3
    assert stored(gallery) == LABELS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "ann,nose_width,s0,nobody,s0\n", 'Row 5: "nobody" is not a subject'),
        (CLEAN + "\nann,ears,s0,s1,s0\n", 'Row 6: "ears" is not an attribute'),
        (CLEAN + "ann,age,s0,s1,s2\n", 'Row 5: "s2" is neither of its two subjects'),
        (CLEAN + "ann,age,s0,S0,s0\n", "Row 5: .* with itself"),
        (CLEAN + "ann,age,s0,,s0\n", "Row 5: the left or the right subject is missing"),
        ("left,right,winner\ns0,s1,left\n", "Row 2: no attribute is given"),
        ("left,right,label,winner,attribute\ns0,s1,s0,right,age\n", "Row 2: .* disagree"),
        ("left,right,choice\ns0,s1,s0\n", "needs a column label"),
        (HEADER, "holds no comparisons"),
        (label_studio()[:-9], "not valid JSON"),
        (label_studio().replace("image1", "photo"), "Task 1: cannot tell which two fields"),
        ('[{"data": {}, "annotations": 3}]', "Task 1 is not in Label Studio's"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_file_stores_nothing_and_names_the_row_and_cause(gallery, text, cause):
    with pytest.raises(RefusedInputError, match=cause):
        load(gallery, text)
    assert not Comparison.objects.exists()
    assert not gallery.workers.exists()


JSON = st.recursive(
    st.sampled_from([None, 1, "s0", "s1", "left", "pairwise", "age"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["data", "annotations", "result", "value", "selected", "type", "left", "right", "annotator"]
            ),
            inner,
        )
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    JSON.map(lambda task: json.dumps([{"left": "s0", "right": "s1", "pw": task}, task]))
    | st.text().map(HEADER.__add__)
)
def test_any_file_is_read_or_refused_and_a_dry_run_stores_nothing(gallery, text):
    with suppress(RefusedInputError):
        load(gallery, text, attribute="age", dry_run=True)
    assert not gallery.workers.exists()


def test_a_file_that_has_grown_adds_only_its_new_rows(gallery):
    twice = CLEAN + "ann,nose_width,s0,s1,s0\n"
    assert load(gallery, twice).added == 4
    assert load(gallery, twice.upper()).added == 0
    assert load(gallery, twice + "ann,nose_width,s0,s1,s0\ncy,age,s0,s1,s0\n").added == 2


def test_a_different_file_keeps_rows_that_happen_to_match(gallery):
    def rows(key):
        return "".join(f"ann,{key},s0,s{n},s0\n" for n in range(1, 6)) + "ann,build,s0,s1,s0\n"

    assert [load(gallery, HEADER + rows(key)).added for key in ("age", "eye_size")] == [6, 6]
    unnamed = "left,right,winner\ns0,s1,left\ns0,s2,left\ns0,s3,"
    assert [load(gallery, unnamed + last, attribute="age").added for last in ("left", "right")] == [3, 3]


def test_one_more_row_in_a_file_without_workers_adds_one_label(gallery):
    rows = ["left,right,winner", *(f"s{one},s{other},left" for one, other in permutations(range(11), 2))]
    assert [load(gallery, "\n".join(rows[:end]), attribute="age").added for end in (101, 102, 51)] == [
        100,
        1,
        0,
    ]
    assert gallery.workers.count() == 1


def test_an_export_adds_nothing_after_a_merge_or_a_spreadsheet(gallery, subjects):
    original = CLEAN.replace("ann", "001").replace("bo", "002")
    load(gallery, original)
    Subject.objects.filter(name="s1").update(merged_into=subjects[5])
    text = exported(gallery)
    assert "s5" in text
    resaved = pd.read_csv(io.StringIO(text))
    for again in (text, original, resaved.to_csv(), resaved.astype({"worker": float}).to_csv()):
        assert load(gallery, again).already_stored == 3
    assert sorted(gallery.workers.values_list("name", flat=True)) == ["001", "002"]


def test_workers_whose_names_differ_by_zeros_stay_apart_in_one_file(gallery):
    load(gallery, CLEAN.replace("ann", "001"))
    assert load(gallery, CLEAN.replace("ann", "001") + "1,nose_width,s0,s1,s0\n").added == 1


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/9f1c2ab4-Zoë_OHara_2.jpg",
        "https://studio.example/prefix/data/upload/3/9f1c2ab4-Zo%C3%AB_OHara_2.jpg",
        "upload/3/9f1c2ab4-Zoë_OHara_2.jpg",
        "/storage-data/uploaded/?filepath=upload/3/9f1c2ab4-Zoë_OHara_2.jpg",
        "/data/local-files/?d=faces/Zo%C3%AB%20O%27Hara%20%282%29.jpg",
        "s3://bucket/Zoë O'Hara (2).jpg",
        "/tasks/1/resolve/?fileuri=" + urlsafe_b64encode("s3://bucket/Zoë O'Hara (2).jpg".encode()).decode(),
    ],
)
def test_each_of_label_studios_paths_names_the_subject(gallery, address):
    gallery.subjects.create(name="Zoë O'Hara (2)", role="reference")
    load(gallery, f"left,right,winner\n{address},s0,left\n", attribute="age")
    assert stored(gallery) == [("age", "Zoë O'Hara (2)", "s0", 1)]


def test_an_upload_that_fits_two_subjects_is_refused(gallery):
    for name in ("face 0", "face_0"):
        gallery.subjects.create(name=name, role="reference")
    with pytest.raises(RefusedInputError, match="could be any of face 0, face_0"):
        load(gallery, "left,right,winner\n/data/upload/3/9f1c2ab4-face_0.jpg,s0,left\n", attribute="age")


def test_an_import_is_listed_and_can_be_undone_and_made_again(gallery, researcher, client_of):
    client, url = client_of(researcher), f"/galleries/{gallery.pk}/labels/"
    later = HEADER + "ann,age,s4,s5,s4\ncy,age,s4,s6,s4\n"
    load(gallery, CLEAN)
    client.post(f"{url}import/", {"file": SimpleUploadedFile("wrong.csv", later.encode())})
    assert "wrong.csv" in text_of(client.get(f"{url}import/"))
    wrong, _first = client.get(f"/api{url}imports/").json()["results"]
    assert (wrong["name"], wrong["added"], wrong["undone_at"]) == ("wrong.csv", 2, None)

    client.post(f"{url}imports/{wrong['id']}/undo/")
    assert stored(gallery) == LABELS
    assert not gallery.workers.filter(name="cy")
    assert load(gallery, later).added == 2
    assert client.post(f"/api{url}imports/{wrong['id']}/undo/").json()["undone_at"]
    assert len(stored(gallery)) == 5


def test_an_export_loads_elsewhere_and_imports_again_unchanged(gallery):
    other = Gallery.objects.create(name="other")
    add_subjects(other)
    Subject.objects.filter(name="s4").update(key="=Zoë, Jr")
    load(gallery, CLEAN + f'{"f" * 24},age,s5,"=Zoë, Jr","=Zoë, Jr"\ncy,age,s5,s6,s5\n')
    studies.set_standing(gallery.workers.get(name="cy"), "excluded")
    text = exported(gallery, "all-comparisons")
    assert "f" * 24 not in text
    assert ",=Zo" not in text.replace('"', "")
    assert load(gallery, text).added == 0
    load(other, text)
    assert exported(other, "all-comparisons") == text
    assert "cy," not in exported(other)

    noses = exported(gallery, "--attribute", "nose_width")
    assert evalica.elo(*evalica_read_csv(io.StringIO(noses))).scores.idxmin() == "s2"
    decided = pd.read_csv(io.StringIO(exported(gallery, "crowd-kit", "--attribute", "nose_width")))
    assert decided[["worker", "label"]].to_numpy().tolist() == [["ann", "s0"], ["bo", "s1"]]


def test_inferred_relations_are_marked_and_never_come_back_as_evidence(gallery):
    load(gallery, CLEAN)
    text = exported(gallery, "inferred")
    assert text.splitlines()[1:] == [",nose_width,s0,s2,s0,left,inferred,False"]
    report = load(gallery, text + ",age,s0,s1,s0,left,Predicted,False\n")
    assert (report.added, report.not_evidence) == (0, 2)
    rate(gallery)
    assert gallery.scales.values_list("labels", "unsure", "pairs", "inferred", "islands").get() == (
        3,
        1,
        2,
        1,
        2,
    )


def test_the_page_and_the_api_check_a_file_before_they_store_it(gallery, researcher, client_of):
    client, url = client_of(researcher), f"/galleries/{gallery.pk}/labels/import/"

    def send(address, text=CLEAN, **fields):
        return client.post(address, {"file": SimpleUploadedFile("labels.csv", text.encode()), **fields})

    assert "Would add 3" in text_of(send(url, dry_run="1"))
    assert send(f"/api{url}", dry_run="true").json()["by_attribute"] == {"nose_width": 3}
    assert "&lt;b&gt;" in text_of(send(url, CLEAN + "ann,<b>,s0,s1,\n"))
    assert not stored(gallery)
    assert send(f"/api{url}").json()["added"] == 3
    assert "3 were already stored" in text_of(send(url))


@pytest.mark.django_db(transaction=True)
def test_the_command_finishes_the_ratings_before_it_exits(gallery, tmp_path):
    (file := tmp_path / "labels.csv").write_text(CLEAN)
    call_command("import_comparisons", gallery.name, str(file))
    ratings = pd.read_csv(io.StringIO(exported(gallery, "ratings")), index_col="subject")
    assert ratings.elo.to_dict() == {"s0": 1516, "s1": 1500.7, "s2": 1483.3, "s3": 1500}
    with pytest.raises(CommandError, match="no such training run"):
        exported(gallery, "manifest")


def test_the_manifest_describes_the_published_run(rated_gallery, researcher, client_of):
    response = client_of(researcher).get(f"/api/galleries/{rated_gallery.pk}/labels/export/?what=manifest")
    manifest, run = pd.read_csv(io.StringIO(text_of(response))), rated_gallery.runs.get(is_published=True)
    assert manifest.attribute.tolist() == list(KEYS)
    assert set(manifest.fingerprint) == {run.fingerprint}
