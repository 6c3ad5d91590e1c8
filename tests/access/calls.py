"""A valid request for every route, with whatever state it needs."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

from django.core.files import File
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.forms.models import model_to_dict
from django.test import Client
from django.urls import reverse
from django_otp.oath import totp

from foundation.jobs.models import Job, Queue
from foundation.jobs.sweep import report_alive
from labelling.crowd import studies
from labelling.crowd.importing import import_comparisons
from labelling.crowd.models import Study
from oversight.disclosure.summary import state_of
from records.accounts import two_factor
from records.accounts.models import User
from records.gallery import merging, uploads
from records.gallery.models import FileReport, Gallery
from retrieval.interviews import witnessing
from semface_core.attributes import FACIAL_KEYS
from tests import support
from tests.access.audiences import OF_CUSTODY
from tests.access.world import routes
from tests.aggregation import footage
from tests.casework.support import body_of, review_twice, search_by_appearance
from tests.crowd.support import Visitor
from tests.interviews.support import ACCOUNT, respondent
from tests.memory.support import DESIGN
from tests.search.support import statements

NEW_PASSWORD = "a quite different phrase"


@dataclass
class Call:
    data: dict = field(default_factory=dict)
    at: dict = field(default_factory=dict)
    """Values for the address, in place of the world's."""
    client: Client | None = None
    """By default, the world's owner."""


PREPARATIONS = {}
"""By `METHOD route`: a function from a world to a Call. A GET that is not listed needs nothing."""


def prepares(*names):
    def register(function):
        PREPARATIONS.update(dict.fromkeys(map(_with_method, names), function))
        return function

    return register


def sends(*names, **data):
    """A value that is a function is called with the world."""
    prepares(*names)(
        lambda world: Call({key: value(world) if callable(value) else value for key, value in data.items()})
    )


def _with_method(name):
    return name if " " in name else f"POST {name}"


def calls_on(world):
    """Each (route, method) that this world is the one for. Only those that need a case get a casework one."""
    for route in routes():
        if bool(world.case) == ("case_id" in route.parameters or route.name in (*OF_REVIEWS, *OF_CUSTODY)):
            listed = [method for method in route.methods if f"{method} {route.name}" in PREPARATIONS]
            if "GET" in route.methods and "GET" not in listed and not _only_posted(world, route):
                yield route, "GET"
            yield from ((route, method) for method in listed)


def _only_posted(world, route):
    with prepared(world, route, "GET") as send:
        return send().status_code == 405


@contextmanager
def prepared(world, route, method):
    """Gives a function that makes the request, as the owner or another client. All is undone afterwards."""
    with transaction.atomic():
        call = PREPARATIONS.get(f"{method} {route.name}", lambda world: Call())(world)
        url, own = world.url(route, **call.at), call.client or support.signed_in(world.owner)
        files = [value for value in call.data.values() if isinstance(value, File)]
        is_json = url.startswith("/api/") and method != "GET" and not files

        def send(client=own, fields=None, **options):
            for file in files:
                file.seek(0)
            options |= {"content_type": "application/json"} if is_json else {}
            return getattr(client, method.lower())(url, call.data | (fields or {}), **options)

        yield send
        transaction.set_rollback(True)
    world.owner.refresh_from_db()


def _gallery(world):
    return world.gallery.pk


# Accounts and jobs

sends("accounts:sign_out", "accounts:revoke_token", "accounts:reset_password", "accounts:reset_two_factor")
sends("accounts:tokens", name="Nightly export", days=30)
sends("accounts:users", username="grace", role="researcher")
sends("accounts:user", full_name="Grace", role="researcher", is_active=True)


def _with_known_password(world):
    world.owner.set_password(support.PASSWORD)
    world.owner.save()
    return {"username": world.owner.username, "password": support.PASSWORD}


def _code(user):
    return f"{totp(two_factor.begin_setup(user).bin_key):06}"


@prepares("accounts:sign_in")
def _sign_in(world):
    return Call(_with_known_password(world), client=Client())


@prepares("accounts:sign_in_code", "GET accounts:sign_in_code")
def _second_step(world):
    client, credentials, code = Client(), _with_known_password(world), _code(world.owner)
    two_factor.turn_on(world.owner, password=support.PASSWORD)
    client.post(reverse("accounts:sign_in"), credentials)
    return Call({"code": code}, client=client)


