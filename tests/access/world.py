"""One of everything on a gallery, and an address for every route that leads to it."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from django.core.files.base import ContentFile
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from aggregation.models import Face, Lookup, Person, Video
from foundation.jobs.models import Job
from labelling.crowd import pay
from labelling.evaluation.models import Evaluation
from labelling.training import snapshots
from labelling.training.models import Run
from oversight.disclosure.models import Bundle
from oversight.protection.models import Erasure
from records.accounts import tokens
from records.accounts.models import User
from records.cases import cases
from records.gallery.models import DuplicateFlag, Enrolment, Gallery, Measurement
from retrieval.interviews import ranking
from retrieval.memory import scoring, trials
from retrieval.reviews import reviews
from semface_core.attributes import COLUMN
from tests.casework.support import authorised_case, due_footage, review_twice
from tests.crowd.support import Visitor, open_study
from tests.interviews.support import Respondent, respondent
from tests.memory.support import memory_study

VIDEO_NAME = "forecourt.mp4"


@dataclass(frozen=True)
class Route:
    name: str
    parameters: tuple[str, ...]
    methods: tuple[str, ...]
    """Those that an API view has. Any page is tried with GET and POST."""


def routes(patterns=None, namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, pattern.namespace)
        else:
            view = getattr(pattern.callback, "cls", None)
            methods = (
                [method for method in view().allowed_methods if method not in ("HEAD", "OPTIONS")]
                if view
                else ["GET", "POST"]
            )
            yield Route(f"{namespace}:{pattern.name}", tuple(pattern.pattern.converters), tuple(methods))


def is_refusal(response):
    return response.status_code in (403, 404) or response.get("Location", "").startswith("/sign-in/?next")


class World:
    """`owner` is a researcher for a research gallery, and an investigator for a casework one."""

    def __init__(self, gallery, owner, *colleagues):
        self.gallery, self.owner = gallery, owner
        self.case = authorised_case(gallery, owner, *colleagues) if gallery.is_casework else None
        if self.case:
            gallery.custodians.create(user=owner)
        self.values, self.keys = {}, {}
        self.subject, self.lookalike = gallery.subjects.searchable().order_by("pk")[:2]
        self._add_records()
        self.witness, self.search = self._ranked_interview(owner)
        self.interview = self.witness.interview
        self.keys["witness"] = self.witness.key
        self.values |= {"interview_id": self.interview.pk, "search_id": self.search.pk, "rank": 1}
        self._add_video()
        self._add_crowd_study()
        if not self.case:
            self._add_research()

    def url(self, route, **other_values):
        """None if this kind of gallery can have no such thing."""
        values = {**self.values, **self._own_to(route.name), **other_values}
        if not all(values.get(parameter) for parameter in route.parameters):
            return None
        return reverse(route.name, kwargs={parameter: values[parameter] for parameter in route.parameters})

    def _own_to(self, name):
        """Several apps give a parameter the same name."""
        if name.startswith("memory:"):
            return {"study_id": self.values.get("memory_study_id"), "key": self.keys.get("participant")}
        if name.startswith("crowd:"):
            return {"key": self.keys["study" if name == "crowd:join" else "worker"]}
        return {"key": self.keys["witness"]}

    def grow(self):
        """Add a row to every list, both beside this world's own things and within them."""
        member = self.teammate()
        other = Gallery.objects.create(name=f"gallery-of-{member.username}", purpose=self.gallery.purpose)
        newcomer = self.gallery.subjects.create(name=f"added-by-{member.username}", role="search")
        DuplicateFlag.objects.create(subject=newcomer, other=self.subject)
        first = self.subject.photos.first()
        photo = self.subject.photos.create(sha256=member.username, portrait=first.portrait.name)
        Measurement.objects.create(photo=photo, geometry=first.measurement.geometry)
        reports = self.enrolment.reports
        reports.create(position=reports.count(), name="a.jpg", outcome="enrolled", subject=newcomer)
        self._enrolment()
        self._receipt()
        tokens.issue(self.owner, name="script")
        Run.objects.create(gallery=self.gallery, label_count=1, labelled_subject_count=1, requested_by=member)
        self._ranked_interview(member)
        ranking.rank([self.interview], reason="Again.", by=self.owner)
        self._person(self._video())
        self.placings.create(
            rank=self.placings.count() + 1, person=self._person(self.video), number=9, score=0
        )
        self._face(self.person, at=0)
        self._lookup()
        self._lookup(person=self.person, kind=Lookup.Kind.IDENTITY)
        Visitor(self.study, address=f"10.0.0.{member.pk % 250}").start().answer(count=3)
        pay.make_payout(self.study)
        open_study(self.gallery)
        self.gallery.label_imports.create(added=0, created_by=member)
        if self.case:
            authorised_case(other, self.owner)
            cases.authorise(self.case, gallery=other, granted_by="A judge", basis="Order 18", by=member)
            Bundle.objects.create(case=self.case, made_by=member, checksum=member.username, is_redacted=False)
            unreviewed = self.search.candidates.filter(reviews=None).first()
            review_twice(unreviewed, self.owner, member)
            reviews.record_lead(unreviewed, evidence="A receipt.", by=member)
        else:
            self._evaluation()
            memory_study(self.gallery, self.owner)
            key = trials.join(self.memory_study)
            trial = self.memory_study.trials.latest("pk")
            # If the draw fell on `subject`, their holdings would gain new kinds of record, not just rows.
            trial.target = self.lookalike
            trial.save(update_fields=["target"])
            trials.expose(trial)
            trials.open_interview(trial, key)
            self._recall(Respondent(key).describe())
            scoring.score(self.memory_study.trials.get(pk=trial.pk))

    def newcomer(self):
        return User.objects.create(username=f"member-{User.objects.count()}", role="investigator")

    def teammate(self):
        member = self.newcomer()
        if self.case:
            cases.assign(self.case, member, by=self.owner)
        return member

    def _add_records(self):
        gallery, subject = self.gallery, self.subject
        self.enrolment = self._enrolment()
        tokens.issue(self.owner, name="script")
        self.values |= {
            "gallery_id": gallery.pk,
            "subject_id": subject.pk,
            "photo_id": subject.photos.first().pk,
            "flag_id": DuplicateFlag.objects.get_or_create(subject=self.lookalike, other=subject)[0].pk,
            "enrolment_id": self.enrolment.pk,
            "job_id": self.enrolment.job_id,
            "run_id": gallery.runs.exclude(models_file="").latest("pk").pk,
            "user_id": self.newcomer().pk,
            "token_id": self.owner.api_tokens.last().pk,
            "kind": "subject",
            "person_id": subject.pk,
            "receipt_id": self._receipt().pk,
            "footage_id": due_footage(self.newcomer()).pk,
        }
        if self.case:
            self.values |= {"case_id": self.case.pk, "authorisation_id": self.case.authorisations.get().pk}

    def _job(self):
        return Job.objects.create(kind="enrol_photos", state=Job.State.DONE, requested_by=self.owner)

    def _enrolment(self):
        return Enrolment.objects.create(
            gallery=self.gallery, role="search", job=self._job(), created_by=self.owner
        )

    def _receipt(self):
        return Erasure.objects.create(kind="subject", target_id=0, state="complete", requested_by=self.owner)

    def _recall(self, witness):
        ratings = snapshots.load(snapshots.published(self.gallery))
        for question in islice(iter(witness.ask, None), 24):
            reference = witness.interview.faces.get(number=question["face"]).subject_id
            own, other = (ratings.of([pk]).mean[0] for pk in (self.subject.pk, reference))
            witness.answer(question, "more" if (own > other)[COLUMN[question["attribute"]]] else "less")
        return witness.seal()

    def _ranked_interview(self, by):
        witness = respondent(self.gallery, by, case=self.case).describe()
        search = ranking.rank([self._recall(witness)], by=by)
        assert search.candidates.exists(), search.refusal
        return witness, search

    def _add_video(self):
        self.video = self._video()
        self.person, _later = self._person(self.video), self._person(self.video)
        self.face = self._face(self.person, at=0)
        lookup = self._lookup()
        self.placings = lookup.placings
        self.values |= {
            "video_id": self.video.pk,
            "number": 1,
            "face_id": self.face.pk,
            "lookup_id": lookup.pk,
        }

    def _video(self):
        return Video.objects.create(
            name=VIDEO_NAME,
            case=self.case,
            uploaded_by=self.owner,
            original=ContentFile(b"footage", "video"),
            preview=ContentFile(b"footage", "preview"),
            width=64,
            height=48,
            pack=self.gallery.pack,
            analysed_at=timezone.now(),
            duration=60,
            job=self._job(),
        )

    def _person(self, video):
        video.numbers_used = number = video.numbers_used + 1
        video.save(update_fields=["numbers_used"])
        at = 2 * number
        person = Person.objects.create(
            video=video, number=number, appearances=[[at, at + 1]], job=self._job()
        )
        self._face(person, at)
        return person

    def _face(self, person, at):
        seen = {"time": at, "start": at, "end": at + 1, "box": [0, 0, 1, 1], "quality": 1, "weight": 1}
        return Face.objects.create(person=person, picture=ContentFile(b"picture", "face"), **seen)

    def _lookup(self, person=None, kind=Lookup.Kind.DESCRIPTION):
        return Lookup.objects.create(
            video=self.video,
            kind=kind,
            person=person,
            interview=None if person else self.interview,
            gallery=self.gallery,
            method="bayes",
            created_by=self.owner,
            finished_at=timezone.now(),
            job=self._job(),
        )

    def _add_crowd_study(self):
        self.study = study = open_study(self.gallery, batch_pay=Decimal(1), budget=Decimal(100))
        self.worker = Visitor(study).start().answer(count=3)
        self.keys |= {"study": study.key, "worker": self.worker.worker.key}
        self.values |= {
            "study_id": study.pk,
            "worker_id": self.worker.worker.pk,
            "pair_id": self.worker.state["pairs"][0]["id"],
            "side": "a",
            "import_id": self.gallery.label_imports.create(added=0, created_by=self.owner).pk,
            "payout_id": pay.make_payout(study).pk,
        }

    def _add_research(self):
        self.memory_study = study = memory_study(self.gallery, self.owner, shows_result=False)
        self.keys["participant"] = trials.join(study)
        self.values |= {"evaluation_id": self._evaluation().pk, "name": "groups"}
        self.values |= {"memory_study_id": study.pk, "study_key": study.key}

    def _evaluation(self):
        tables = {"groups": {"columns": ["group"], "rows": []}}
        return Evaluation.objects.create(
            gallery=self.gallery, method="bayes", folds=2, trials=1, tables=tables, job=self._job()
        )
