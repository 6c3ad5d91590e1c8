"""From a person's stored frames to a template or to attribute features. Only workers import this."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from aggregation.models import Face, Person, Video
from aggregation.people import pooled_faces
from foundation.files import read_stored
from semface_core import arrays
from semface_core.saan.aggregator import aggregator_for
from semface_core.saan.cues import measure
from semface_core.types import Arrays, Floats, Image
from semface_core.vision.analysis import analyse_faces
from semface_core.vision.embedder import embedder_for
from semface_core.vision.geometry import Mesh
from semface_core.vision.images import decode_image

SIGNATURE_FRAMES = 6


def _located(face: Face) -> tuple[Image, Mesh]:
    return decode_image(read_stored(face.picture)), Mesh(arrays.load(face.measured)["mesh"], 1.0)


def pool(video: Video, faces: Sequence[Face], pack: str) -> tuple[Floats, Floats]:
    """The template and each face's weight. Under another model than the video's, they are embedded afresh."""
    measured = [arrays.load(face.measured) for face in faces]
    embedder = embedder_for(pack)
    if embedder.model_id == video.model:
        embeddings, cues = (np.array([each[name] for each in measured]) for name in ("embedding", "cues"))
    else:
        crops = [embedder.align(*_located(face)) for face in faces]
        embeddings, cues = embedder.embed(crops), np.array([measure(crop) for crop in crops])
    return aggregator_for(pack).pool(embeddings, cues)


def weigh(person: Person) -> None:
    faces = pooled_faces(person)
    weights = pool(person.video, faces, person.video.pack)[1] if faces else np.zeros(0)
    for face, weight in zip(faces, weights, strict=True):
        face.weight = float(weight)
    with transaction.atomic():
        person.faces.exclude(weight=None).update(weight=None)
        person.faces.bulk_update(faces, ["weight"])


def attribute_features(video: Video, faces: Sequence[Face]) -> list[Arrays]:
    """Of the frames that weigh most, which leaves out a stray frame of someone else."""
    weights = pool(video, faces, video.pack)[1]
    order = np.lexsort(-np.array([[face.quality for face in faces], weights]))[:SIGNATURE_FRAMES]
    return [each.features for each in analyse_faces(_located(faces[row]) for row in order)]
