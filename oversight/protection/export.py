"""A copy of everything held on a person, for an access request. It is built on demand and never stored."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any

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
from oversight.protection.people import Person, SubjectPerson
from records.accounts import audit
from records.accounts.models import AuditEvent, User
from records.gallery.models import Gallery, Upload
from semface_core.attributes import KEYS

SECRETS = {"crowd.Worker.key", "interviews.Interview.link_digest", "interviews.Interview.device_slot"}
GALLERY_FIELDS = ("id", "name", "purpose", "source", "legal_basis", "expires_on")


def export_response(person: Person, *, by: User) -> FileResponse:
    """A zip of `data.json` and the files that it names."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        records = {name_of(rows): list(_records(rows, archive)) for rows in person.held()}
        data = {
            "kind": person.kind,
            "name": str(person),
            "exported_at": timezone.now(),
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


def _records(rows: Rows, archive: zipfile.ZipFile) -> Iterator[dict[str, Any]]:
    fields = [field for field in rows.model._meta.concrete_fields if str(field) not in SECRETS]
    for row in rows.order_by("pk").values("pk", *(field.attname for field in fields)).iterator():
        stem = f"files/{rows.model._meta.model_name}-{row.pop('pk')}"
        for field in fields:
            value = row[field.attname]
            if isinstance(field, models.BinaryField) and value is not None:
                row[field.attname] = f"{stem}-{field.name}.bin"
                archive.writestr(row[field.attname], bytes(value))
            # A waiting zip holds other people's photos too.
            elif isinstance(field, models.FileField) and value and rows.model is not Upload:
                with default_storage.open(value) as stored:
                    row[field.attname] = f"{stem}-{field.name}{_suffix(stored)}"
                    stored.seek(0)
                    archive.writestr(row[field.attname], stored.read())
        yield row


def _suffix(stored: IO[bytes]) -> str:
    """Originals are stored with no name, and should open with a double click."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    try:
        return f".{Image.open(stored).format}".lower().replace(".mpo", ".jpeg")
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
                if ratings:
                    yield {"snapshot": snapshot.pk, "at": snapshot.created_at, "method": method, **ratings}
