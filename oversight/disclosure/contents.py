"""A case's whole record as plain data, with the pictures that it names."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import F, OuterRef, Subquery

from aggregation.models import Lookup, Video
from labelling.training.models import Snapshot
from oversight.disclosure import error_rates
from oversight.disclosure.summary import summarise
from oversight.disclosure.withholding import frames_withheld
from oversight.protection.gaps import Gap, gaps_in
from records.accounts.models import AuditEvent, User
from records.cases.api import AuthorisationSerializer, CaseAssignmentSerializer, CaseSerializer
from records.cases.models import Case
from records.gallery.history import first_photos
from records.gallery.models import Gallery, Photo
from retrieval.interviews.course import faces_shown
from retrieval.interviews.models import Interview
from retrieval.interviews.transcript import transcript
from retrieval.reviews.reviews import Seen, with_reviews
from retrieval.reviews.serializers import ReviewedCandidateSerializer
from retrieval.searches.models import Candidate, Search
from semface_core import VERSION
from semface_core.vision import manifest

FORMAT = 1
SEARCH_FIELDS = (
    *("id", "gallery_id", "authorisation_id", "created_at", "reason", "kind", "source_label", "method"),
    *("snapshot_id", "outcome", "refusal", "gallery_size", "candidate_count", "chance"),
    *("no_useful_lead", "list_length"),
)
RUN_FIELDS = ("id", "created_at", "features_version", "estimator_version", "label_count", "is_retired")
VIDEO_FIELDS = (
    *("stills", "files", "shows_one_person", "shape", "deinterlace", "started_at", "breaks"),
    "id",
    "name",
    "sha256",
    "uploaded_at",
    "duration",
    "damage",
    "model",
    "aggregator",
    "purged_at",
)
LOOKUP_FIELDS = (
    *("id", "kind", "created_at", "finished_at", "reason", "method", "model", "aggregator", "parameters"),
    *("search_id", "interview_id", "snapshot_id"),
)

Data = dict[str, Any]


def _fields(row: Any, names: Collection[str]) -> Data:
    return {name.removesuffix("_id"): getattr(row, name) for name in names}


@dataclass
class Contents:
    case: Case
    user: User
    kept: Collection[int] | None
    """For a redacted copy, the subjects who are not redacted."""
    pictures: dict[str, str] = field(default_factory=dict)
    """Path in the bundle, and name in the storage."""

    @cached_property
    def _gaps(self) -> dict[tuple[int, int | None], Gap]:
        return {(gap.search, gap.rank): gap for gap in gaps_in(self.case)}

    @cached_property
    def _withheld(self) -> dict[int, str]:
        return frames_withheld(self.case, self.kept)

    def gather(self) -> Data:
        case = self.case
        searches = list(case.searches.select_related("created_by").order_by("pk"))
        interviews = case.interviews.select_related("witness", "interviewer", "description", "confidence")
        authorisations = case.authorisations.select_related("recorded_by", "withdrawal")
        galleries = Gallery.objects.filter(pk__in=authorisations.values("gallery"))
        lookups = Lookup.objects.filter(video__case=case)
        pinned = {*lookups.values_list("snapshot", flat=True), *(search.snapshot_id for search in searches)}
        disclosed = [self._search(search) for search in searches]
        places = {(search["id"], each["rank"]): each for search in disclosed for each in search["candidates"]}
        return {
            "format": FORMAT,
            "is_redacted": self.kept is not None,
            "summary": summarise(
                case, self.user, lambda seen: places[seen.search_id, seen.rank], for_disclosure=True
            ),
            "case": CaseSerializer(case).data,
            "people": CaseAssignmentSerializer(case.assignments.select_related("user"), many=True).data,
            "first_saw_a_ranking": list(case.exposures.values("at", username=F("user__username"))),
            "authorisations": AuthorisationSerializer(authorisations, many=True).data,
            "galleries": list(galleries.values("id", "name", "source", "legal_basis", "expires_on")),
            "interviews": [self._interview(interview) for interview in interviews.order_by("pk")],
            "videos": [self._video(video) for video in case.videos.select_related("uploaded_by").reverse()],
            "searches": disclosed,
            "erased_searches": [vars(gap) for gap in self._gaps.values() if gap.rank is None],
            "versions": _versions(pinned - {None}),
            "error_rates": error_rates.in_full(searches, has_witnesses=bool(interviews)),
            "audit": _audit_extract(case),
        }

    def _interview(self, interview: Interview) -> Data:
        data = transcript(interview)
        portraits = _portraits(
            [face["subject"] for face in data["faces"] if face["subject"]], interview.created_at
        )
        shown = faces_shown(data)
        for face in data["faces"]:
            path = f"pictures/interview-{interview.pk}-face-{face['number']}.jpg"
            stored = portraits.get(face["subject"]) if face["number"] in shown else None
            face |= {"was_shown": face["number"] in shown, "picture": self._picture(path, stored)}
        return data

    def _search(self, search: Search) -> Data:
        candidates = list(with_reviews(search.candidates.all()))
        portraits = _portraits([candidate.subject_id for candidate in candidates], search.created_at)
        present = {each.rank: self._candidate(each, portraits.get(each.subject_id)) for each in candidates}
        # These ids are of people who would have been candidates, had they not just been restricted.
        parameters = {key: value for key, value in search.parameters.items() if key != "left_out"}
        lookup = Lookup.objects.filter(search=search).first()
        return _fields(search, SEARCH_FIELDS) | {
            "created_by": search.created_by and search.created_by.username,
            "interviews": list(search.interviews.order_by("pk").values_list("pk", flat=True)),
            "parameters": parameters,
            "filters": search.filters,
            "probe": None if lookup and lookup.pk in self._withheld else search.probe,
            "candidates": [
                present.get(rank) or self._erased(search, rank)
                for rank in range(1, search.candidate_count + 1)
            ],
        }

    def _erased(self, search: Search, rank: int) -> Data:
        gap = self._gaps.get((search.pk, rank), Gap(search.pk, rank))
        return {"rank": rank, "is_erased": True, "erasure": vars(gap)}

    def _candidate(self, candidate: Candidate, portrait: str | None) -> Data:
        data: Data = {
            **ReviewedCandidateSerializer(Seen(candidate, self.user, for_disclosure=True)).data,
            "score": candidate.score,
        }
        if self.kept is None or (candidate.subject.merged_into_id or candidate.subject_id) in self.kept:
            path = f"pictures/search-{candidate.search_id}-rank-{candidate.rank}.jpg"
            return data | {"picture": self._picture(path, portrait)}
        # That others were considered, and with what result, can help the defence. Who they are cannot.
        return {key: data[key] for key in ("rank", "score", "reviewers", "outcome")} | {
            "is_redacted": True,
            "reviews": [{**review, "reasons": None} for review in data["reviews"]],
            "leads": [{**lead, "evidence": None} for lead in data["leads"]],
        }

    def _video(self, video: Video) -> Data:
        lookups = video.lookups.select_related("person", "created_by", "job").order_by("pk")
        return _fields(video, VIDEO_FIELDS) | {
            "uploaded_by": video.uploaded_by.username,
            "people": list(video.people.exclude(number=None).values("number", "appearances", "flaw")),
            "lookups": [self._lookup(each) for each in lookups.prefetch_related("faces", "placings")],
        }

    def _lookup(self, lookup: Lookup) -> Data:
        return _fields(lookup, LOOKUP_FIELDS) | {
            "created_by": lookup.created_by.username,
            "person": lookup.person and lookup.person.number,
            "error": lookup.job.error if lookup.job else "",
            "frames": [
                {
                    "time": face.time,
                    "picture": self._picture(f"pictures/frame-{face.pk}.jpg", face.picture.name),
                }
                for face in lookup.faces.all()
                if lookup.pk not in self._withheld
            ],
            "frames_withheld": self._withheld.get(lookup.pk, ""),
            "standings": [_fields(each, ("rank", "number", "score")) for each in lookup.placings.all()],
        }

    def _picture(self, path: str, stored: str | None) -> str | None:
        if not stored:
            return None
        self.pictures[path] = stored
        return path


def _portraits(subject_ids: Collection[int], at: datetime) -> dict[int, str]:
    """The stored portrait that pages showed for each subject at that moment."""
    first = first_photos(subject_ids, at)
    stored = dict(Photo.objects.filter(pk__in=first.values()).values_list("pk", "portrait"))
    return {subject: stored[photo] for subject, photo in first.items()}


def _versions(snapshot_ids: Collection[Any]) -> Data:
    return {
        "semface": VERSION,
        "model_files": [_fields(file, ("name", "pack", "sha256", "licence")) for file in manifest.FILES],
        "snapshots": [
            {
                "id": snapshot.pk,
                "created_at": snapshot.created_at,
                "run": _fields(snapshot.run, RUN_FIELDS) | {"held_out_accuracy": snapshot.run.accuracy()},
            }
            for snapshot in Snapshot.objects.filter(pk__in=snapshot_ids).select_related("run").order_by("pk")
        ],
    }


def _audit_extract(case: Case) -> list[Data]:
    """Each event comes with the digest before it, so that its own can be checked without the rest."""
    before = AuditEvent.objects.filter(sequence=OuterRef("sequence") - 1).values("digest")
    events = AuditEvent.objects.filter(case_id=case.pk).annotate(previous=Subquery(before))
    return [{**event, "at": event["at"].isoformat()} for event in events.values()]
