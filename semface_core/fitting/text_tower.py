"""SigLIP's text vectors. Only fitting needs them, so an installation never loads the text tower."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semface_core.types import Floats
from semface_core.vision.manifest import SIGLIP, HubRepository

TOKENS = 64
"""The tower was trained on texts padded to this length, and pools the last position."""


def text_vectors(texts: Sequence[str], cache: Path) -> Floats:
    """Each is kept in the folder `cache`, since it takes about a fifth of a second."""
    assert isinstance(SIGLIP.source, HubRepository)
    name, revision = SIGLIP.source.name, SIGLIP.source.revision
    files = {text: cache / f"{hashlib.sha256((revision + text).encode()).hexdigest()}.npy" for text in texts}
    if missing := [text for text, file in files.items() if not file.exists()]:
        from transformers import AutoTokenizer, SiglipTextModel

        tokeniser = AutoTokenizer.from_pretrained(name, revision=revision)
        tower = SiglipTextModel.from_pretrained(name, revision=revision).requires_grad_(False)
        cache.mkdir(parents=True, exist_ok=True)
        for text in missing:
            tokens = tokeniser(
                text, padding="max_length", max_length=TOKENS, truncation=True, return_tensors="pt"
            )
            np.save(files[text], tower(**tokens).pooler_output[0].numpy())
    return np.array([np.load(files[text]) for text in texts])
