"""Draw the shipped faces: `python -m semface_core.synthetic.composites LONDON_FOLDER`."""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image

from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.synthetic import stock
from semface_core.synthetic.composites import blending, cast
from semface_core.synthetic.composites.donors import read_donors
from semface_core.types import Floats
from semface_core.vision.analysis import embed_photos

QUALITY = 82
MOST_ALIKE = 0.94
"""A face that comes nearer to a sitter is drawn again. The two most alike people in the London Set reach
this cosine under the `base` identity model."""
ATTEMPTS = 40


def strangers(london: Path) -> Iterator[tuple[bytes, Floats]]:
    """Each face's file and attributes."""
    donors = read_donors(london)
    photos = [london / "neutral_front" / f"{subject}.jpg" for subject in {each.subject for each in donors}]
    sitters = np.array(list(embed_photos((photo.read_bytes() for photo in photos), "base")))
    for number in range(stock.COUNT):
        for attempt in range(ATTEMPTS):
            rng = np.random.default_rng([number, attempt])
            part = cast.part(number, rng)
            attributes, file = blending.attributes_of(part, rng), io.BytesIO()
            picture = PIL.Image.fromarray(blending.compose(part, attributes, donors, rng))
            picture.save(file, "WEBP", quality=QUALITY, method=6)
            (identity,) = embed_photos([file.getvalue()], "base")
            if not isinstance(identity, RefusedInputError) and (sitters @ identity).max() < MOST_ALIKE:
                break
        else:
            raise SystemExit(f"Every attempt at face {number} resembles a sitter.")
        yield file.getvalue(), attributes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder with landmarks.csv and neutral_front/")
    values = []
    for number, (data, attributes) in enumerate(strangers(parser.parse_args().london)):
        stock.path_of(number).write_bytes(data)
        values.append(attributes)
    stock.ATTRIBUTES.write_bytes(arrays.dump({"attributes": np.array(values, np.float16)}))
