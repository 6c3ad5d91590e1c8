"""From a person's pictures to the template that is looked up."""

from collections.abc import Sequence

import numpy as np

from semface_core.saan import cues
from semface_core.saan.aggregator import aggregator_for
from semface_core.types import Floats, Image
from semface_core.video.analysis import Person
from semface_core.video.conditions import Conditions
from semface_core.video.matching import Template
from semface_core.video.people import best_frames
from semface_core.video.sightings import Sighting
from semface_core.vision.embedder import BATCH, dlib_network, embedder_for
from semface_core.vision.geometry import Mesh
from semface_core.vision.images import decode_image
from semface_core.vision.packs import unit

SIGNATURE_FRAMES = 3
_MOST_MIRRORED = 3
"""The mirror image is a second look at a face. More frames than this are enough looks already."""


def template_of(pictures: Sequence[tuple[Image, Mesh]], pack: str) -> tuple[Template, Floats]:
    """With each picture's weight. They are in order of time."""
    template, weights = pool_crops(np.array([embedder_for(pack).align(*each) for each in pictures]), pack)
    image, mesh = pictures[int(weights.argmax())]
    return Template(template.vector, template.structure, Conditions.of(image, mesh.pupil_distance)), weights


def pictures_of(person: Person, frames: Sequence[Sighting]) -> list[tuple[Image, Mesh]]:
    pictures = (person.pictures[frame.time] for frame in frames)
    return [(decode_image(each.jpeg), Mesh(np.asarray(each.mesh), 1.0)) for each in pictures]


def template_of_person(person: Person, pack: str) -> Template:
    return template_of(pictures_of(person, best_frames(person.frames)), pack)[0]


def pool_crops(crops: Image, pack: str) -> tuple[Template, Floats]:
    views = [crops, crops[:, :, ::-1]] if len(crops) <= _MOST_MIRRORED else [crops]
    embeddings, structures = (
        each.reshape(len(views), len(crops), -1).mean(axis=0)
        for each in describe(np.concatenate(views), pack)
    )
    vector, weights = aggregator_for(pack).pool(embeddings, np.array(list(map(cues.measure, crops))))
    return Template(unit(vector), unit(weights @ structures) if structures.size else None), weights


def describe(crops: Image, pack: str) -> tuple[Floats, Floats]:
    """Each crop's embedding and structure. Only the base pack's network has the second."""
    if pack != "base":
        return embedder_for(pack).embed(crops), np.zeros((len(crops), 0))
    batches = (np.ascontiguousarray(crops[start : start + BATCH]) for start in range(0, len(crops), BATCH))
    embeddings, structures = zip(*map(dlib_network().describe, batches), strict=True)
    return np.concatenate(embeddings), np.concatenate(structures)