@prepares("accounts:account")
def _change_password(world):
    old = _with_known_password(world)["password"]
    return Call({"old_password": old, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD})


@prepares("accounts:two_factor")
def _turn_on_two_factor(world):
    return Call(_with_known_password(world) | {"code": _code(world.owner)})


def _job_that_is(state):
    def prepare(world):
        Job.objects.filter(pk=world.values["job_id"]).update(state=state)
        return Call()

    return prepare


prepares("jobs:cancel")(_job_that_is(Job.State.QUEUED))
prepares("jobs:retry")(_job_that_is(Job.State.FAILED))


@prepares("GET operations:health_of_all")
def _with_a_worker(world):
    report_alive("worker", Queue.values)
    return Call()


# Galleries, training and evaluation

sends("gallery:new", "api:galleries", name="another", purpose="research")
sends("gallery:settings", "PATCH api:gallery", name="renamed", source="Volunteers")
sends("gallery:pack", pack="base")
sends(
    "gallery:enrol",
    "api:enrolments",
    role="search",
    files=lambda world: SimpleUploadedFile("newcomer.jpg", support.photo(support.REFERENCES)),
)
sends("gallery:resolve_duplicate", "api:duplicate", decision="same", same_person=True)
sends("gallery:custodians", user=lambda world: world.newcomer().pk)
sends("api:custodians", username=lambda world: world.newcomer().username)
prepares("gallery:end_custody", "DELETE api:custodian")(
    lambda world: Call(at={"user_id": world.gallery.custodians.create(user=world.newcomer()).user_id})
)
sends("training:retrain", "api:runs", "training:publish", "api:publish_run")
sends("evaluation:delete", "DELETE api:evaluation")
sends("searches:noise", answer_nose_width=0.7, basis="A pilot")
sends("PUT api:noise", answer={"nose_width": 0.7}, memory={}, basis="A pilot")


@prepares("evaluation:list", "api:evaluations")
def _with_labels_on_every_face(world):
    pairs = list(pairwise(world.gallery.subjects.exclude(photos=None).values_list("key", flat=True)))
    rows = [f"labeller,{key},{left},{right},{left}" for key in FACIAL_KEYS[:6] for left, right in pairs]
    import_comparisons(world.gallery, "\n".join(["worker,attribute,left,right,label", *rows]).encode())
    return Call({"method": "bayes", "folds": 2, "trials": 1})


# Importing records and putting them right

sends("gallery:edit", "PATCH api:subject", name="Ann Lee", key="0041/26")
sends("gallery:role", "PUT api:subject_role", role="withdrawn")
sends("api:subject_merge", into=lambda world: world.lookalike.pk)
sends("gallery:discard_enrolment", "DELETE api:enrolment")


@prepares("gallery:photos", "api:subject_split", "api:subject_move", "DELETE api:subject_photo")
def _with_a_second_photo(world):
    photo, other = world.lookalike.photos.get(), world.gallery.subjects.searchable().latest("pk")
    merging.merge(world.lookalike, into=world.subject)
    return Call({"photos": [photo.pk], "change": "split", "key": "new", "to": other.pk})


@prepares("gallery:unmerge", "api:subject_unmerge")
def _merged(world):
    merging.merge(world.subject, into=world.lookalike)
    return Call()


@prepares("gallery:enrolment_layout", "gallery:apply_enrolment", "PATCH api:enrolment", "api:apply_enrolment")
def _previewed(world):
    manifest = SimpleUploadedFile("list.csv", b"ID,Photo\n1,a.jpg\n")
    enrolment = uploads.start_enrolment(world.gallery, [manifest], role="search", preview=True)
    enrolment.layout = {
        "id_column": "ID",
        "headings": ["ID", "Photo"],
        "columns": {"ID": "text", "Photo": "path"},
    }
    enrolment.save()
    enrolment.reports.update(outcome=FileReport.Outcome.TO_ADD)
    Job.objects.filter(pk=enrolment.job_id).update(state=Job.State.DONE)
    return Call({"id_column": "ID", "column_0": "text", "column_1": "path"}, {"enrolment_id": enrolment.pk})


@prepares("gallery:delete", "DELETE api:gallery")
def _mistaken_gallery(world):
    return Call({"name": "mistake"}, {"gallery_id": Gallery.objects.create(name="mistake").pk})


# The crowd

