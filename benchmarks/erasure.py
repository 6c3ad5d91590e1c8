"""Erasing one subject, and then a whole expired gallery, on SQLite.

python -m benchmarks.erasure [SUBJECTS] [FEATURE_BYTES]
"""

import os
import resource
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import django

BATCH = 5000


@contextmanager
def timed(step: str) -> Iterator[None]:
    processor, wall = time.process_time(), time.monotonic()
    yield
    print(f"{step}: {time.process_time() - processor:.2f} s of CPU, {time.monotonic() - wall:.2f} s in all")


def add_photos(subject_ids: list[int], feature_bytes: int, files: Path) -> None:
    """Each with its own two empty files, and a measurement and an identity vector of random bytes."""
    from django.db import transaction

    from records.gallery.models import Embedding, Measurement, Photo

    def stored() -> str:
        name = uuid.uuid4().hex
        (files / name[:2]).mkdir(exist_ok=True)
        (files / name[:2] / name).touch()
        return f"{name[:2]}/{name}"

    for start in range(0, len(subject_ids), BATCH):
        with transaction.atomic():
            photos = Photo.objects.bulk_create(
                Photo(subject_id=pk, sha256=uuid.uuid4().hex * 2, original=stored(), portrait=stored())
                for pk in subject_ids[start : start + BATCH]
            )
            Measurement.objects.bulk_create(
                Measurement(photo=photo, features=os.urandom(feature_bytes)) for photo in photos
            )
            Embedding.objects.bulk_create(Embedding(photo=photo, vector=os.urandom(512)) for photo in photos)


def main(count: int = 40_000, feature_bytes: int = 500) -> None:
    from django.conf import settings
    from django.core.management import call_command

    from semface_site.dashboard.protection import erasure, overwriting, people, purging
    from tests.search.support import simulated_gallery

    settings.MEDIA_ROOT.mkdir(exist_ok=True)
    call_command("migrate", verbosity=0, skip_checks=True)
    gallery = simulated_gallery("large", searchable=count)
    add_photos(list(gallery.subjects.values_list("pk", flat=True)), feature_bytes, settings.MEDIA_ROOT)
    print(f"{count:,} subjects, in a database of {overwriting.size([]) / 1e6:,.0f} MB")

    person = people.SubjectPerson(gallery.subjects.get(name="person-7"))
    with timed("Preview one subject's erasure"):
        person.preview()
    with timed("Erase them"):
        erasure.erase(person)
    with timed("Overwrite their traces"):
        erasure.overwrite_traces(now=True)

    gallery.expires_on = date(2000, 1, 1)
    gallery.save(update_fields=["expires_on"])
    with timed("Purge the gallery"):
        [receipt] = purging.purge()
        erasure.overwrite_traces(now=True)
    left = sum(len(names) for _folder, _folders, names in os.walk(settings.MEDIA_ROOT))
    print(f"{receipt.counts['subjects']:,} erased. Files left: {left} (the emptied snapshot).")
    print(f"Peak memory, set-up included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("SEMFACE_DATABASE_URL", None)
        os.environ.update(SEMFACE_HOME=home, DJANGO_SETTINGS_MODULE="semface_site.settings")
        django.setup()
        main(*map(int, sys.argv[1:]))
