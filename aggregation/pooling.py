"""From a person's stored frames to their weights or to attribute features. Only workers import this."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from aggregation.models import Face, Person, Video
from aggregation.people import pooled_faces
from foundation.files import read_stored
from semface_core import arrays
from semface_core.saan.aggregator import aggregator_for
from semface_core.types import Arrays, Floats, Image
from semface_core.video.templates import SIGNATURE_FRAMES, template_of
from semface_core.vision.analysis import analyse_faces
from semface_core.vision.embedder import embedder_for
from semface_core.vision.geometry import Mesh
from semface_core.vision.images import decode_image


def located(face: Face) -> tuple[Image, Mesh]:
    return decode_image(read_stored(face.picture)), Mesh(arrays.load(face.measured)["mesh"], 1.0)


def _weights(video: Video, faces: Sequence[Face]) -> Floats:
    if embedder_for(video.pack).model_id != video.model:
        return template_of(list(map(located, faces)), video.pack)[1]
    measured = [arrays.load(face.measured) for face in faces]
    embeddings, cues = (np.array([each[name] for each in measured]) for name in ("embedding", "cues"))
    return aggregator_for(video.pack).pool(embeddings, cues)[1]


def weigh(person: Person) -> None:
    faces = pooled_faces(person)
    weights = _weights(person.video, faces) if faces else np.zeros(0)
    for face, weight in zip(faces, weights, strict=True):
        face.weight = float(weight)
    with transaction.atomic():
        person.faces.exclude(weight=None).update(weight=None)
        person.faces.bulk_update(faces, ["weight"])


def attribute_features(video: Video, faces: Sequence[Face]) -> list[Arrays]:
    """Of the frames that weigh most, which leaves out a stray frame of someone else."""
    weights = _weights(video, faces)
    order = np.lexsort(-np.array([[face.quality for face in faces], weights]))[:SIGNATURE_FRAMES]
    return [each.features for each in analyse_faces(located(faces[row]) for row in order)]
