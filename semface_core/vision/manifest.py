"""Every model file: where it comes from, its SHA-256 and licence, and where it is kept."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from semface_core.errors import MissingModelError


@dataclass(frozen=True)
class Archive:
    """A distribution on the package index. It is read and never installed."""

    requirement: str
    sha256: str
    size: int


@dataclass(frozen=True)
class HubRepository:
    name: str
    revision: str = "main"


@dataclass(frozen=True)
class ModelFile:
    name: str
    """In the models folder."""
    source: Archive | HubRepository
    member: str
    """The path inside the source."""
    sha256: str
    licence: str
    pack: str = "base"

    @property
    def path(self) -> Path:
        return models_folder() / self.name

    def is_intact(self) -> bool:
        return self.path.is_file() and sha256_of(self.path) == self.sha256

    def verified_path(self) -> Path:
        if not self.is_intact():
            state = "damaged" if self.path.exists() else "missing"
            raise MissingModelError(
                f"The model file {self.path} is {state}. Run `semface pull_models {self.pack}`."
            )
        return self.path

    def read(self) -> bytes:
        return self.verified_path().read_bytes()


MEDIAPIPE = Archive(
    "mediapipe==0.10.14", "a807328339e7356fda0bb14df12fedbf1d33bdf81649c5f8666b0026b1cc30b4", 35_664_771
)
DLIB_MODELS = Archive(
    "face_recognition_models==0.3.0",
    "b79bd200a88c87c9a9d446c990ae71c5a626d1f3730174e6d570157ff1d896cf",
    100_149_358,
)

DETECTOR = ModelFile(
    "face_detection_full_range_sparse.tflite",
    MEDIAPIPE,
    "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    "Apache-2.0",
)
LANDMARKER = ModelFile(
    "face_landmark.tflite",
    MEDIAPIPE,
    "mediapipe/modules/face_landmark/face_landmark.tflite",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    "Apache-2.0",
)
CONTOURS = ModelFile(
    "face_landmark_with_attention.tflite",
    MEDIAPIPE,
    "mediapipe/modules/face_landmark/face_landmark_with_attention.tflite",
    "e06a804e0144f9929eda782122916b35d60c697c3c9344013ca2bbe76a6ce2b4",
    "Apache-2.0",
)
DLIB_RESNET = ModelFile(
    "dlib_face_recognition_resnet_model_v1.dat",
    DLIB_MODELS,
    "face_recognition_models-0.3.0/face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    "CC0-1.0",
)
SIGLIP = ModelFile(
    "siglip2-base-patch16-224.safetensors",
    HubRepository("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"),
    "model.safetensors",
    "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    "Apache-2.0",
)
# docs/models/README.md says where the next two digests come from.
SFACE = ModelFile(
    "face_recognition_sface_2021dec.onnx",
    HubRepository("opencv/face_recognition_sface"),
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "Apache-2.0",
    pack="sface",
)
AURAFACE = ModelFile(
    "glintr100.onnx",
    HubRepository("fal/AuraFace-v1"),
    "glintr100.onnx",
    "a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
    "Apache-2.0",
    pack="arcface",
)
FILES = (DETECTOR, LANDMARKER, CONTOURS, DLIB_RESNET, SIGLIP, SFACE, AURAFACE)


def models_folder() -> Path:
    """Shared by all homes. On a machine without a network, the user fills it."""
    if chosen := os.environ.get("SEMFACE_MODELS"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("semface") / "models"


def sha256_of(path: Path) -> str:
    status = path.stat()
    return _digest(path, status.st_size, status.st_mtime_ns)


@cache
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
