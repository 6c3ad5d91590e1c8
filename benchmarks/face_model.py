"""Does the face model give back a sitter, and are its samples distinct people?

python -m benchmarks.face_model [--faces 300]
"""

import argparse
import csv
import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from semface_core import arrays, synthetic
from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from semface_core.synthetic import fit, landmarks, model, paint, stock
from semface_core.types import Floats, Image
from semface_core.vision import packs
from semface_core.vision.analysis import embed_photos
from semface_core.vision.images import decode_image
from tests.needs import DATA


def identities(images: Iterable[Image]) -> Floats:
    """As enrolment finds them. NaN for a picture that it refuses."""
    found = embed_photos((cv2.imencode(".png", image[..., ::-1])[1].tobytes() for image in images), "base")
    return np.array([np.full(128, np.nan) if isinstance(each, RefusedInputError) else each for each in found])


def closest_fits(subjects: list[str]) -> list[Image]:
    """The nearest that the model comes to each person for someone who holds their photo and landmarks."""
    fitted = model.load()
    mean = fitted["shape_mean"]
    shape_basis = np.vstack([fitted["shape_slopes"], fitted["shape_detail"]]).reshape(-1, mean.size)
    box = fitted["texture_mean"][model.DETAIL_BOX].astype(np.float32)
    tints = np.broadcast_to(np.eye(3, dtype=np.float32)[:, None, None], (3, *box.shape))
    basis = np.vstack([tints, fitted["texture"] / np.float32(127)]).reshape(-1, box.size)
    inverse = np.linalg.pinv(basis @ basis.T)
    shapes, textures = fit.read_faces(DATA / "london", subjects)
    pictures = []
    for shape, texture in zip(shapes[:, 0], textures, strict=True):
        points = mean + (np.linalg.lstsq(shape_basis.T, (shape - mean).ravel())[0] @ shape_basis).reshape(
            -1, 2
        )
        weights = inverse @ (basis @ (texture[model.DETAIL_BOX] - box).ravel())
        half = fitted["texture_mean"] + weights[:3]
        half[model.DETAIL_BOX] += (weights[3:] @ basis[3:]).reshape(box.shape)
        skin = np.exp(np.hstack([half, half[:, ::-1]])) - model.BLACK_LEVEL
        skin = paint.warp(skin, *paint.thin_plate_map(points[landmarks.ANCHORS], mean[landmarks.ANCHORS]))
        pictures.append(skin.clip(0, 255).astype(np.uint8))
    return pictures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=300)
    count = parser.parse_args().faces
    limits = packs.thresholds("base")
    print(f"Thresholds: same person {limits.same_person}, duplicate {limits.duplicate}")

    def report(name: str, values: Floats) -> None:
        values = values[np.isfinite(values)]
        print(
            f"{name}: median {np.median(values):.3f}, highest {values.max():.3f}; of {values.size}, "
            f"{(values >= limits.same_person).sum()} reach same person "
            f"and {(values >= limits.duplicate).sum()} duplicate"
        )

    with Path(fit.__file__).with_name("sitters.csv").open() as file:
        names = [row["subject"] for row in csv.DictReader(file)]
    photos = sorted((DATA / "london/neutral_front").glob("*.jpg"))
    is_sitter = np.array([photo.stem in names for photo in photos])
    real = identities(decode_image(photo.read_bytes()) for photo in photos)
    smiling = identities(decode_image((DATA / f"london/smiling_front/{n}.jpg").read_bytes()) for n in names)

    rng = np.random.default_rng(0)
    faces = synthetic.sample_faces(count, rng)
    synthetic.render(np.zeros(len(KEYS)))
    start = time.process_time()
    images = [face.photo for face in faces]
    print(f"Drawing: {(time.process_time() - start) / count * 1000:.0f} ms a face")
    made = identities(images)
    print(f"Refused by enrolment: {np.isnan(made[:, 0]).sum()} of {count}")
    again = identities(synthetic.another_photo(face, rng) for face in faces[:50])

    report("A sitter and their own smiling photo", packs.similarity(real[is_sitter], smiling).diagonal())
    report("Two real people", packs.similarity(real, real)[np.triu_indices(len(real), 1)])
    report("A sample and a sitter", packs.similarity(made, real[is_sitter]))
    report("A sample and a person the model never saw", packs.similarity(made, real[~is_sitter]))
    for name, group in (("A sitter", is_sitter), ("A person the model never saw", ~is_sitter)):
        fits = identities(closest_fits([photos[row].stem for row in np.flatnonzero(group)]))
        report(f"{name} and the closest fit to their photo", packs.similarity(real[group], fits).diagonal())
    shipped = arrays.load(stock.MEASUREMENTS.read_bytes())["identity"]
    report("A shipped face and a sitter", packs.similarity(shipped, real[is_sitter]))
    report("A shipped face and a person the model never saw", packs.similarity(shipped, real[~is_sitter]))
    report("Two shipped faces", packs.similarity(shipped, shipped)[np.triu_indices(len(shipped), 1)])
    report("Two samples", packs.similarity(made, made)[np.triu_indices(count, 1)])
    report("A sample and another photo of it", packs.similarity(made[:50], again).diagonal())


if __name__ == "__main__":
    main()
