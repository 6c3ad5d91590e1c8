"""What a training run needs to know of a gallery's labels. The crowd app answers."""

from foundation.hooks import Hook
from records.gallery.models import Gallery
from semface_core.types import Comparisons, Ints


@Hook
def training_labels(gallery: Gallery) -> tuple[Ints, dict[str, Comparisons]]:
    """The labelled subjects' ids, ascending, and per attribute the labels that count, in order of arrival."""
    raise NotImplementedError


@Hook
def labels_fingerprint(gallery: Gallery) -> str:
    """Changes whenever `training_labels` would."""
    raise NotImplementedError
