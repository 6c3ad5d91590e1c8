"""Faces of nobody, with known attributes. See docs/models/face-model.md."""

from semface_core.synthetic.faces import (
    Face,
    another_photo,
    gold_pair,
    reference_faces,
    render,
    sample_faces,
)

__all__ = [
    "Face",
    "another_photo",
    "gold_pair",
    "reference_faces",
    "render",
    "sample_faces",
]
