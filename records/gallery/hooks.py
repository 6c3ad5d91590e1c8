"""What a gallery needs from the apps that know of searches, cases and erasure."""

from collections.abc import Collection
from dataclasses import dataclass

from foundation.hooks import Hook
from foundation.jobs.registry import Progress
from records.accounts.models import User
from records.gallery.models import Gallery, Subject


@dataclass(frozen=True)
class Past:
    """What has been done with a subject's face, under any of their names."""

    was_shown_to_a_witness: bool
    was_ranked: bool
    was_ranked_in_a_case: bool


@Hook
def past_of(subject: Subject) -> Past:
    raise NotImplementedError


@Hook
def kept_for_cases(gallery: Gallery) -> set[int]:
    """The ids of those who would be restricted, not erased, because a case relies on them."""
    raise NotImplementedError


@Hook
def erase_unlisted(
    gallery: Gallery, subject_ids: Collection[int], by: User | None, progress: Progress
) -> int | None:
    """Erase those whom a sync removes, outside any transaction. Returns the number of the one receipt."""
    raise NotImplementedError


@Hook
def keep_listed(gallery: Gallery, subject_ids: Collection[int]) -> None:
    """These are back in the manifest, so they no longer wait for erasure by an earlier sync."""
    raise NotImplementedError


@Hook
def reason_to_keep(gallery: Gallery) -> str:
    """Why the gallery cannot be deleted, or nothing."""
    raise NotImplementedError


@Hook
def erase_gallery(gallery: Gallery, by: User | None, progress: Progress) -> int | None:
    """Erase everyone in it and delete it, outside any transaction. Returns the receipt's number."""
    raise NotImplementedError
