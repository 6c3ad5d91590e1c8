"""Uses, with today's code, a home that a release filled."""

from django.conf import settings
from django.urls import reverse

from aggregation.models import Lookup, Video
from foundation.jobs.models import Job
from records.accounts.models import User
from records.gallery.models import Subject
from retrieval.interviews.models import Interview
from retrieval.interviews.planning import hand_over
from retrieval.interviews.ranking import rank
from retrieval.searches.models import Search
from retrieval.searches.replay import replay
from tests import support
from tests.interviews.support import Respondent

settings.ALLOWED_HOSTS.append("testserver")
investigator = User.objects.get(username="ida")
stored = list(Search.objects.order_by("pk"))
sealed = Interview.objects.filter(state="sealed").order_by("pk")
assert [custodian.user.username for custodian in stored[0].gallery.custodians.all()] == ["col"]


def assert_searches_replay():
    replays = [replay(search) for search in stored]
    assert [each.same for each in replays] == [True] * 5, replays


assert_searches_replay()
# The release's short interview had no easy questions, and this one's words contradict its answers.
ten_faces = sealed.get(form="ten_faces")
assert rank([ten_faces], reason="Before the gallery is measured again.", by=investigator).candidates.exists()

waiting = list(Job.objects.filter(state="queued").values_list("pk", flat=True))
assert len(waiting) >= 4
support.run_jobs(delayed=True)
assert set(Job.objects.filter(pk__in=waiting).values_list("state", flat=True)) == {"done"}
assert [video.people.count() for video in Video.objects.all()] == [3, 3]
assert not Lookup.objects.filter(finished_at=None)
assert not Subject.objects.filter(name="person-07")

assert_searches_replay()
again = rank([ten_faces], reason="After the upgrade.", by=investigator)
assert again.candidates.filter(subject__name="newcomer")

client, case = support.signed_in(investigator), stored[0].case
pages = [each.get_absolute_url() for each in (case, *stored, *sealed, *Video.objects.all())]
pages += [reverse("reviews:candidate", args=[search.pk, 1]) for search in stored]
assert {page: client.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
assert client.post(reverse("disclosure:download", args=[case.pk])).status_code == 200

unfinished = Interview.objects.get(state="under_way")
assert support.signed_in(unfinished.interviewer).get(unfinished.get_absolute_url()).status_code == 200
witness = Respondent(hand_over(unfinished, by=unfinished.interviewer))
assert "Comparison 4" in witness.press("practise", value="more").text
assert witness.answer(witness.ask(), "less").status_code == 204
assert witness.seal().answers.count() == 4
