"""Keeping a batch from enrolling again someone who is erased while it runs."""

from collections.abc import Iterable

from records.gallery.models import Gallery, Subject
from semface_core.errors import RefusedInputError


class Roll:
    """Who, of a batch's people, has had a record since it began. Erasure leaves no name to check against."""

    def __init__(self, gallery: Gallery, keys: Iterable[str]) -> None:
        self._gallery, self._keys = gallery, set(keys)
        self._ids: dict[str, int] = {}
        self._last_id = 0
        self._catch_up()

    def _catch_up(self) -> None:
        newer = self._gallery.subjects.filter(pk__gt=self._last_id).order_by("pk")
        for pk, key in newer.values_list("pk", "name").iterator(5000):
            self._last_id = pk
            if key in self._keys:
                self._ids[key] = pk

    def add(self, key: str, subject: Subject) -> None:
        """Call it for each subject that the batch creates."""
        self._ids[key] = subject.pk

    def require_not_erased(self, key: str) -> None:
        """Call it in the transaction that would create the subject."""
        self._catch_up()
        if key in self._ids and not Subject.objects.filter(pk=self._ids[key]).exists():
            raise RefusedInputError("This person was erased while the batch ran, and is not enrolled again.")
