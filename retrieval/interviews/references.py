"""The reference faces that an interview may draw on, with their published ratings."""

from records.gallery.models import Gallery
from records.gallery.references import reference_faces
from retrieval.searches.ranker import Ranker

MOST_REFERENCES = 500
"""More would make no question better, and each one slower to choose."""


class References:
    def __init__(self, gallery: Gallery) -> None:
        ranker = Ranker.current(gallery)
        self.noise = ranker.weigher.noise
        # In order of name, as an index has them: in order of id, the database would read the whole gallery.
        ids = list(reference_faces(gallery).order_by("name").values_list("pk", flat=True)[:MOST_REFERENCES])
        self.subject_ids = [pk for pk, rated in zip(ids, ranker.ratings.contains(ids), strict=True) if rated]
        self.signatures = ranker.ratings.of(self.subject_ids)
        self.interviewer = ranker.interviewer(self.subject_ids)