sends("PATCH api:study", title="Renamed")
sends("crowd:move_study", "api:study_state", state="paused")
sends("crowd:preview", "crowd:withdraw", "crowd:undo_import", "api:undo_import")
sends("crowd:standing", "api:worker_standing", standing="excluded")
sends("crowd:work", stop="")
sends("crowd:answers", pair=lambda world: world.values["pair_id"], outcome=1)
prepares("crowd:join")(lambda world: Call({"consent": "on"}, client=Client(REMOTE_ADDR="10.0.1.1")))


@prepares("crowd:new_study", "crowd:edit_study", "api:studies")
def _study_design(world):
    return Call(model_to_dict(Study.objects.get(pk=world.study.pk), studies.DESIGN) | {"title": "Renamed"})


@prepares("crowd:make_payout", "api:payouts")
def _with_pay_due(world):
    Visitor(world.study, address="10.0.1.1").start().answer(count=3)
    return Call()


@prepares("crowd:leave_out", "api:left_out_payment")
def _with_a_prolific_id(world):
    world.study.workers.filter(pk=world.values["worker_id"]).update(platform_id="a" * 24)
    return Call({"platform_id": "a" * 24})


@prepares("crowd:import", "api:import_labels")
def _comparisons(world):
    return Call({"file": SimpleUploadedFile("labels.csv", comparisons_file(world.gallery, "visitor"))})


def comparisons_file(gallery, worker):
    first, second = gallery.subjects.references().order_by("pk")[:2]
    rows = [f"{worker}-{number},nose_width,{first},{second},{first}" for number in range(10)]
    return "\n".join(["worker,attribute,left,right,label", *rows]).encode()


# Interviews and searches

sends("interviews:new", "api:interviews", gallery=_gallery, form="ten_faces")
sends("interviews:detail", "api:interview_searches", method="bayes")
sends(
    "interviews:statement",
    "api:statements",
    gallery=_gallery,
    words="An old bald man with a beard and a wide nose.",
    source="Exhibit 4",
    given_on="2026-03-14",
)
sends("searches:replay", "api:replay_search")
sends("api:new_search", witnesses=lambda world: [{"answers": ten_face_form(world.gallery)}])


def ten_face_form(gallery):
    faces = set(gallery.subjects.references().order_by("pk").values_list("pk", flat=True)[:10])
    return [
        {"attribute": key, "reference": face, "answer": "more" if sign > 0 else "less"}
        for key, face, sign in statements(gallery, gallery.subjects.searchable().earliest("pk").name)
        if face in faces
    ]


def _to_witness(witness, **data):
    return Call(data, {"key": witness.key, "interview_id": witness.interview.pk}, witness.client)


@prepares("interviews:hand_over", "api:interview_link", "interviews:abandon", "api:interview_abandon")
def _unfinished_interview(world):
    interview = respondent(world.gallery, world.owner).interview
    return Call({"device": "another", "reason": "The witness left."}, {"interview_id": interview.pk})


@prepares("api:witness_begin")
def _new_witness(world):
    return _to_witness(respondent(world.gallery, world.owner))


@prepares("api:witness_description")
def _instructed_witness(world):
    witness = respondent(world.gallery, world.owner)
    witness.post("begin")
    return _to_witness(witness, **ACCOUNT)


def _described(world):
    return respondent(world.gallery, world.owner).describe()


prepares("GET api:witness_plain_questions")(lambda world: _to_witness(_described(world)))
prepares("api:witness_replies")(
    lambda world: _to_witness(_described(world), key=str(uuid.uuid4()), question="age", value="unseen")
)
prepares("api:witness_likenesses")(lambda world: _to_witness(_described(world).answer_plainly("person-00")))


def _answering(world):
    witness = respondent(world.gallery, world.owner).describe()
    witnessing.finish_practice(witness.interview)
    witness.answer(witness.ask(), "more")
    return witness


prepares("GET interviews:witness", "GET api:witness_read_back", "api:witness_question")(
    lambda world: _to_witness(_answering(world))
)
prepares("api:witness_pause")(lambda world: _to_witness(_answering(world), paused=True))
prepares("api:witness_seal")(lambda world: _to_witness(_answering(world), confidence="Fairly sure."))


