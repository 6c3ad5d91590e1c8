"""Studies on subjects without photos, and workers who use them as a browser would."""

from datetime import timedelta

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from foundation.jobs.registry import no_progress
from labelling.crowd import studies
from labelling.crowd.jobs import update_ratings
from labelling.crowd.models import Assignment, Worker
from records.gallery.models import Subject


def add_subjects(gallery, count=12, role="reference", prefix="s"):
    return Subject.objects.bulk_create(
        Subject(gallery=gallery, name=f"{prefix}{n}", role=role) for n in range(count)
    )


def open_study(gallery, **design):
    design = {"title": "Noses", "attributes": ["nose_width"], "batch_size": 10, **design}
    return studies.move_study(studies.create_study(gallery, **design), "open")


def rate(gallery):
    update_ratings.handler(no_progress, gallery_id=gallery.pk)


def text_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode()


class Visitor:
    def __init__(self, study, address="127.0.0.1", **query):
        self.client = Client(REMOTE_ADDR=address)
        self.link, self.query = reverse("crowd:join", args=[study.key]), query

    def landing(self):
        return self.client.get(self.link, query_params=self.query, follow=True)

    def consent(self):
        response = self.client.post(self.link, {"consent": "on"}, query_params=self.query)
        self.url = response.get("Location")
        return response

    def start(self):
        self.consent()
        return self.next_batch()

    def next_batch(self):
        self.client.post(self.url)
        self.state = self.client.post(f"{self.url}answers/").json()
        return self

    @property
    def worker(self):
        return Worker.objects.get(key=self.url.split("/")[-2])

    def page(self):
        return text_of(self.client.get(self.url))

    def send(self, pair_id, outcome=1):
        response = self.client.post(f"{self.url}answers/", {"pair": pair_id, "outcome": outcome})
        if response.status_code == 200:
            self.state = response.json()
        return response

    def answer(self, count=10**6, judge=None):
        while count and self.state["stage"] == "working":
            pair_id = self.state["pairs"][0]["id"]
            response = self.send(pair_id, judge(Assignment.objects.get(pk=pair_id)) if judge else 1)
            assert response.status_code == 200
            count -= 1
        return self

    def go_idle(self):
        Worker.objects.filter(pk=self.worker.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
