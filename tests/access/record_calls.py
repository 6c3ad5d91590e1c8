"""Valid requests for importing records and putting them right."""

from django.core.files.uploadedfile import SimpleUploadedFile

from foundation.jobs.models import Job
from records.gallery import merging, uploads
from records.gallery.models import FileReport, Gallery
from tests.access.calls import Call, prepares, sends

sends("gallery:edit", "PATCH api:subject", name="Ann Lee", key="0041/26")
sends("gallery:role", "PUT api:subject_role", role="withdrawn")
sends("api:subject_merge", into=lambda world: world.lookalike.pk)
sends("gallery:discard_enrolment", "DELETE api:enrolment")


@prepares("gallery:photos", "api:subject_split", "api:subject_move", "DELETE api:subject_photo")
def _with_a_second_photo(world):
    photo, other = world.lookalike.photos.get(), world.gallery.subjects.searchable().latest("pk")
    merging.merge(world.lookalike, into=world.subject)
    return Call({"photos": [photo.pk], "change": "split", "key": "new", "to": other.pk})


@prepares("gallery:unmerge", "api:subject_unmerge")
def _merged(world):
    merging.merge(world.subject, into=world.lookalike)
    return Call()


@prepares("gallery:enrolment_layout", "gallery:apply_enrolment", "PATCH api:enrolment", "api:apply_enrolment")
def _previewed(world):
    manifest = SimpleUploadedFile("list.csv", b"ID,Photo\n1,a.jpg\n")
    enrolment = uploads.start_enrolment(world.gallery, [manifest], role="search", preview=True)
    enrolment.layout = {
        "id_column": "ID",
        "headings": ["ID", "Photo"],
        "columns": {"ID": "text", "Photo": "path"},
    }
    enrolment.save()
    enrolment.reports.update(outcome=FileReport.Outcome.TO_ADD)
    Job.objects.filter(pk=enrolment.job_id).update(state=Job.State.DONE)
    return Call({"id_column": "ID", "column_0": "text", "column_1": "path"}, {"enrolment_id": enrolment.pk})


@prepares("gallery:delete", "DELETE api:gallery")
def _mistaken_gallery(world):
    return Call({"name": "mistake"}, {"gallery_id": Gallery.objects.create(name="mistake").pk})
