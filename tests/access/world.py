"""One of everything on a gallery, and an address for every route that leads to it."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from django.core.files.base import ContentFile
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from aggregation.models import Face, Lookup, Person, Video
from labelling.crowd import pay
from labelling.evaluation.models import Evaluation
from labelling.training import snapshots
from records.accounts import tokens, users
from records.gallery.models import DuplicateFlag, Enrolment
from records.jobs.models import Job
from retrieval.interviews import ranking
from retrieval.memory import studies as memory_studies
from retrieval.memory import trials
from semface_site.dashboard.protection.models import Erasure
from tests.casework.support import authorised_case
from tests.crowd.support import Visitor, open_study
from tests.interviews.support import respondent
from tests.search.support import statements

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


class World:
    """`owner` is a researcher for a research gallery, and an investigator for a casework one."""

    def __init__(self, gallery, owner, *colleagues):
        self.gallery, self.owner = gallery, owner
        self.case = authorised_case(gallery, owner, *colleagues) if gallery.is_casework else None
        self.values, self.keys = {}, {}
        self._add_records()
        self._add_interviews()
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

    def _add_records(self):
        gallery, owner = self.gallery, self.owner
        subject, other = gallery.subjects.searchable().filter(photos__isnull=False)[:2]
        job = Job.objects.create(kind="enrol_photos", state=Job.State.DONE, requested_by=owner)
        member, _password = users.create_user(username=f"member-{Job.objects.count()}", role="investigator")
        tokens.issue(owner, name="script")
        self.values |= {
            "gallery_id": gallery.pk,
            "subject_id": subject.pk,
            "photo_id": subject.photos.first().pk,
            "flag_id": DuplicateFlag.objects.get_or_create(subject=other, other=subject)[0].pk,
            "enrolment_id": Enrolment.objects.create(gallery=gallery, role="search", job=job).pk,
            "job_id": job.pk,
            "run_id": snapshots.published(gallery).run_id,
            "user_id": member.pk,
            "token_id": owner.api_tokens.last().pk,
            "kind": "subject",
            "person_id": subject.pk,
            "receipt_id": Erasure.objects.create(kind="subject", target_id=0, state="complete").pk,
        }
        if self.case:
            self.values |= {"case_id": self.case.pk, "authorisation_id": self.case.authorisations.get().pk}

    def _add_interviews(self):
        self.witness = respondent(self.gallery, self.owner, case=self.case).describe()
        remembered = statements(self.gallery, self.gallery.subjects.get(pk=self.values["subject_id"]).name)
        signs = {(attribute, reference): sign for attribute, reference, sign in remembered}
        for question in islice(iter(self.witness.ask, None), 24):
            reference = self.witness.interview.faces.get(number=question["face"]).subject_id
            self.witness.answer(question, "more" if signs[question["attribute"], reference] > 0 else "less")
        self.interview = self.witness.seal()
        self.search = ranking.rank([self.interview], by=self.owner)
        assert self.search.candidates.exists(), self.search.refusal
        self.keys["witness"] = self.witness.key
        self.values |= {"interview_id": self.interview.pk, "search_id": self.search.pk, "rank": 1}

    def _add_video(self):
        now, picture = timezone.now(), ContentFile(b"picture", "face")
        video = Video.objects.create(
            name=VIDEO_NAME,
            case=self.case,
            uploaded_by=self.owner,
            preview=ContentFile(b"footage", "preview"),
            width=64,
            height=48,
            pack=self.gallery.pack,
            analysed_at=now,
            duration=1,
            numbers_used=1,
        )
        person = Person.objects.create(video=video, number=1, appearances=[[0, 1]])
        seen = {"time": 0, "start": 0, "end": 1, "box": [0, 0, 1, 1], "quality": 1, "weight": 1}
        face = Face.objects.create(person=person, picture=picture, **seen)
        lookup = Lookup.objects.create(
            video=video,
            kind=Lookup.Kind.DESCRIPTION,
            interview=self.interview,
            gallery=self.gallery,
            method="bayes",
            created_by=self.owner,
            finished_at=now,
        )
        self.values |= {"video_id": video.pk, "number": 1, "face_id": face.pk, "lookup_id": lookup.pk}

    def _add_crowd_study(self):
        study = open_study(self.gallery, batch_pay=Decimal(1), budget=Decimal(100))
        self.worker = Visitor(study).start().answer(count=3)
        self.keys |= {"study": study.key, "worker": self.worker.worker.key}
        self.values |= {
            "study_id": study.pk,
            "worker_id": self.worker.worker.pk,
            "pair_id": self.worker.state["pairs"][0]["id"],
            "side": "a",
            "payout_id": pay.make_payout(study).pk,
        }

    def _add_research(self):
        tables = {"groups": {"columns": ["group"], "rows": []}}
        evaluation = Evaluation.objects.create(
            gallery=self.gallery, method="bayes", folds=2, trials=1, tables=tables
        )
        study = memory_studies.create_study(
            self.gallery,
            title="Recall",
            consent_text="You will see a face.",
            interview_forms=["short"],
            exposures_seconds=[5],
            delays_minutes=[0],
            absent_percent=0,
            places=10,
            shows_result=False,
            by=self.owner,
        )
        self.keys["participant"] = trials.join(study)
        self.values |= {"evaluation_id": evaluation.pk, "name": "groups"}
        self.values |= {"memory_study_id": study.pk, "study_key": study.key}
