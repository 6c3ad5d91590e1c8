import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import CommandParser

from foundation.commands import SemFaceCommand
from semface_core.errors import RefusedInputError
from semface_core.saan.aggregator import own_weights
from semface_core.vision.packs import DEFAULT_PACK, PACKS


class Command(SemFaceCommand):
    help = "Trains and calibrates a pack's aggregation network on a folder that has a subfolder per person."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--pack", choices=PACKS, default=DEFAULT_PACK)
        parser.add_argument(
            "--output", type=Path, help="By default the models folder, where it is used at once."
        )
        parser.add_argument("--paper", action="store_true", help="The paper's own network and schedule.")
        parser.add_argument("--component-wise", action="store_true", help="A score per component of a frame.")
        parser.add_argument("--steps", type=int, default=2000, help="At most; it stops early on ICPG.")
        parser.add_argument(
            "--multi-identity-steps", type=int, default=0, help="Then these, on several people."
        )
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, folder: Path, pack: str, seed: int, **options: Any) -> None:
        from semface_core.saan import footage, network, recipe, training
        from semface_core.vision.embedder import embedder_for

        if options["steps"] < 1 or min(options["multi_identity_steps"], seed) < 0:
            raise RefusedInputError("--steps must be at least 1, and no other number may be negative.")
        output = options["output"] or own_weights(pack)
        if output.is_dir():
            raise RefusedInputError(f"{output} is a folder. Give --output the name of a file.")
        output.parent.mkdir(parents=True, exist_ok=True)
        photos = footage.photos_by_person(folder)
        recipe.require_people(sum(len(each) >= 2 for each in photos))

        def counted() -> Iterator[list[Path]]:
            for done, each in enumerate(photos):
                self.progress(done, len(photos), "Filming people")
                yield each

        embedder = embedder_for(pack)
        people = footage.aligned_people(counted(), embedder, self.note)
        filmed = footage.film_people(people, embedder, np.random.default_rng(seed))
        architecture, schedule = network.Architecture(), training.Schedule()
        if options["paper"]:
            # Section 4.3: 8 heads over the ResNet's 512 numbers, and 4 over MobileFaceNet's 128.
            architecture = replace(network.PAPER, heads=8 if filmed.features.shape[2] >= 512 else 4)
            schedule = training.PAPER_SCHEDULE
        outcome = recipe.train(
            filmed,
            replace(architecture, component_wise=options["component_wise"]),
            replace(schedule, steps=options["steps"]),
            options["multi_identity_steps"],
            np.random.default_rng(seed),
            lambda step, loss, icpg: self.note(f"Step {step:,}: loss {loss:.3f}, ICPG {icpg:.4f}"),
        )
        if outcome.icpg <= 0:
            raise RefusedInputError(
                "The network is no better than averaging, so it was not saved. Train for longer."
            )
        partial = output.with_suffix(".partial")
        partial.write_bytes(outcome.aggregator.dump())
        partial.replace(output)
        held_out = {"icpg": outcome.icpg, "saan": asdict(outcome.saan), "average": asdict(outcome.average)}
        self.stdout.write(json.dumps({"file": str(output), "people": filmed.people, "held_out": held_out}))
