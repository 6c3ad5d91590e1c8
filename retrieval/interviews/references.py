"""The reference faces that an interview may draw on, with their published ratings."""

from collections.abc import Sequence
from itertools import compress

from records.gallery.models import Gallery
from records.gallery.references import reference_faces
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN
from semface_core.search.interview import FEWEST_KINDRED, Interviewer
from semface_core.search.testimony import Testimony

UNCLEAR = 4
"""The rating of masculinity that is neither a man's nor a woman's."""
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
        self._ranker = ranker

    def interviewer(self, given: Testimony) -> Interviewer:
        return self._ranker.interviewer(of_stated_sex(self._ranker, self.subject_ids, given))


def of_stated_sex(ranker: Ranker, subject_ids: Sequence[int], given: Testimony) -> Sequence[int]:
    """So that a man's nose is not judged against a woman's, unless too few references are men."""
    if (stated := given.descriptors.get("masculinity", UNCLEAR)) == UNCLEAR:
        return subject_ids
    scale, column = ranker.weigher.model, COLUMN["masculinity"]
    rated = scale.centre[column] + scale.unit[column] * ranker.ratings.of(subject_ids).mean[:, column]
    alike = list(compress(subject_ids, (rated > UNCLEAR) == (stated > UNCLEAR)))
    return alike if len(alike) >= FEWEST_KINDRED else subject_ids
