from django.test import Client
from django.urls import reverse

from retrieval.interviews.keys import digest_of
from retrieval.memory import studies
from retrieval.memory.models import Trial
from tests.interviews.support import TRUE_OF_ANYONE, Respondent

DESIGN = {
    "title": "Faces from memory",
    "consent_text": "You will see a face.",
    "interview_forms": ["short"],
    "exposures_seconds": [5],
    "delays_minutes": [0],
    "absent_percent": 0,
    "places": 100,
    "shows_result": True,
}


def memory_study(gallery, by, **design):
    return studies.create_study(gallery, **DESIGN | design, by=by)


class Participant:
    def __init__(self, study):
        self.client = Client()
        self.url = self.client.post(reverse("memory:join", args=[study.key]), {"agreed": "on"}).url
        self.key = self.url.split("/")[-2]
        self.trial = Trial.objects.get(key_digest=digest_of(self.key))

    def press(self, step):
        return self.client.post(self.url, {"step": step}, follow=True)

    def finish(self, questions=8, words=TRUE_OF_ANYONE):
        """Look, then answer truthfully."""
        self.press("look")
        self.press("interview")
        Respondent(self.key).describe(words=words).recall(self.trial.target.name, questions).seal()
        self.trial.refresh_from_db()
        return self
