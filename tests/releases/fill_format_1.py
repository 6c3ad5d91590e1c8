"""Fills a home with one of everything. It runs on the code of commit f82670a, so the imports are that one's.

The disclosure bundles go to the working directory.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.management import call_command
from semface_site.dashboard.disclosure.bundles import make_bundle
from semface_site.dashboard.protection.erasure import erase
from semface_site.dashboard.protection.people import SubjectPerson

from aggregation import lookups, videos
from labelling.training.jobs import request_training
from records.accounts import audit
from records.accounts.models import User
from records.gallery.enrolment import encode_jpeg
from records.gallery.uploads import start_enrolment
from retrieval.interviews.ranking import rank
from retrieval.reviews import reviews
from semface_core.attributes import COLUMN
from semface_core.synthetic import sample_faces
from tests import support
from tests.aggregation.footage import analysed_video, upload
from tests.casework.support import authorised_case, review_twice
from tests.interviews.support import respondent, sealed_interview, true_attributes

settings.ALLOWED_HOSTS.append("testserver")
investigator, colleague = (User.objects.create(username=name, role="investigator") for name in ("ida", "col"))
gallery = support.rated_gallery("custody", purpose="casework")

audit.record(colleague, "gallery.enrolled", gallery, photos=20)

labels = ["worker,attribute,left,right,label"]
for key in ("nose_width", "lip_thickness", "face_width", "eye_size"):
    for number, pair in enumerate(combinations([f"ref-{n:02}" for n in range(support.REFERENCES)], 2)):
        more = max(pair, key=lambda name: true_attributes(name)[COLUMN[key]])
        labels.append(",".join([f"w{number % 3}", key, *pair, more]))
Path("labels.csv").write_text("\n".join(labels))
call_command("import_comparisons", "custody", "labels.csv")
call_command("retrain", "custody", force=True)
erase(SubjectPerson(gallery.subjects.get(name="person-07")))
support.run_jobs(delayed=True)

case = authorised_case(gallery, investigator, colleague)
short = sealed_interview(gallery, investigator, "person-02", case=case)
form = sealed_interview(gallery, investigator, "person-02", questions=200, form="ten_faces", case=case)
other_case = authorised_case(gallery, colleague)
respondent(gallery, colleague, case=other_case).describe().recall("person-01", 3)
search = rank([short], by=investigator)
rank([form], method="paper", by=investigator)
rank([short, form], reason="Both witnesses together.", by=investigator)
review_twice(search.candidates.get(subject__name="person-02"), investigator, colleague)
reviews.record_lead(search.candidates.get(subject__name="person-02"), evidence="A receipt.", by=investigator)

video = analysed_video(investigator, case=case)
for kind in ("identity", "signature"):
    lookups.look_up(video.people.get(number=1), gallery=gallery, kind=kind, by=investigator)
lookups.rank_people(video, interview=short, by=investigator)
support.run_jobs()
assert case.searches.filter(outcome="ranked").count() == 5

for name, redacted in (("whole", False), ("redacted", True)):
    with Path(f"{name}.zip").open("wb") as file:
        make_bundle(case, file, redacted=redacted, by=investigator)

# Left waiting, as a server that is stopped for an upgrade leaves them.
[newcomer] = sample_faces(1, np.random.default_rng(1))
start_enrolment(gallery, [ContentFile(encode_jpeg(newcomer.image), "newcomer.jpg")], role="search")
lookups.look_up(video.people.get(number=3), gallery=gallery, kind="signature", by=investigator)
videos.add_video(upload(), case=case, by=investigator)
request_training(gallery)
