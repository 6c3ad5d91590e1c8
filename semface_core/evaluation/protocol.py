"""The settings and terms of an evaluation. Light enough for a page to import."""

from dataclasses import dataclass

from semface_core.errors import RefusedInputError
from semface_core.search.probe import FEWEST_ATTRIBUTES

COUNTERPARTS, CANDIDATES = 10, 30
FEWEST_FACES = 2 * COUNTERPARTS
"""With two folds, the half that is trained on must still hold ten counterparts."""
MAX_PROBES = 500
FOLD_RANGE, TRIAL_RANGE = (2, 10), (1, 30)
SMALLEST_GROUP = 5
"""A smaller group gets a count but no figures, which would be about single people."""

# Scenarios
AUTOMATIC_GALLERY = "human_probe_automatic_gallery"
HUMAN = "human_probe_human_gallery"
AUTOMATIC_PROBE = "automatic_probe_human_gallery"

# What the automatic side is given
SEEN = "training_photo"
OTHER_PHOTO = "another_photo"
UNSEEN = "unseen_person"


@dataclass(frozen=True)
class Protocol:
    method: str = "bayes"
    folds: int = 5
    trials: int = 10

    def __post_init__(self) -> None:
        for name, value, (low, high) in (
            ("folds", self.folds, FOLD_RANGE),
            ("trials", self.trials, TRIAL_RANGE),
        ):
            if not low <= value <= high:
                raise RefusedInputError(f"The number of {name} must be from {low} to {high}, not {value}.")


def require_labels(labelled: int, attributes: int) -> None:
    if labelled < FEWEST_FACES:
        raise RefusedInputError(
            f"An evaluation needs crowd labels on at least {FEWEST_FACES} faces, and this gallery has them "
            f"on {labelled}. Run a study or import comparisons first."
        )
    if attributes < FEWEST_ATTRIBUTES:
        raise RefusedInputError(
            f"An evaluation searches for each face, which takes labels on at least {FEWEST_ATTRIBUTES} "
            f"attributes. This gallery has them on {attributes}."
        )
