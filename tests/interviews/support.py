"""A witness who goes through the API, for any test that needs an interview."""

import uuid

import numpy as np
from django.core.files.base import ContentFile
from django.test import Client
from django.urls import reverse

from records.gallery.enrolment import encode_jpeg
from records.gallery.models import Gallery, Photo, Subject
from retrieval.interviews import plain, planning
from retrieval.interviews.access import interview_behind
from semface_core.attributes import COLUMN
from semface_core.search import model
from semface_core.types import Signatures
from tests import support
from tests.search.support import publish

ACCOUNT = {
    "words": "Tall, with a wide nose.",
    "seen_when": "Yesterday evening",
    "duration": "seconds",
    "distance": "room",
    "lighting": "dim",
    "view": "whole",
    "familiarity": "stranger",
}


TRUE_OF_ANYONE = "Tall, in a hurry."
"""For a target drawn at random. Comparisons that contradict the witness's own words look like guesses."""


def true_attributes(name):
    """Of a subject that `tests.support` enrolled."""
    role, number = name.split("-")
    return support.faces()[int(number) + (support.REFERENCES if role == "person" else 0)].attributes


def plain_answers(attributes):
    """To each plain question, the option that is nearest to these attributes."""
    scale = model.shipped()
    ratings = scale.centre + scale.unit * attributes

    def misfit(option):
        key, rating = next((each for each in option.descriptors.items() if each[0] in COLUMN), (None, None))
        return abs(ratings[COLUMN[key]] - rating) if key else np.inf

    nearest = {key: min(question.options, key=misfit) for key, question in plain.PLAIN.items()}
    answers = {key: option.value if misfit(option) < np.inf else "unseen" for key, option in nearest.items()}
    return {question.key: answers[question.key] for question in plain.to_ask(answers)}


def most_alike(interview, faces, name):
    names = dict(interview.faces.values_list("number", "subject__name"))
    return sorted(
        faces, key=lambda face: np.square(true_attributes(names[face]) - true_attributes(name)).sum()
    )[:2]


def well_rated_gallery(name, **details):
    """The same subjects with their true attributes published, and a plain colour each for a portrait."""
    gallery = Gallery.objects.create(name=name, **details)
    roles = {f"ref-{n:02}": "reference" for n in range(support.REFERENCES)}
    roles |= {f"person-{n:02}": "search" for n in range(support.SEARCHABLE)}
    subjects = Subject.objects.bulk_create(
        Subject(gallery=gallery, name=name, role=roles[name]) for name in roles
    )
    Photo.objects.bulk_create(
        Photo(
            subject=subject, portrait=ContentFile(encode_jpeg(np.full((5, 4, 3), 12 * n, np.uint8)), "face")
        )
        for n, subject in enumerate(subjects)
    )
    truth = np.array([true_attributes(name) for name in roles], np.float32)
    publish(
        gallery, np.array([subject.pk for subject in subjects]), Signatures(truth, np.full_like(truth, 0.3))
    )
    return gallery


class Respondent:
    def __init__(self, key):
        self.key, self.client = key, Client()
        self.interview = interview_behind(key)
        self.screen = reverse("interviews:witness", args=[key])

    def post(self, route, **data):
        return self.client.post(reverse(f"api:witness_{route}", args=[self.key]), data, "application/json")

    def get(self, route=""):
        return self.client.get(reverse(f"api:witness_{route}".rstrip("_"), args=[self.key]))

    def press(self, step, **data):
        """The same witness on the page."""
        return self.client.post(self.screen, {"step": step, **data})

    def describe(self, **account):
        assert self.post("begin").status_code == 200
        assert self.post("description", **ACCOUNT | account).status_code == 200
        return self

    def reply(self, question, value, **extra):
        return self.post(
            "replies", **{"key": str(uuid.uuid4()), "question": question, "value": value} | extra
        )

    def answer_plainly(self, name):
        """Step 2, truthfully about this subject."""
        for question, value in plain_answers(true_attributes(name)).items():
            assert self.reply(question, value).status_code == 204
        return self

    def pick_likenesses(self, name):
        """Step 3, likewise."""
        while (response := self.post("likenesses")).status_code == 200:
            screen = response.json()
            picks = most_alike(self.interview, [each["face"] for each in screen["faces"]], name)
            assert self.reply(screen["question"], picks).status_code == 204
        assert response.status_code == 204
        return self

    def ask(self):
        response = self.post("question")
        assert response.status_code in (200, 204), response.content
        return response.json() if response.status_code == 200 else None

    def answer(self, question, value, key=None, **extra):
        at = {"attribute": question["attribute"], "face": question["face"]}
        return self.post("answers", key=str(key or uuid.uuid4()), value=value, **at, **extra)

    def recall(self, name, questions=24, inverted=False):
        """Answer truthfully about this subject, or the opposite."""
        for _ in range(questions):
            if (question := self.ask()) is None:
                break
            reference = self.interview.faces.get(number=question["face"]).subject.name
            gap = (true_attributes(name) - true_attributes(reference))[COLUMN[question["attribute"]]]
            assert self.answer(question, "more" if (gap > 0) != inverted else "less").status_code == 204
        return self

    def seal(self):
        assert self.post("seal", confidence="Fairly sure.").status_code == 200
        self.interview.refresh_from_db()
        return self.interview


def respondent(gallery, by, form="short", **details):
    interview = planning.plan_interview(gallery=gallery, form=form, by=by, **details)
    return Respondent(planning.hand_over(interview, by=interview.interviewer))


def sealed_interview(gallery, by, remembering="person-00", questions=24, **details):
    return respondent(gallery, by, **details).describe().recall(remembering, questions).seal()