@prepares("interviews:witness", "api:witness_answers")
def _answer(world):
    witness = _answering(world)
    question = witness.ask()
    asked = {"attribute": question["attribute"], "face": question["face"]}
    return _to_witness(witness, step="answer", key=str(uuid.uuid4()), value="less", **asked)


# Memory studies

sends("memory:new", **DESIGN)
sends("memory:set_open", open="no")
sends("memory:join", agreed="on")
sends("memory:trial", step="look")


@prepares("memory:try")
def _on_the_demo(world):
    Gallery.objects.update(is_demo=True)
    return Call({"form": "short"})


@prepares("memory:adopt")
def _with_estimated_noise(world):
    noise = {"nose_width": {"witnesses": 10, "answer": [0.7, 0.5, 0.9], "memory": [0.4, 0.2, 0.6]}}
    world.gallery.memory_studies.update(noise=noise)
    return Call()


# Videos

sends("aggregation:list", "api:videos", file=lambda world: footage.upload())
sends("aggregation:replay", "api:video_replay")
sends("aggregation:delete", "DELETE api:video")
sends("aggregation:clock", "api:video_clock", started_at="2026-03-14T09:00:00")
sends("aggregation:merge", "api:video_merge", "api:video_likely_merges", people=[1, 2])
sends("aggregation:keep", "PATCH api:video_person", kept="on", is_kept=True)
sends("aggregation:person", "api:video_look_up", gallery=_gallery, kind="identity", method="bayes")
sends("aggregation:video", "api:video_rank", interview=lambda world: world.interview.pk, method="bayes")
sends(
    "aggregation:frames",
    "api:video_drop",
    "api:video_restore",
    "api:video_split",
    action="drop",
    faces=lambda world: [str(world.face.pk)],
)


@prepares("aggregation:picture", "api:video_picture")
def _not_looked_up_yet(world):
    world.video.lookups.all().delete()
    return Call({"shape": "wider"})


# Cases

OF_REVIEWS = ("reviews:candidate", "reviews:photo", "api:candidate_reviews", "api:candidate_leads")

sends("cases:new", "api:cases", reference="CR-2027-9", purpose="Burglary")
sends("cases:state", "PATCH api:case", action="hold", legal_hold=True)
sends("cases:authorise", "api:authorisations", gallery=_gallery, granted_by="A judge", basis="Order 19")
sends("cases:withdraw", "api:authorisation_withdrawal", "disclosure:download", "api:bundles")
sends("cases:assign", user=lambda world: world.newcomer().pk)
sends("api:case_people", username=lambda world: world.newcomer().username)
prepares("cases:unassign", "DELETE api:case_person")(lambda world: Call(at={"user_id": world.teammate().pk}))


@prepares("cases:confirm_access", "api:access_confirmation")
def _after_a_reset(world):
    member = world.teammate()
    world.case.assignments.filter(user=member).update(suspended_by=world.newcomer())
    return Call(at={"user_id": member.pk})


@prepares("reviews:candidate", "api:candidate_reviews")
def _review(world):
    rank = world.search.candidates.filter(reviews=None).first().rank
    return Call({"verdict": "follow_up", "reasons": "The nose fits."}, {"rank": rank})


@prepares("reviews:list", "api:joint_searches")
def _with_a_clips_search(world):
    clip = search_by_appearance(world.case, world.gallery, world.owner, world.subject.name)
    return Call({"witness_search": world.search.pk, "clip_search": clip.pk})


sends("disclosure:summary", "api:sign_offs", decision="approved", state=lambda world: state_of(world.case))


@prepares("api:candidate_leads")
def _lead(world):
    candidate = world.search.candidates.filter(reviews=None).first()
    review_twice(candidate, world.owner, world.teammate())
    return Call({"evidence": "A till receipt."}, {"rank": candidate.rank})


@prepares("disclosure:bundles", "api:bundle_replays")
def _bundle(world):
    return Call({"bundle": SimpleUploadedFile("bundle.zip", bundle_of(world))})


def bundle_of(world):
    return body_of(support.signed_in(world.owner).post(reverse("disclosure:download", args=[world.case.pk])))


# Data protection

sends("protection:home", "api:person_look_up", name=lambda world: world.subject.name)
sends("protection:export", "api:person_export", "protection:erase", "api:person_erasure")


@prepares("protection:erase_footage", "api:footage_erasure")
def _due_footage(world):
    return Call(client=support.signed_in(User.objects.create(username="dpo", role="data_protection")))
