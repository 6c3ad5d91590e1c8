import json
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import CommandParser

from foundation.commands import SemFaceCommand
from records.accounts import audit
from records.gallery.galleries import find_gallery
from records.gallery.models import Gallery
from records.gallery.vectors import identity_vectors
from semface_core.errors import RefusedInputError
from semface_core.saan.aggregator import Aggregator, aggregator_for
from semface_core.video.leads import find_leads
from semface_core.video.people import best_frames
from semface_core.video.shapes import SHAPES, Corrections
from semface_core.video.sightings import Sighting
from semface_core.vision.packs import DEFAULT_PACK


class Command(SemFaceCommand):
    help = "Groups the people in a video or a still and prints them as JSON. Nothing of the video is stored."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--gallery", help="A research gallery in which to look each person up.")
        parser.add_argument(
            "--shape", choices=SHAPES, default="", help="The true shape of a squeezed picture."
        )
        parser.add_argument(
            "--deinterlace", action="store_true", help="Even if the file does not ask for it."
        )

    def handle(self, *args: Any, file: Path, gallery: str | None, **options: Any) -> None:
        from semface_core.video.opening import open_recording

        searched = find_gallery(gallery) if gallery else None
        if searched and searched.is_casework:
            raise RefusedInputError(
                f"{searched} is a casework gallery. Search it under a case, by page or API."
            )
        if not file.is_file():
            raise RefusedInputError(f"There is no file at {file}.")
        pack = searched.pack if searched else DEFAULT_PACK
        aggregator = aggregator_for(pack)
        with (
            file.open("rb") as stream,
            open_recording(stream, Corrections(options["shape"], options["deinterlace"])) as clip,
        ):
            from semface_core.video.analysis import people_in
            from semface_core.vision.embedder import embedder_for

            total = round(clip.duration or 0)
            people = people_in(
                clip,
                embedder_for(pack),
                aggregator,
                lambda frame: self.progress(int(frame.time), total, "Seconds"),
            )
        if not aggregator.network:
            self.note(f"No network has been trained for the {pack} pack, so frames are averaged.")
        if clip.shape != "stored" and not options["shape"]:
            self.note(f"This size is a recorder's, so the picture was made {clip.shape}. See --shape.")
        if clip.damage:
            self.note(clip.damage)
        results = []
        for person in people:
            frames = best_frames(person.frames)
            candidates = _candidates(frames, searched, aggregator) if searched and frames else []
            results.append(
                {"appearances": person.appearances, "searchable": bool(frames), "candidates": candidates}
            )
        if searched:
            audit.record(None, "video.searched_by_command", searched, people=len(results))
        self.stdout.write(json.dumps({"people": results}))


def _candidates(frames: list[Sighting], gallery: Gallery, aggregator: Aggregator) -> list[dict[str, Any]]:
    template, _ = aggregator.pool(np.array([f.embedding for f in frames]), np.array([f.cues for f in frames]))
    known = identity_vectors(gallery)
    leads = find_leads(template, known.vectors, known.subject_ids, known.searchable, aggregator.calibration)
    subjects = gallery.subjects.in_bulk(leads.subjects.tolist())
    return [
        {"subject": subjects[subject].name, "score": round(score, 4)}
        for subject, score in zip(leads.subjects.tolist(), leads.scores.tolist(), strict=True)
    ]
