"""Video-like frames from an aligned still photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from semface_core.types import Floats, Image


def record(scene: Image, side: int, brightness: float, quality: int, noise: Floats | None = None) -> Image:
    """What a camera keeps of a crop: `side` pixels across, exposed, compressed, and enlarged again."""
    small = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA) * np.float32(brightness)
    small = np.clip(small if noise is None else small + noise, 0, 255).round().astype(np.uint8)
    jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), scene.shape[1::-1])


@dataclass(frozen=True)
class Camera:
    """One camera in one room, which leaves the same marks on everyone whom it records."""

    light: Floats
    """Where it comes from, across and down, and how one-sided it is."""
    colour: Floats
    saturation: float
    gamma: float
    tilt: float
    """How much larger the brow is than the chin, as seen from above."""
    side: int
    brightness: float
    quality: int

    @classmethod
    def at_random(cls, rng: np.random.Generator) -> "Camera":
        return cls(
            rng.normal(0, 0.5, 2),
            np.exp(rng.normal(0, 0.08, 3)),
            rng.uniform(0.4, 1.3) * (rng.random() > 0.1),
            np.exp(rng.normal(0, 0.3)),
            rng.normal(0, 0.06),
            round(np.exp(rng.uniform(np.log(28), np.log(130)))),
            rng.uniform(0.5, 1.15),
            int(rng.integers(30, 91)),
        )

    def record(self, crop: Image) -> Image:
        full = len(crop)
        centred = np.array([[1, 0, -full / 2], [0, 1, -full / 2], [0, 0, 1]])
        view = np.linalg.inv(centred) @ [[1, 0, 0], [0, 1, 0], [0, 2 * self.tilt / full, 1]] @ centred
        scene = cv2.warpPerspective(crop, view, (full, full), borderMode=cv2.BORDER_REFLECT) / np.float32(255)
        grey, across = scene.mean(axis=2, keepdims=True), np.tanh(np.linspace(-2, 2, full)) / 2
        shading = np.exp(self.light[0] * across + self.light[1] * across[:, None])[..., None]
        scene = ((grey + self.saturation * (scene - grey)) * shading * self.colour).clip(0, 1) ** self.gamma
        return record((255 * scene).astype(np.uint8), self.side, self.brightness, self.quality)


def film(crop: Image, frames: int, rng: np.random.Generator) -> list[Image]:
    """One shot, in which distance, light, position, focus and a passing obstacle all change smoothly."""
    full = len(crop)

    def drift(start: float, change: float) -> np.ndarray:
        return start + np.linspace(-0.5, 0.5, frames) * rng.normal(0, change)

    sides = np.exp(drift(rng.uniform(np.log(12), np.log(130)), 0.7)).clip(10, full).round().astype(int)
    light = drift(rng.uniform(0.4, 1.2), 0.2).clip(0.3, 1.3)
    quality = int(rng.integers(20, 96))
    grain = rng.uniform(0, 5) * (rng.random() < 0.3)
    # What alignment leaves of the head's motion: shift in x and y, roll, and scale.
    sway = np.cumsum(rng.normal(0, 1, (frames + 1, 4)), axis=0) * rng.uniform(0, 1)
    sway = (sway - sway.mean(axis=0)) * [0.012 * full, 0.012 * full, 1.5, 0.015]
    shutter = rng.uniform(1, 6) * (rng.random() < 0.3)
    defocus = drift(rng.uniform(0, 0.02), 0.01) * full * (rng.random() < 0.2)
    obstacle = _Obstacle(full, frames, rng) if rng.random() < 0.45 else None

    shot = []
    for frame, side in enumerate(sides):
        x, y, roll, zoom = sway[frame]
        motion = cv2.getRotationMatrix2D((full / 2, full / 2), roll, 1 + zoom)
        motion[:, 2] += x, y
        scene = cv2.warpAffine(crop, motion, (full, full), borderMode=cv2.BORDER_REFLECT)
        if obstacle:
            obstacle.draw(scene, frame)
        scene = _smear(scene, *(sway[frame + 1, :2] - sway[frame, :2]) * shutter)
        if defocus[frame] > 0.3:
            scene = cv2.GaussianBlur(scene, (0, 0), defocus[frame])
        noise = rng.normal(0, grain, (side, side, 1)) if grain else None
        shot.append(record(scene, int(side), light[frame], quality, noise))
    return shot


def _smear(scene: Image, x: float, y: float) -> Image:
    reach = min(round(max(abs(x), abs(y)) / 2), 10)
    if reach < 1:
        return scene
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    end = np.round(np.array([x, y]) / max(abs(x), abs(y)) * reach).astype(int)
    cv2.line(kernel, (reach - end).tolist(), (reach + end).tolist(), 1.0)
    return cv2.filter2D(scene, -1, kernel / kernel.sum())


class _Obstacle:
    """A box or an oval that passes over the face."""

    def __init__(self, full: int, frames: int, rng: np.random.Generator) -> None:
        through, heading = rng.uniform(0.2, 0.8, 2), rng.uniform(0, 2 * np.pi)
        along = np.linspace(-0.5, 0.5, frames) * rng.uniform(0.2, 1.6) + rng.normal(0, 0.15)
        self.path = (through + along[:, None] * [np.cos(heading), np.sin(heading)]) * full
        self.half = rng.uniform(0.12, 0.3, 2) * full
        self.colour = np.clip(rng.uniform(-30, 255) + rng.normal(0, 50 * rng.random(), 3), 0, 255).tolist()
        self.oval = rng.random() < 0.4

    def draw(self, scene: Image, frame: int) -> None:
        centre = self.path[frame]
        if self.oval:
            cv2.ellipse(scene, (centre.tolist(), (2.3 * self.half).tolist(), 0), self.colour, -1)
        else:
            corners = np.round([centre - self.half, centre + self.half]).astype(int).tolist()
            cv2.rectangle(scene, *corners, self.colour, -1)
