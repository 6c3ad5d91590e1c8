"""Making a disclosure bundle: a zip of a report, the same as JSON, the pictures and their checksums."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Count
from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation.models import Placing
from oversight.disclosure.contents import Contents
from oversight.disclosure.models import Bundle
from records.accounts import audit
from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError
from records.cases.blindness import require_ranking_visible
from records.cases.models import Case
from records.gallery.models import Subject
from retrieval.reviews.models import REVIEWS_NEEDED, Lead, Review

RECORD, REPORT, CHECKSUMS = "case.json", "report.html", "SHA256SUMS"


def has_rankings(case: Case) -> bool:
    return case.searches.exists() or Placing.objects.filter(lookup__video__case=case).exists()


def review_counts(case: Case) -> list[tuple[int, int]]:
    """For each candidate with a review: the subject's id, and how many reviews there are."""
    reviews = Review.objects.filter(candidate__search__case=case).values("candidate")
    return list(reviews.annotate(count=Count("pk")).values_list("candidate__subject", "count").order_by())


def named_subjects(case: Case) -> list[Subject]:
    named = {subject for subject, count in review_counts(case) if count >= REVIEWS_NEEDED}
    return list(Subject.objects.filter(pk__in=named).order_by("name"))


def make_bundle(
    case: Case, file: IO[bytes], *, redacted: bool = False, keep: int | None = None, by: User
) -> Bundle:
    """A redacted copy keeps the subject `keep`, or else everyone for whom there is a lead."""
    with transaction.atomic():
        # Nothing is reviewed or searched while the record is read. The pictures are copied afterwards.
        case = cases.lock(case)
        if not Case.objects.visible_to(by).filter(pk=case.pk).exists():
            raise CaseError(_("You are not assigned to this case."))
        if has_rankings(case):
            require_ranking_visible(case, by)
        contents = Contents(case, by, _kept(case, keep) if redacted or keep is not None else None)
        made_at = timezone.now()
        record = {"made_at": made_at.isoformat(), "made_by": by.username, **contents.gather()}

    sums = ""
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in _files(record, contents.pictures):
            archive.writestr(
                name, data, zipfile.ZIP_STORED if name.endswith(".jpg") else zipfile.ZIP_DEFLATED
            )
            sums += f"{hashlib.sha256(data).hexdigest()}  {name}\n"
        archive.writestr(CHECKSUMS, sums)
    with transaction.atomic():
        checksum = hashlib.sha256(sums.encode()).hexdigest()
        bundle = Bundle.objects.create(
            case=case, is_redacted=contents.kept is not None, checksum=checksum, made_by=by, made_at=made_at
        )
        audit.record(
            by, "bundle.made", bundle, case_id=case.pk, checksum=checksum, redacted=bundle.is_redacted
        )
    return bundle


def bundle_response(case: Case, *, redacted: bool = False, keep: int | None = None, by: User) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    bundle = make_bundle(case, file, redacted=redacted, keep=keep, by=by)
    file.seek(0)
    name = f"case-{case.pk}-bundle-{bundle.pk}{'-redacted' if bundle.is_redacted else ''}.zip"
    return FileResponse(file, as_attachment=True, filename=name)


def _kept(case: Case, keep: int | None) -> set[int]:
    if keep is None:
        with_leads = Lead.objects.filter(candidate__search__case=case).values("candidate__subject")
        kept = list(Subject.objects.filter(pk__in=with_leads))
    else:
        kept = [subject for subject in named_subjects(case) if subject.pk == keep]
        if not kept:
            raise CaseError(_("Only someone whom two reviews have named in this case can be kept."))
    return {subject.merged_into_id or subject.pk for subject in kept}


def _files(record: dict, pictures: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    text = json.dumps(record, cls=DjangoJSONEncoder, indent=1, ensure_ascii=False)
    yield RECORD, text.encode()
    # Rendered from the JSON alone, so the report cannot show what was redacted from it.
    yield REPORT, render_to_string("disclosure/report.html", json.loads(text)).encode()
    for path, stored in pictures.items():
        try:
            with default_storage.open(stored) as picture:
                yield path, picture.read()
        except FileNotFoundError as error:
            raise CaseError(
                _("A picture has gone, perhaps in an erasure. Try again, or tell an administrator.")
            ) from error
