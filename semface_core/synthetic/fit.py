"""Fit the face model. See docs/models/face-model.md.

Only the sitters in sitters.csv are read. They are the reference faces of the retrieval benchmark, so the
model knows nothing of its targets.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from semface_core.attributes import COLUMN, KEYS
from semface_core.synthetic import landmarks, model, paint
from semface_core.types import Arrays, Floats
from semface_core.vision.geometry import PUPIL_DISTANCE

SHAPE_COMPONENTS = 30
TEXTURE_COMPONENTS = 12
POOL = 3
"""Sitters are blended in groups of this size before individual texture is modelled, so none stands alone."""
MEAN_AGE, AGE_SD = 36, 12

# Hair and spectacles are drawn, not fitted, so their ties to other attributes are set here.
_DRAWN_FROM = {
    "hair_colour": {"eyebrow_colour": 0.4, "skin_tone": 0.5, "age": -0.2},
    "hair_length": {"masculinity": -0.75},
    "facial_hair": {"masculinity": 0.9},
    "forehead_hair": {"age": -0.3, "hair_length": 0.3},
    "spectacles": {"age": 0.3},
}


@dataclass(frozen=True)
class Sitters:
    shapes: Floats
    """Sitter x (photo, mirror image) x point x 2, aligned in the portrait's frame."""
    textures: Floats
    """Log RGB on the mean shape, averaged with its mirror image."""
    labels: dict[str, Floats]


def read_sitters(london: Path) -> Sitters:
    with Path(__file__).with_name("sitters.csv").open() as file:
        rows = {row.pop("subject"): row for row in csv.DictReader(file)}
    labels = {
        name: np.array([float(row[name]) for row in rows.values()]) for name in next(iter(rows.values()))
    }
    return Sitters(*read_faces(london, list(rows)), labels)


def read_faces(london: Path, subjects: list[str]) -> tuple[Floats, Floats]:
    points = landmarks.read(london, subjects)
    shapes = _align(points)
    mean = shapes.mean(axis=(0, 1))
    textures = []
    for subject, own in zip(subjects, points, strict=True):
        photo = np.asarray(Image.open(london / "neutral_front" / f"{subject}.jpg"), np.float32)
        x, y = paint.thin_plate_map(mean[landmarks.ANCHORS], own[landmarks.ANCHORS])
        texture = np.log(paint.warp(photo, x, y) + model.BLACK_LEVEL)
        textures.append((texture + texture[:, ::-1]) / 2)
    return shapes, np.array(textures)


def _align(points: Floats) -> Floats:
    """Procrustes alignment on the face alone, with each sitter's mirror image beside them."""
    z = points @ np.array([1, 1j])
    pupils = z[:, landmarks.PUPILS]
    level = (z - pupils.mean(1, keepdims=True)) / np.diff(pupils) * PUPIL_DISTANCE
    mean = level.mean(0)
    _, opposite = linear_sum_assignment(np.abs(mean[:, None] + mean.conj()) ** 2)
    mean = (mean - mean[opposite].conj()) / 2
    face = [*range(115), *range(125, 145)]
    both = np.stack([level, -level[:, opposite].conj()], 1)
    both -= both[..., face].mean(-1, keepdims=True)
    target = mean[face] - mean[face].mean()
    both /= (both[..., face] @ target.conj() / np.vdot(target, target))[..., None]
    both += mean[face].mean() + model.MIDDLE + 1j * model.EYE_LEVEL
    return np.stack([both.real, both.imag], -1)


def fit(sitters: Sitters) -> Arrays:
    mean = sitters.shapes.mean(axis=(0, 1))
    cheeks = paint.filled(*(paint.rounded(mean[side]) for side in landmarks.CHEEKS))
    brows = paint.filled(mean[landmarks.LEFT_BROW], mean[landmarks.RIGHT_BROW])
    colours = _mean_under(cheeks, sitters.textures)
    measured = np.einsum("smpa,kpa->sk", sitters.shapes, rulers()) / 2
    ratings = dict(zip(landmarks.MEASUREMENTS, _standard(measured).T, strict=True)) | {
        "skin_tone": -_standard(colours.mean(1)),
        "eyebrow_colour": -_standard(_mean_under(brows, sitters.textures).mean(1)),
        "masculinity": sitters.labels["masculinity"],
        "age": (sitters.labels["apparent_age"] - MEAN_AGE) / AGE_SD,
        "build": _standard(sitters.labels["build"]),
    }
    return {
        "correlation": _correlation(ratings),
        **_fit_shape(sitters.shapes, ratings, measured.std(0)),
        **_fit_texture(sitters, ratings, colours, brows),
    }


