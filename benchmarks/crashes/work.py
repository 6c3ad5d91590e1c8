"""What users do, over HTTP. Each round waits for its jobs, and then yields what is wrong."""

import itertools
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests
from django.utils import timezone

from aggregation.models import Video
from foundation.jobs.models import Job
from labelling.crowd.labels import labels_fingerprint
from labelling.crowd.models import Assignment, RatingUpdate, Worker
from labelling.training import snapshots
from records.gallery.enrolment import encode_jpeg
from records.gallery.models import Gallery
from retrieval.interviews.models import Interview
from semface_core import synthetic
from tests import support
from tests.installation import Api
from tests.interviews.support import ACCOUNT
from tests.services import wait_for
from tests.video.clips import encode

PATIENCE_SECONDS = 300
ANSWERS = 10
LABELLED = "nose_width"

request_sent = threading.Event()


class Browser(Api):
    """Sends a request again until it is acknowledged, as the crowd's and the witness's pages do."""

    def __init__(self, address: str, token: str | None, setbacks: Counter[str]) -> None:
        super().__init__(address, token)
        self.setbacks = setbacks

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                request_sent.set()
                response = super().request(method, path, **options)
                if response.status_code < 500 and response.status_code != 429:
                    return response
                self.setbacks[str(response.status_code)] += 1
            except requests.RequestException:
                self.setbacks["dropped"] += 1
            time.sleep(0.3)
        raise TimeoutError(f"{method} {path} was never acknowledged.")


def wait_for_jobs() -> None:
    """All but the retrain that waits on its debounce."""
    due = Job.objects.filter(state__in=Job.UNFINISHED, run_after__lt=timezone.now() + timedelta(hours=1))
    wait_for(lambda: not due.exists(), PATIENCE_SECONDS)


