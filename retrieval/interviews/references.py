"""The reference faces that an interview may draw on, with their published ratings."""

from collections.abc import Iterable

from records.gallery.models import Gallery
from records.gallery.references import reference_faces
from retrieval.searches.probes import Statement
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN

MOST_REFERENCES = 500
"""More would make no question better, and each one slower to choose."""


class References:
    def __init__(self, gallery: Gallery) -> None:
        ranker = Ranker.current(gallery)
        self.noise, self.population = ranker.noise, ranker.population
        # In order of name, as an index has them: in order of id, the database would read the whole gallery.
        ids = list(reference_faces(gallery).order_by("name").values_list("pk", flat=True)[:MOST_REFERENCES])
        self.subject_ids = [pk for pk, rated in zip(ids, ranker.ratings.contains(ids), strict=True) if rated]
        self.signatures = ranker.ratings.of(self.subject_ids)

    def triples(self, statements: Iterable[Statement]) -> list[tuple[int, int, int]]:
        """As the core takes answers: column, row and sign. Those about other faces are left out."""
        rows = {pk: row for row, pk in enumerate(self.subject_ids)}
        return [(COLUMN[key], rows[subject], sign) for key, subject, sign in statements if subject in rows]
