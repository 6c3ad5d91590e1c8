"""Finding what is left of someone in files on disk."""

from pathlib import Path

import numpy as np

from foundation.files import read_stored
from labelling.training import snapshots
from records.gallery.models import Embedding, Measurement
from semface_core import arrays

RUN = 48
"""Short enough to lie within one database page, and long enough to belong to nobody else."""


def _middle(data):
    data = bytes(data)
    return data[len(data) // 2 :][:RUN]


def traces_of(subject):
    """Runs of bytes from everything stored about the subject, by what they are from."""
    photo = subject.photos.get()
    stored = Measurement.objects.get(photo=photo)
    signature = snapshots.load(snapshots.published(subject.gallery)).of([subject.pk]).mean[0]
    return {
        "name": subject.name.encode(),
        "hash": photo.sha256.encode(),
        "original": _middle(read_stored(photo.original)),
        "portrait": _middle(read_stored(photo.portrait)),
        "landmarks": _middle(arrays.load(stored.geometry)["landmarks"].tobytes()),
        "features": _middle(stored.features),
        "identity vector": _middle(Embedding.objects.get(photo=photo).vector),
        "signature": signature.astype(np.float32).tobytes()[:RUN],
    }


def found_in(folder, traces, pattern="*"):
    """The names of the traces that some file under the folder holds."""
    found = set()
    for path in filter(Path.is_file, Path(folder).rglob(pattern)):
        data = path.read_bytes()
        found |= {name for name, trace in traces.items() if trace in data}
    return found
