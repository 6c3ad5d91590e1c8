import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandParser

from foundation.commands import SemFaceCommand
from records.accounts import audit
from records.gallery.galleries import find_gallery
from records.gallery.models import Gallery
from retrieval.searches import identity
from semface_core.errors import RefusedInputError
from semface_core.saan.aggregator import aggregator_for
from semface_core.video.shapes import SHAPES, Corrections
from semface_core.vision.packs import DEFAULT_PACK

if TYPE_CHECKING:
    from semface_core.video.analysis import Person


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
        results = [_result(person, searched) for person in people]
        if searched:
            audit.record(None, "video.searched_by_command", searched, people=len(results))
        self.stdout.write(json.dumps({"people": results}))


def _result(person: "Person", gallery: Gallery | None) -> dict[str, Any]:
    from semface_core.video.templates import template_of_person

    result = {"appearances": person.appearances, "searchable": bool(person.pictures)}
    if not (gallery and person.pictures):
        return result | {"candidates": [], "nearest": []}
    matches = identity.match(gallery, template_of_person(person, gallery.pack))
    subjects = gallery.subjects.in_bulk([subject for subject, _score in matches.close + matches.nearest])
    return result | {
        name: [{"subject": subjects[subject].key, "score": round(score, 4)} for subject, score in listed]
        for name, listed in (("candidates", matches.close), ("nearest", matches.nearest))
    }
