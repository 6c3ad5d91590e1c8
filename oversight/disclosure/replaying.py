"""Checking a bundle against its checksums and this installation, and computing its rankings again."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.utils.translation import gettext as _

from aggregation import placings
from aggregation.models import Lookup
from foundation.archives import open_zip
from oversight.disclosure.bundles import CHECKSUMS, RECORD
from oversight.disclosure.models import Bundle
from records.accounts import audit
from records.accounts.models import AuditEvent, User
from records.cases.models import Case
from retrieval.searches.models import Search
from retrieval.searches.replay import Replay, record_of, replay_record
from semface_core.errors import RefusedInputError

FILE_MANAGERS_OWN = {".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"}
MAX_FILES = 100_000
MAX_CHECKSUMS_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 5_000_000_000


@dataclass(frozen=True)
class Finding:
    search: int | None
    result: str
    """`same`, `same_but_for_gaps`, `not_confirmed` where a gap is why, or `different`."""
    gaps: list[str]
    lookup: int | None = None
    """In place of `search`, for a ranking of a video's people."""

    @property
    def is_confirmed(self) -> bool:
        return self.result.startswith("same")


def replay_bundle(
    source: Path | IO[bytes], *, case: Case | None = None, by: User | None = None
) -> tuple[Bundle, list[Finding]]:
    """From a zip, or the folder that it unpacks to. The findings name nobody."""
    bundle, record = _read(source, case)
    events = AuditEvent.objects.filter(case_id=bundle.case_id)
    logged = {event.sequence: event for event in events}
    for quoted in record["audit"]:
        event = logged.get(quoted["sequence"])
        if event is None or audit.digest_of(event, previous=quoted["previous"] or "") != quoted["digest"]:
            raise RefusedInputError(_("Audit event %(sequence)s has changed since the bundle.") % quoted)
    findings = [_replay(search) for search in record["searches"]]
    findings += _replay_placings([lookup for video in record["videos"] for lookup in video["lookups"]])
    confirmed = sum(finding.is_confirmed for finding in findings)
    audit.record(
        by, "bundle.replayed", bundle, case_id=bundle.case_id, searches=len(findings), same=confirmed
    )
    return bundle, findings


def _read(source: Path | IO[bytes], case: Case | None) -> tuple[Bundle, dict[str, Any]]:
    try:
        if isinstance(source, Path) and source.is_dir():
            return _verified(source, case)
        with (
            source.open("rb") if isinstance(source, Path) else nullcontext(source) as file,
            open_zip(file, _("The bundle"), max_files=MAX_FILES, max_bytes=MAX_UNPACKED_BYTES) as archive,
        ):
            return _verified(zipfile.Path(archive), case)
    except OSError as error:
        raise RefusedInputError(_("The bundle cannot be read: %s.") % (error.strerror or error)) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise RefusedInputError(_("The zip is damaged, or has a password.")) from error


def _verified(root: Any, case: Case | None) -> tuple[Bundle, dict[str, Any]]:
    """Nothing is parsed until the list of checksums is known to be one that this installation wrote."""
    # Unpacking a bundle and zipping it again puts it in a folder.
    folder = next((each for each in (root, *root.iterdir()) if (each / CHECKSUMS).exists()), None)
    if folder is None:
        raise RefusedInputError(_("This is not a disclosure bundle: it has no SHA256SUMS."))
    with (folder / CHECKSUMS).open("rb") as file:
        sums = file.read(MAX_CHECKSUMS_BYTES)
    bundles = case.bundles if case else Bundle.objects
    bundle = bundles.filter(checksum=hashlib.sha256(sums).hexdigest()).first()
    if bundle is None:
        raise RefusedInputError(
            _("No such bundle was made here. It is another case's or system's, or SHA256SUMS was changed.")
        )
    digests = {name: digest for digest, name in (line.split("  ") for line in sums.decode().splitlines())}
    # Whatever lies beside the folder in a zip would pass for part of the bundle too.
    top = folder if isinstance(root, Path) else root
    inside = "" if folder is top else f"{folder.name}/"
    expected = {inside + name for name in (*digests, CHECKSUMS)}
    if added := next((name for name in _files_under(top) if name not in expected), None):
        raise RefusedInputError(_("%s has been added since the bundle was made.") % added)
    for name, digest in digests.items():
        if not (folder / name).is_file():
            raise RefusedInputError(_("%s is missing from the bundle.") % name)
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                raise RefusedInputError(_("%s has been changed since the bundle was made.") % name)
    return bundle, json.loads((folder / RECORD).read_bytes())


def _files_under(folder: Any, prefix: str = "") -> Iterator[str]:
    for each in folder.iterdir():
        if each.name in FILE_MANAGERS_OWN:
            continue
        if each.is_dir():
            yield from _files_under(each, f"{prefix}{each.name}/")
        else:
            yield prefix + each.name


def _replay(disclosed: dict[str, Any]) -> Finding:
    """The inputs and scores are the bundle's. The database gives who stood where, and a withheld probe."""
    search = Search.objects.filter(pk=disclosed["id"]).first()
    if search is None:
        return Finding(disclosed["id"], "not_confirmed", [_("The search was erased with its witness.")])
    stored = record_of(search)
    subjects = {rank: subject for rank, subject, _score in stored["candidates"]}
    places = [place for place in disclosed["candidates"] if place["rank"] in subjects]
    inputs = ("kind", "method", "snapshot", "outcome", "candidate_count")
    record = stored | {
        **{key: disclosed[key] for key in inputs},
        "probe": disclosed["probe"] or stored["probe"],
        "parameters": search.parameters | disclosed["parameters"],
        "candidates": [
            (place["rank"], place.get("subject") or subjects[place["rank"]], place["score"])
            for place in places
        ],
    }
    replay = replay_record(record)
    return Finding(search.pk, _result(replay), replay.gaps)


def _replay_placings(disclosed: list[dict[str, Any]]) -> list[Finding]:
    scores = {
        each["id"]: {place["rank"]: place["score"] for place in each["standings"]} for each in disclosed
    }
    lookups = filter(placings.can_be_replayed, Lookup.objects.filter(pk__in=scores).order_by("pk"))
    replays = ((each.pk, placings.replay(each, scores[each.pk])) for each in lookups if scores[each.pk])
    return [Finding(None, _result(replay), replay.gaps, lookup) for lookup, replay in replays]


def _result(replay: Replay) -> str:
    if replay.same:
        return "same_but_for_gaps" if replay.gaps else "same"
    return "not_confirmed" if replay.gaps else "different"
