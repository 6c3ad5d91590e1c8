"""A copy of everything held on a person, for an access request. It is built on demand and never stored."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.http import FileResponse
from django.utils import timezone
from PIL import Image

from labelling.training import snapshots
from labelling.training.models import Method, Snapshot
from oversight.protection.holdings import Rows, name_of
from oversight.protection.people import PEOPLE, Person, SubjectPerson
from records.accounts import audit
from records.accounts.models import AuditEvent, User
from records.gallery.models import Gallery
from semface_core.attributes import KEYS
from semface_core.errors import SemFaceError

SECRETS = {"crowd.Worker.key", "interviews.Interview.link_digest", "interviews.Interview.device_slot"}
GALLERY_FIELDS = ("id", "name", "purpose", "source", "legal_basis", "expires_on")
NOTES = {"reviews.Review.reasons", "reviews.Lead.evidence"}
"""Staff write these freely, and often of other people."""
LEFT_OUT = (
    "A value is null where it could tell of someone else: another person's id, staff's notes on a review or "
    "lead, or an original photo that may show other faces."
)
FACES_ACROSS = 48
"""A face that is smaller than this share of a photo's longer side is not looked for."""


def export_response(person: Person, *, by: User) -> FileResponse:
    """A zip of `data.json` and the files that it names."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        records = {name_of(rows): list(_records(rows, person, archive)) for rows in person.their_own()}
        data = {
            "kind": person.kind,
            "name": str(person),
            "exported_at": timezone.now(),
            "note": LEFT_OUT,
            "attributes": KEYS,
            "records": {name: rows for name, rows in records.items() if rows},
            "audit": list(
                AuditEvent.objects.filter(target=audit.reference_to(person.row)).values("at", "action")
            ),
        }
        if isinstance(person, SubjectPerson):
            data["gallery"] = Gallery.objects.values(*GALLERY_FIELDS).get(pk=person.row.gallery_id)
            data["signatures"] = list(_signatures(person))
        archive.writestr("data.json", json.dumps(data, cls=DjangoJSONEncoder, indent=1, ensure_ascii=False))
    audit.record(by, f"{person.kind}.exported", person.row)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{person.kind}-{person.row.pk}.zip")


def _records(rows: Rows, person: Person, archive: zipfile.ZipFile) -> Iterator[dict[str, Any]]:
    fields = [field for field in rows.model._meta.concrete_fields if str(field) not in SECRETS]
    for row in rows.order_by("pk").values("pk", *(field.attname for field in fields)).iterator():
        stem = f"files/{rows.model._meta.model_name}-{row.pop('pk')}"
        for field in fields:
            row[field.attname] = _exported(field, row[field.attname], person, archive, f"{stem}-{field.name}")
        yield row


def _exported(field: Any, value: Any, person: Person, archive: zipfile.ZipFile, path: str) -> Any:
    """A field's value, with its file written to the archive, unless it could tell of someone else."""
    if value is None or str(field) in NOTES:
        return None
    if field.related_model in {kind.model for kind in PEOPLE.values()}:
        return value if field.related_model is person.model and value in person.own_ids() else None
    if isinstance(field, models.BinaryField):
        archive.writestr(f"{path}.bin", bytes(value))
        return f"{path}.bin"
    if not (isinstance(field, models.FileField) and value):
        return value
    with default_storage.open(value) as stored:
        data = stored.read()
    if field.name == "original" and _may_show_others(data):
        return None
    archive.writestr(path := path + _suffix(data), data)
    return path


def _may_show_others(photo: bytes) -> bool:
    """Enrolment passes over small faces in the background, and those at the photo's edge."""
    from semface_core.vision.detector import Detector
    from semface_core.vision.images import decode_image

    try:
        image = decode_image(photo)
        return len(Detector().detect(image, smallest=max(image.shape) / FACES_ACROSS)) > 1
    except SemFaceError:
        return True


def _suffix(data: bytes) -> str:
    """Originals are stored with no name, and should open with a double click."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    try:
        return f".{Image.open(io.BytesIO(data)).format}".lower().replace(".mpo", ".jpeg")
    except (OSError, Image.DecompressionBombError):
        return ""


def _signatures(person: SubjectPerson) -> Iterator[dict[str, Any]]:
    for snapshot in Snapshot.objects.filter(run__gallery=person.row.gallery_id).order_by("pk"):
        part = snapshots.read_arrays(str(snapshot.file.name))
        for row in np.flatnonzero(np.isin(part["subject_ids"], list(person.names))):
            for method in Method.values:
                values = zip(KEYS, part[f"{method}.mean"][row], part[f"{method}.sd"][row], strict=True)
                ratings = {
                    key: {"rating": float(mean), "sd": float(sd) if np.isfinite(sd) else None}
                    for key, mean, sd in values
                    if np.isfinite(mean)
                }
                look = {"look": part[name][row].tolist()} if (name := f"{method}.look") in part else {}
                if ratings:
                    yield (
                        {"snapshot": snapshot.pk, "at": snapshot.created_at, "method": method}
                        | ratings
                        | look
                    )
