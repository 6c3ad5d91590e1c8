import io
import zipfile
from datetime import timedelta

import numpy as np
from django.core.files.base import ContentFile
from django.utils import timezone

from aggregation.models import Video
from labelling.training import snapshots
from records.cases import cases
from records.cases.models import Case
from retrieval.reviews import reviews
from retrieval.searches.searches import Origin, search_by_signature
from semface_core import arrays
from tests import support


def authorised_case(gallery, owner, *colleagues):
    """An open case that may search the casework gallery, with all these users assigned."""
    case = cases.open_case(
        reference=f"CR-{Case.objects.count() + 1}", purpose="Robbery at a petrol station", by=owner
    )
    for user in colleagues:
        cases.assign(case, user, by=owner)
    cases.authorise(case, gallery=gallery, granted_by="Duty inspector", basis="Order 17", by=owner)
    return case


def candidate_for(search, name):
    return search.candidates.get(subject__name=name)


def review_twice(candidate, first, second, verdicts=("follow_up", "follow_up")):
    for user, verdict in zip((first, second), verdicts, strict=True):
        reviews.review(candidate, verdict=verdict, reasons=f"Notes on rank {candidate.rank}.", by=user)


def search_by_appearance(case, gallery, by, name):
    """As a look-up by appearance would store it, had the clip shown this person plainly."""
    ratings = snapshots.load(snapshots.published(gallery)).of([gallery.subjects.get(name=name).pk])
    return search_by_signature(
        Origin(gallery, by, f"clip of {name}", "Person 1 in till.mp4", case=case), ratings
    )


def video_with_people(by, case=None, **details):
    """An analysed video, as rows only: person 1 is of interest and person 2 a bystander."""
    video = Video.objects.create(
        name="till.mp4",
        case=case,
        uploaded_by=by,
        sha256="0" * 64,
        original=ContentFile(b"footage as it came", "video"),
        preview=ContentFile(b"footage for the player", "preview"),
        width=640,
        height=480,
        analysed_at=timezone.now(),
        **details,
    )
    for number in (1, 2):
        person = video.people.create(number=number, is_kept=number == 1, appearances=[[0, 1]])
        picture = ContentFile(support.photo(support.REFERENCES + number), "face")
        measured = f"measurements of person {number} in the video".encode()
        person.faces.create(time=0.5, start=0, end=1, box=[], picture=picture, quality=1, measured=measured)
    return video


def due_footage(by):
    """A video of a case that was closed a year ago."""
    long_ago = timezone.now() - timedelta(days=365)
    case = Case.objects.create(reference=f"Closed by {by}", opened_by=by, closed_at=long_ago)
    return video_with_people(by, case, uploaded_at=long_ago)


def body_of(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content) if response.streaming else response.content


def files_in(response):
    with zipfile.ZipFile(io.BytesIO(body_of(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, folder=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(folder + name, data)
    return buffer.getvalue()


def rate_truly(gallery):
    """Publish the drawn attributes as the signatures, so that no test depends on the estimator's skill."""
    snapshot = snapshots.published(gallery)
    part = snapshots.read_arrays(snapshot.file.name)
    truth = np.array([face.attributes for face in support.faces()], np.float32)
    snapshot.file.delete(save=False)
    rated = part | {"bayes.mean": truth, "bayes.sd": np.full_like(truth, 0.3)}
    snapshot.file.save("snapshot", ContentFile(arrays.dump(rated)))
    return gallery
