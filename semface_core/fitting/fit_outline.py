"""Train the outline networks. See docs/models/outline.md."""

from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from semface_core.fitting import london
from semface_core.types import Arrays, Floats, Image
from semface_core.vision import geometry, landmarker, outline, outliner
from semface_core.vision.contours import Contours
from semface_core.vision.images import decode_image
from semface_core.vision.outline import PATCH_OF, PATCHES, Template, mirrored
from semface_core.vision.outline_network import CELL_CENTRES, SIDE, SLOTS, OutlineNetwork
from semface_core.vision.subject import find_subject
from semface_core.vision.warping import warp

STEPS = 5000
REACH, SOURCE = 1.5, 112
"""Training patches are cut this much wider, at this many pixels, so that they can be warped."""
KINDS = np.repeat(np.arange(len(PATCHES)), [9, 4, 5, 5, 2, 3, 2])
"""The kind of each patch in a batch. Brows vary most, and the mesh knows least about them."""

_CENTRES = (np.arange(SIDE) + 0.5) / (SIDE / 2) - 1
_GRID = np.stack(np.meshgrid(_CENTRES, _CENTRES), -1)


def load(data: Path) -> tuple[Template, Image, Floats]:
    """The mean face, and per sitter, side and kind of patch its pixels and the points in its frame."""
    contours = Contours()
    portraits, traced, outlines = [], [], []
    for path, published in zip(london.photos(data, london.NEUTRAL), london.landmarks(data), strict=True):
        image = decode_image(path.read_bytes())
        mesh = find_subject(image)
        to_portrait, to_crop = geometry.portrait_transform(mesh), landmarker.crop_transform(mesh)
        portraits.append(
            warp(image, to_portrait, geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT, sharp=True)
        )
        both = contours.trace_both_ways(warp(image, to_crop, landmarker.INPUT, landmarker.INPUT))
        traced.append(
            [geometry.Mesh(p, 1).moved(geometry.invert(to_crop)).moved(to_portrait).points for p in both]
        )
        left, right = geometry.apply(to_portrait, published)[london.OUTLINE]
        outlines.append([left, mirrored(right)])
    direct, flipped = np.array(traced).swapaxes(0, 1)
    twins = linear_sum_assignment(((direct.mean(0)[:, None] - flipped.mean(0)) ** 2).sum(axis=2))[1]
    meshes = (direct + flipped[:, twins]) / 2
    mean = meshes.mean(axis=0)
    template = Template((mean + mirrored(mean)[twins]) / 2, twins, np.mean(outlines, axis=(0, 1)))
    pixels = np.zeros((len(meshes), 2, len(PATCHES), SOURCE, SOURCE, 3), np.uint8)
    places = np.full((len(meshes), 2, len(PATCHES), SLOTS, 2), np.nan)
    for sitter, side, kind in np.ndindex(pixels.shape[:3]):
        frame = template.frames(template.sides(meshes[sitter])[side])[kind]
        image = cv2.flip(portraits[sitter], 1) if side else portraits[sitter]
        pixels[sitter, side, kind] = outliner.cut(image, frame, SOURCE, REACH)
        points = outlines[sitter][side][kind == PATCH_OF]
        places[sitter, side, kind, : len(points)] = geometry.apply(geometry.invert(frame), points)
    return template, pixels, places


def reshape(pixels: Image, places: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Warp a patch smoothly, so that one sitter stands for many shapes."""
    linear, shift = np.eye(2) + rng.normal(0, [[0.07, 0.05], [0.06, 0.08]]), rng.normal(0, 0.07, 2)
    bend = cv2.resize(rng.normal(0, 0.04, (4, 4, 2)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) + shift
    source = ((_GRID @ linear.T + bend + REACH) * (SOURCE / 2 / REACH) - 0.5).astype(np.float32)
    moved, inverse = places, np.linalg.inv(linear).T
    for _ in range(3):
        columns, rows = ((np.nan_to_num(moved) + 1) * SIDE / 2).astype(int).clip(0, SIDE - 1).T
        moved = (places - bend[rows, columns]) @ inverse
    return cv2.remap(pixels, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), moved


def spoil(pixels: Image, rng: np.random.Generator) -> Floats:
    """Take a patch out of the studio: hair and frames across it, cover, blur, uneven light and noise."""
    for chance, widths in ((0.2, (1, 5)), (0.15, (1, 5)), (0.06, (16, 48))):
        if rng.random() < chance:
            colour = rng.uniform(0, 200) + rng.uniform(0, 40, 3)
            ends = rng.integers(-10, SIDE + 10, (2, 2)).tolist()
            cv2.line(pixels, *ends, colour.tolist(), int(rng.integers(*widths)), cv2.LINE_AA)
    x = pixels.astype(np.float32) / 255
    if rng.random() < 0.6:
        x = cv2.GaussianBlur(x, (0, 0), min(rng.lognormal(-0.2, 0.6), 4))
    light = np.exp(rng.normal(0, rng.uniform(0, 0.25), (3, 3, 1)) + rng.normal(0, 0.07, 3)).astype(np.float32)
    x = cv2.pow(x, rng.lognormal(0, 0.3)) * cv2.resize(light, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    saturation = rng.uniform(0, 1.4) if rng.random() < 0.5 else 1
    x = cv2.transform(x, saturation * np.eye(3) + (1 - saturation) / 3)
    return x + rng.uniform(0, 0.025) * rng.standard_normal((SIDE, SIDE, 1), np.float32)


def train(pixels: Image, places: Floats, steps: int, seed: int) -> OutlineNetwork:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = OutlineNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, pct_start=0.1)
    to_pixels = torch.tensor(outline.SIZES[KINDS] / 2).float()[:, None]
    for _ in range(steps):
        chosen = zip(
            rng.integers(len(pixels), size=len(KINDS)), rng.integers(2, size=len(KINDS)), KINDS, strict=True
        )
        batch = [reshape(pixels[index], places[index], rng) for index in chosen]
        patches = torch.from_numpy(np.stack([spoil(patch, rng) for patch, _ in batch]))
        wanted = torch.tensor(np.stack([points for _, points in batch])).float()
        used, wanted = ~wanted[..., 0].isnan(), wanted.nan_to_num()[..., None]
        log_weights, votes = network(patches, torch.from_numpy(KINDS))
        # The answer should be right; the cells near the point should have the say; and each should be right.
        miss = ((log_weights.exp() * votes).sum(-1) - wanted[..., 0]).abs() * to_pixels
        near = (-(wanted - CELL_CENTRES).square().sum(2, keepdim=True) / (2 * 0.1**2)).softmax(-1)
        loss = miss.sum(2) + (near * (8 * (votes - wanted).abs() - 0.75 * log_weights)).sum((2, 3))
        optimiser.zero_grad()
        loss[used].mean().backward()
        optimiser.step()
        schedule.step()
    return network


def fit(data: Path) -> Arrays:
    template, pixels, places = load(data)
    fitted = {"mesh": template.mesh, "twins": template.twins, "points": template.points}
    for member in range(outliner.MEMBERS):
        seen = np.arange(len(pixels)) % outliner.MEMBERS != member
        state = train(pixels[seen], places[seen], STEPS, member).state_dict()
        fitted |= {f"{member}.{name}": tensor.half().numpy() for name, tensor in state.items()}
    return fitted
