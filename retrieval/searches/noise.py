"""The noise levels that a gallery's searches and interviews assume."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from labelling.training import snapshots
from labelling.training.models import Run
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery
from retrieval.searches.models import NoiseSetting
from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from semface_core.search.probe import Noise
from semface_core.types import Floats

LOWEST, HIGHEST = 0.05, 5.0


def adopted(gallery_id: int) -> NoiseSetting | None:
    return NoiseSetting.objects.filter(gallery=gallery_id).order_by("pk").last()


def default_noise(run: Run | None) -> Noise:
    return Noise.of_model(snapshots.model_of(run) if run else None)


def noise_in_force(run: Run) -> Noise:
    """The adopted levels of the run's gallery, and for other attributes those that the run suggests."""
    noise, setting = default_noise(run), adopted(run.gallery_id)
    if setting is None:
        return noise
    return replace(
        noise, answer=_overlaid(noise.answer, setting.answer), memory=_overlaid(noise.memory, setting.memory)
    )


@transaction.atomic
def adopt_noise(
    gallery: Gallery, *, answer: Mapping[str, float], memory: Mapping[str, float], by: User, basis: str = ""
) -> NoiseSetting:
    """For searches from now on. Attributes that are left out return to their defaults."""
    for key, level in (*answer.items(), *memory.items()):
        if key not in KEYS:
            raise RefusedInputError(_('"%(key)s" is not an attribute.') % {"key": key})
        if not LOWEST <= level <= HIGHEST:
            raise RefusedInputError(
                _("The noise of %(key)s must be between %(lowest)s and %(highest)s.")
                % {"key": key, "lowest": LOWEST, "highest": HIGHEST}
            )
    setting = NoiseSetting.objects.create(
        gallery=gallery,
        answer={key: float(level) for key, level in answer.items()},
        memory={key: float(level) for key, level in memory.items()},
        basis=basis,
        adopted_by=by,
    )
    audit.record(by, "noise.adopted", gallery, setting=setting.pk)
    return setting


def _overlaid(defaults: Floats, levels: Mapping[str, float]) -> Floats:
    return np.array([levels.get(key, default) for key, default in zip(KEYS, defaults, strict=True)])
