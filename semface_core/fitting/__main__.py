"""Prepare the public data and fit the shipped files again: python -m semface_core.fitting DATA"""

import argparse
import sys
from pathlib import Path

from semface_core.errors import SemFaceError
from semface_core.fitting import sources
from semface_core.fitting.cache import DEFAULT_FOLDER, FeatureCache
from semface_core.fitting.recipes import RECIPES, Inputs

LABELS = Path(__file__).parents[2] / "benchmarks" / "labels"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="what it lacks is downloaded")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--labels", type=Path, default=LABELS, help="default: benchmarks/labels")
    parser.add_argument("--cache", type=Path, default=DEFAULT_FOLDER, help="for the photos' features")
    options = parser.parse_args(arguments)
    inputs = Inputs(options.data, options.labels, FeatureCache(options.cache))
    try:
        sources.prepare(inputs.data, [path.parent.name for path in inputs.described])
        for name, recipe in RECIPES.items():
            if name in options.only:
                print(f"Fitting {recipe.file}", flush=True)
                recipe.fit(inputs, recipe.file)
    except (SemFaceError, FileNotFoundError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