def rulers() -> Floats:
    """Each measurement as a linear function of the points."""
    weights = np.zeros((len(landmarks.MEASUREMENTS), 189, 2))
    for ruler, spans in zip(weights, landmarks.MEASUREMENTS.values(), strict=True):
        for axis, start, end in spans:
            np.add.at(ruler[:, axis], start, -1 / len(start))
            np.add.at(ruler[:, axis], end, 1 / len(end))
    return weights


def _fit_shape(shapes: Floats, ratings: dict[str, Floats], sd: Floats) -> Arrays:
    """A Gaussian over shapes, conditioned on the measurements."""
    mean = shapes.mean(axis=(0, 1))
    offsets = (shapes - mean).reshape(2 * len(shapes), -1)
    general = ("masculinity", "age", "build")
    design = np.repeat(np.column_stack([ratings[key] for key in general]), 2, axis=0)
    general_slopes, offsets = _ridge(design, offsets, penalty=10)
    # 51 people show chance ties between distant parts. Tapering keeps a change of nose from moving the hair.
    folded = np.column_stack([np.abs(mean[:, 0] - model.MIDDLE), mean[:, 1]])
    taper = np.kron(np.exp(-cdist(folded, folded, "sqeuclidean") / (2 * 45**2)), np.ones((2, 2)))
    covariance = offsets.T @ offsets / len(offsets) * taper
    measure = rulers().reshape(len(sd), -1) / sd[:, None]
    gain = np.linalg.solve(measure @ covariance @ measure.T, measure @ covariance)
    unmeasured = np.eye(mean.size) - measure.T @ gain
    slopes = np.zeros((len(KEYS), mean.size))
    slopes[[COLUMN[key] for key in landmarks.MEASUREMENTS]] = gain
    slopes[[COLUMN[key] for key in general]] = general_slopes @ unmeasured
    detail = _components(offsets @ unmeasured, SHAPE_COMPONENTS)
    return {
        "shape_mean": mean.astype(np.float32),
        "shape_slopes": slopes.reshape(-1, 189, 2).astype(np.float32),
        "shape_detail": detail.reshape(-1, 189, 2).astype(np.float32),
    }