class Users:
    def __init__(self, address: str, token: str, rng: np.random.Generator) -> None:
        self.address, self.rng, self.numbers = address, rng, itertools.count()
        self.setbacks: Counter[str] = Counter()
        self.acknowledged: Counter[str] = Counter()
        self.api = Browser(address, token, self.setbacks)
        self.gallery = Gallery.objects.get(
            pk=self.api.call("POST", "galleries/", json={"name": "faces"})["id"]
        )
        self.path = f"galleries/{self.gallery.pk}"
        self._upload({f"Sitter-ref{n}": support.photo(n) for n in range(support.REFERENCES)}, "reference")
        self._upload(self._new_photos(8), "search")
        design = {"title": "Noses", "attributes": [LABELLED], "batch_size": ANSWERS, "answers_wanted": 10**5}
        study = self.api.call("POST", f"{self.path}/studies/", json=design | {"workers_per_address": 10**4})
        self.api.call("POST", f"studies/{study['id']}/state/", json={"state": "open"})
        self.study_link = urlsplit(study["link"]).path
        self.clip = encode([support.faces()[-1].image] * 10, rate=5)
        self.frames_in_clip = 0

    def rounds(self) -> dict[str, tuple[Callable[[], Iterator[str]], str]]:
        """Each kind of work, with the queue that it depends on."""
        return {
            "enrolment": (self.enrol, "bulk"),
            "labelling": (self.label, "quick"),
            "retraining": (self.retrain, "training"),
            "interview": (self.interview, "quick"),
            "video": (self.analyse_video, "video"),
        }

    def enrol(self) -> Iterator[str]:
        photos = self._new_photos(3)
        self._upload(photos, "search")
        self.acknowledged["photos"] += len(photos)
        ids = list(self.gallery.subjects.filter(name__in=photos).values_list("photos__subject", flat=True))
        if len(ids) != len(photos) or len(set(ids)) != len(photos):
            yield f"{len(photos)} photos were uploaded, and {len(ids)} enrolled."
        elif not snapshots.load(snapshots.published(self.gallery)).contains(ids).all():
            yield "An enrolled face did not become searchable."

    def label(self) -> Iterator[str]:
        browser = Browser(self.address, None, self.setbacks)
        browser.get(self.study_link)
        browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
        page = urlsplit(browser.post(self.study_link, data={"consent": "on"}).url).path
        browser.post(page).raise_for_status()
        state, sent = browser.post(f"{page}answers/").json(), {}
        while state["stage"] == "working":
            pair, outcome = state["pairs"][0]["id"], int(self.rng.choice([-1, 1]))
            state = browser.post(f"{page}answers/", data={"pair": pair, "outcome": outcome}).json()
            sent[pair] = outcome
        self.acknowledged["crowd answers"] += len(sent)
        wait_for_jobs()
        worker = Worker.objects.get(key=page.split("/")[-2])
        answered = worker.assignments.exclude(outcome=None)
        if dict(answered.values_list("pk", "outcome")) != sent or not worker.answered == len(sent) == ANSWERS:
            yield f"{len(sent)} crowd answers were acknowledged, and {worker.answered} counted."
        label = ("left", "right", "outcome")
        due = answered.filter(kind=Assignment.Kind.PAIR).values_list(*label)
        if Counter(worker.comparisons.values_list(*label)) != Counter(due):
            yield "A worker's labels differ from their answers."
        if RatingUpdate.objects.get(gallery=self.gallery).fingerprint != labels_fingerprint(self.gallery):
            yield "The ratings did not catch up with the labels."

    def retrain(self) -> Iterator[str]:
        worker = f"importer{next(self.numbers)}"
        pairs = [self.rng.choice(support.REFERENCES, 2, replace=False) for _label in range(5)]
        rows = {f"{worker},eye_size,Sitter-ref{a},Sitter-ref{b},Sitter-ref{max(a, b)}" for a, b in pairs}
        table = "\n".join(["worker,attribute,left,right,label", *rows])
        before = self.gallery.runs.order_by("pk").last()
        self.api.call("POST", f"{self.path}/labels/import/", files={"file": ("labels.csv", table)})
        self.api.call("POST", f"{self.path}/runs/")
        self.acknowledged["imported labels"] += len(rows)
        wait_for_jobs()
        if (stored := self.gallery.comparisons.filter(worker__name=worker).count()) != len(rows):
            yield f"{len(rows)} labels were imported, and {stored} stored."
        run = self.gallery.runs.order_by("pk").last()
        if run == before or not (run.is_published or run.held_back):
            yield "The retrain gave no run."

    def interview(self) -> Iterator[str]:
        planned = self.api.call("POST", "interviews/", json={"gallery": self.gallery.pk})["id"]
        witness, sent = f"witness/{self.api.call('POST', f'interviews/{planned}/link/')['key']}", []
        self.api.call("POST", f"{witness}/begin/")
        self.api.call("POST", f"{witness}/description/", json=ACCOUNT)
        for _answer in range(ANSWERS):
            question = self.api.call("POST", f"{witness}/question/")
            answer = {"key": str(uuid.uuid4()), "value": str(self.rng.choice(["less", "more"]))}
            answer |= {"attribute": question["attribute"], "face": question["face"]}
            self.api.call("POST", f"{witness}/answers/", json=answer)
            sent.append((uuid.UUID(answer["key"]), answer["value"], answer["attribute"], answer["face"]))
        self.api.call("POST", f"{witness}/seal/", json={"confidence": "Fairly sure."})
        search = self.api.call("POST", f"interviews/{planned}/searches/", json={"reason": "Sent again"})[
            "search"
        ]
        self.acknowledged["witness answers"] += len(sent)
        interview = Interview.objects.get(pk=planned)
        if list(interview.answers.values_list("key", "value", "attribute", "face__number")) != sent:
            yield "An interview's answers differ from those acknowledged."
        if not interview.is_sealed or not interview.searches.filter(pk=search).exists():
            yield "An acknowledged seal or search is missing."

    def analyse_video(self) -> Iterator[str]:
        uploaded = self.api.call("POST", "videos/", files={"file": ("Sitter.mp4", self.clip)})
        self.acknowledged["videos"] += 1
        wait_for_jobs()
        video = Video.objects.get(pk=uploaded["id"])
        frames = [person.faces.count() for person in video.people.all()]
        # The first round is undisturbed, and shows what is right.
        self.frames_in_clip = self.frames_in_clip or sum(frames)
        if frames != [self.frames_in_clip] or video.damage or not video.preview:
            yield f"A video's people have {frames} frames, not {self.frames_in_clip}. {video.damage}"

    def _new_photos(self, count: int) -> dict[str, bytes]:
        faces = synthetic.sample_faces(count, self.rng)
        return {f"Sitter-{next(self.numbers)}": encode_jpeg(face.image) for face in faces}

    def _upload(self, photos: dict[str, bytes], role: str) -> None:
        files = [("files", (f"{name}.jpg", photo)) for name, photo in photos.items()]
        self.api.call("POST", f"{self.path}/enrolments/", files=files, data={"role": role})
        wait_for_jobs()
