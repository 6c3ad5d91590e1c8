"""A transcript's logs as one account in words, for the interview's page and for disclosure."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from foundation.ui.wording import WORDING
from retrieval.interviews import replies
from retrieval.interviews.models import Answer

Entry = dict[str, Any]


@dataclass(frozen=True)
class Event:
    at: datetime
    subject: str
    faces: str
    words: str
    is_answer: bool = False
    note: str = ""
    """How the answer stands to an earlier one on the same question."""


def course(transcript: dict[str, Any]) -> list[Event]:
    """Faces shown and answers given, in order of time."""
    events = [
        Event(_time(each), _name(each), str(each["face"]), _("Face shown")) for each in transcript["showings"]
    ]
    for screen in transcript["screens"]:
        name = replies.name_of(replies.PICKS_ON[screen["number"]])
        events.append(Event(_time(screen), name, ", ".join(map(str, screen["faces"])), _("Faces shown")))
    answered: set[tuple[str, int | None]] = set()
    for entry in (*transcript["replies"], *transcript["answers"]):
        name, face = _name(entry), entry.get("face")
        is_repeat = (name, face) in answered and (face is not None or "question" in entry)
        answered.add((name, face))
        events.append(
            Event(_time(entry), name, str(face or ""), _words(entry), True, _note(entry, is_repeat))
        )
    return sorted(events, key=lambda event: event.at)


def faces_shown(transcript: dict[str, Any]) -> set[int]:
    compared = {showing["face"] for showing in transcript["showings"]}
    return compared.union(*(screen["faces"] for screen in transcript["screens"]))


def _time(entry: Entry) -> datetime:
    return datetime.fromisoformat(entry["at"])


def _name(entry: Entry) -> str:
    return (
        replies.name_of(entry["question"]) if "question" in entry else str(WORDING[entry["attribute"]].name)
    )


def _words(entry: Entry) -> str:
    """As on the button that the witness pressed."""
    if "question" in entry:
        return replies.in_words(entry["question"], entry["value"])
    if entry["value"] in (Answer.Value.LESS, Answer.Value.MORE):
        return str(getattr(WORDING[entry["attribute"]], entry["value"]))
    return str(Answer.Value(entry["value"]).label)


def _note(entry: Entry, is_repeat: bool) -> str:
    if entry["is_late"]:
        return _("Not used: held up on another device")
    if entry["is_correction"]:
        return _("Correction")
    return _("Confirmed") if is_repeat else ""