def _fit_texture(sitters: Sitters, ratings: dict[str, Floats], colours: Floats, brows: Floats) -> Arrays:
    mean = sitters.shapes.mean(axis=(0, 1))
    relative = sitters.textures - colours[:, None, None].astype(np.float32)
    # Beards are drawn, so the sitters' stubble is regressed out and dropped.
    design = np.column_stack([*(ratings[key] for key in model.TEXTURE_KEYS), sitters.labels["facial_hair"]])
    brow_column = model.TEXTURE_KEYS.index("eyebrow_colour")
    design[:, brow_column] = 0

    inner = paint.filled(
        paint.rounded(mean[[*landmarks.JAW, 143, 81, 80, 73, 72, 135]]), mean[[72, 73, 80, 81]]
    )
    inner = np.maximum(inner, paint.filled(paint.rounded([[115, 158], [284, 158], [300, 240], [99, 240]])))
    inner = paint.ramp(paint.blur(inner, 7), 0.55, 0.98)
    box = relative[:, *model.DETAIL_BOX]
    fade = inner[model.DETAIL_BOX][..., None]
    slopes, residuals = _ridge(design, (box * fade).reshape(len(box), -1), penalty=3)
    texture_mean = _bare_head(relative[sitters.labels["ears_and_neck_clear"] > 0], mean)[
        :, : model.WIDTH // 2
    ]
    texture_mean[model.DETAIL_BOX] *= 1 - fade
    texture_mean[model.DETAIL_BOX] += box.mean(0) * fade - (design.mean(0) @ slopes).reshape(box.shape[1:])

    colour_slopes = np.zeros((len(model.TEXTURE_KEYS), 3))
    colour_slopes[:1], colour_residuals = _ridge(design[:, :1], colours, penalty=0)
    blends = residuals.reshape(POOL, len(residuals) // POOL, -1).sum(0) / np.sqrt(POOL)
    basis = np.vstack([slopes[:-1], _components(blends, TEXTURE_COMPONENTS)]).reshape(-1, *box.shape[1:])

    # Make the brows' darkness depend on eyebrow_colour alone.
    brows = brows[model.DETAIL_BOX]
    stain = paint.blur(brows, 2.5) * np.clip(-box.mean(axis=(0, 3)), 0, None)
    stain = stain / _mean_under(brows, stain[None, ..., None]).item()
    darkening = _mean_under(brows, basis).mean(1)
    darkening[: len(colour_slopes)] += colour_slopes.mean(1)
    darkening[0] *= 0.3  # Brows are seen against the skin, so they follow its tone in part.
    darkening[brow_column] = 0.17
    basis -= darkening[:, None, None, None] * stain[..., None]

    scale = np.abs(basis).max(axis=(1, 2, 3)) / 127
    return {
        "texture_mean": (texture_mean + colours.mean(0)).astype(np.float16),
        "texture": np.rint(basis / scale[:, None, None, None]).astype(np.int8),
        "texture_scale": scale.astype(np.float32),
        "colour_slopes": colour_slopes.astype(np.float32),
        "colour_detail": _components(colour_residuals, 2).astype(np.float32),
    }


def _bare_head(relative: Floats, mean: Floats) -> Floats:
    """The mean of the pixels that show skin, spread outwards over the scalp and the backdrop."""
    warmth = relative[..., 0] - relative[..., 2]
    is_skin = (warmth > -0.17) & (np.abs(relative.mean(-1) + 0.2) < 0.75)
    ear = paint.rounded(mean[landmarks.LEFT_EAR])
    face = paint.filled(mean[landmarks.JAW + landmarks.HAIRLINE[::-1]])
    face = (paint.blur(face, 8) > 0.93) | ((face > 0) & (paint.Y > 240))
    neck = (np.abs(paint.X) < 80) & (paint.Y > 330) & (paint.Y < 480)
    weight = is_skin * (face | neck | (paint.filled(ear, paint.mirrored(ear)) > 0))
    total = np.einsum("syx,syxc->yxc", weight.astype(np.float32), relative)
    count = weight.sum(0).astype(np.float32)
    head = np.zeros_like(total)
    for sigma in (60, 20, 6, 2, 0.5):
        support = cv2.GaussianBlur(count, (0, 0), sigma)[..., None]
        prior = 1e-4 if sigma == 60 else 0.7
        head = (cv2.GaussianBlur(total, (0, 0), sigma) + prior * head) / (support + prior)
    return head


def _correlation(ratings: dict[str, Floats]) -> Floats:
    columns = [COLUMN[key] for key in ratings]
    correlation = np.eye(len(KEYS))
    shrunk = 0.85 * np.corrcoef(list(ratings.values())) + 0.15 * np.eye(len(columns))
    correlation[np.ix_(columns, columns)] = shrunk
    for key, causes in _DRAWN_FROM.items():
        row = sum(weight * correlation[COLUMN[cause]] for cause, weight in causes.items())
        correlation[COLUMN[key]] = correlation[:, COLUMN[key]] = row
        correlation[COLUMN[key], COLUMN[key]] = 1
    return correlation


def _ridge(design: Floats, values: Floats, penalty: float) -> tuple[Floats, Floats]:
    design, values = design - design.mean(0), values - values.mean(0)
    slopes = np.linalg.solve(design.T @ design + penalty * np.eye(design.shape[1]), design.T @ values)
    return slopes, values - design @ slopes


def _components(centred: Floats, count: int) -> Floats:
    """The leading principal components, each scaled to one standard deviation."""
    _, vectors = np.linalg.eigh(centred @ centred.T)
    return vectors[:, ::-1][:, :count].T @ centred / np.sqrt(len(centred))


def _standard(values: Floats) -> Floats:
    return (values - values.mean(0)) / values.std(0)


def _mean_under(mask: Floats, pictures: Floats) -> Floats:
    return np.einsum("syxc,yx->sc", pictures, mask / mask.sum())
