"""Error rates of a look-up by face recognition, beside the plain cosine: python -m benchmarks.identity"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.lfw_tracks import FRAMES, SEEDS, degrade
from benchmarks.publishing import publish
from semface_core.figures import Searched, Table
from semface_core.saan.aggregator import aggregator_for
from semface_core.saan.footage import aligned_people, photos_by_person
from semface_core.types import Floats, Image
from semface_core.video import matching
from semface_core.video.analysis import people_in, samples
from semface_core.video.conditions import Conditions
from semface_core.video.matching import Photos, Template
from semface_core.video.opening import open_recording
from semface_core.video.people import best_frames
from semface_core.video.templates import describe, pool_crops, template_of_person
from semface_core.vision import geometry
from semface_core.vision.embedder import embedder_for
from semface_core.vision.images import decode_image
from semface_core.vision.packs import unit
from semface_core.vision.subject import find_subject, landmarker
from semface_core.vision.warping import warp
from tests.needs import DATA

SIGNERS = {"night": "a", "sister": "a", "no": "b", "student": "b", "please": "c", "sorry": "c", "school": "d"}
EMBEDDER, AGGREGATOR = embedder_for("base"), aggregator_for("base")

Gallery = dict[object, Template]


@dataclass(frozen=True)
class Probe:
    template: Template
    plain: Floats
    """What the plain cosine compares: the frames pooled, with no mirror image."""


Trial = tuple[Probe | None, object, Gallery]
"""A face, or None if it could not be searched; whose it is; and the gallery."""


def enrolled_crop(crop: Image, conditions: Conditions | None = None) -> Template:
    vectors, structures = describe(np.array([crop, crop[:, ::-1]]), "base")
    return Template(unit(vectors[0]), unit(structures.sum(axis=0)), conditions)


def enrolled(image: Image) -> Template:
    """The part of enrolment that a look-up reads."""
    mesh = landmarker.locate(image, find_subject(image))
    portrait = warp(
        image, geometry.portrait_transform(mesh), geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT
    )
    return enrolled_crop(EMBEDDER.align(image, mesh), Conditions.of(portrait, mesh.pupil_distance))


def gallery_of(photos: Iterable[tuple[object, Path]]) -> Gallery:
    return {name: enrolled(decode_image(path.read_bytes())) for name, path in photos}


def first_person_in(path: Path) -> Probe | None:
    with path.open("rb") as file, open_recording(file) as recording:
        people = people_in(recording, EMBEDDER, AGGREGATOR)
    if not (people and (frames := best_frames(people[0].frames))):
        return None
    plain = AGGREGATOR.pool(np.array([f.embedding for f in frames]), np.array([f.cues for f in frames]))[0]
    return Probe(template_of_person(people[0], "base"), unit(plain))


def degraded_tracks() -> Iterator[Trial]:
    people = list(aligned_people(photos_by_person(DATA / "lfw/test"), EMBEDDER, lambda note: None))
    photos = [list(map(enrolled_crop, crops)) for crops in people]
    for rng in map(np.random.default_rng, SEEDS):
        orders = [rng.permutation(len(crops)) for crops in people]
        gallery: Gallery = {person: photos[person][order[0]] for person, order in enumerate(orders)}
        for person, order in enumerate(orders):
            frames = []
            for photo in rng.choice(order[1:], FRAMES):
                other = people[(person + rng.integers(1, len(people))) % len(people)]
                crop = other[rng.integers(len(other))] if rng.random() < 0.08 else people[person][photo]
                frames.append(degrade(crop, rng))
            template = pool_crops(np.array(frames), "base")[0]
            yield Probe(template, template.vector), person, gallery


def everyday_stills() -> Iterator[Trial]:
    folder = DATA / "bench/everyday"
    faces, targets = (list(csv.DictReader((folder / f"{n}.csv").open())) for n in ("faces", "targets"))
    gallery = gallery_of((row["subject"], folder / row["path"]) for row in faces if row["role"] == "search")
    for row in targets:
        yield first_person_in(folder / f"seen/{row['witness']}.jpg"), row["subject"], gallery


def london_photos(view: str) -> list[tuple[object, Path]]:
    return [(path.stem, path) for path in sorted((DATA / "london" / view).glob("*.jpg"))]


def studio_stills(london: Gallery) -> Iterator[Trial]:
    return ((first_person_in(path), name, london) for name, path in london_photos("smiling_front"))


def signers(london: Gallery) -> Iterator[Trial]:
    """One frame of a clip is enrolled among the London sitters, and each other clip is looked up."""
    probes = {clip: first_person_in(DATA / f"video/{clip}.mkv") for clip in SIGNERS}
    for clip, person in SIGNERS.items():
        with (DATA / f"video/{clip}.mkv").open("rb") as file, open_recording(file) as recording:
            images = [sample.image for sample in samples(recording)]
        for image in (images[0], images[len(images) // 2], images[-1]):
            gallery = london | {person: enrolled(image)}
            yield from ((probes[other], SIGNERS[other], gallery) for other in SIGNERS if other != clip)


def look_up(probe: Probe, gallery: Gallery, *, plain: bool) -> tuple[object, set[object]]:
    """Who is first, and who is close."""
    names, faces = list(gallery), list(gallery.values())
    cosines = np.array([face.vector for face in faces]) @ (probe.plain if plain else probe.template.vector)
    if plain:
        threshold = AGGREGATOR.calibration.gallery.best_of(len(faces), matching.FALSE_LEAD_RATES["threshold"])
        return names[cosines.argmax()], {names[row] for row in np.flatnonzero(cosines >= threshold)}
    rows = np.flatnonzero(cosines >= matching.shortlist_floor(np.arange(len(faces)), cosines))
    photos = Photos(
        rows, np.array([faces[r].vector for r in rows]), np.array([faces[r].structure for r in rows])
    )
    verdict = matching.judge(
        probe.template, photos, len(faces), "base", lambda row: faces[rows[row]].conditions
    )
    return names[verdict.ranking.subjects[0]], {names[row] for row in verdict.ranking.subjects[verdict.close]}


def share(outcomes: list[bool]) -> str:
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return f"{100 * np.mean(outcomes):.1f} ({100 * low:.1f} to {100 * high:.1f}) of {len(outcomes):,}"


def rates(trials: list[Trial], *, plain: bool) -> list[str]:
    """A false lead is sought with the person's own photo taken out of the gallery."""
    first, found, false = [], [], []
    for probe, person, gallery in trials:
        if person in gallery:
            leader, close = look_up(probe, gallery, plain=plain) if probe else (None, set())
            first.append(leader == person)
            found.append(person in close)
        # Taking out a signer would leave nobody from that camera.
        if probe and not (person in gallery and person in SIGNERS.values()):
            strangers = {name: face for name, face in gallery.items() if name != person}
            false.append(bool(look_up(probe, strangers, plain=plain)[1]))
    return list(map(share, (first, found, false)))


def report(trials: dict[str, list[Trial]]) -> None:
    header = ["Searched with", "The person is first, %", "The person is a lead, %", "A stranger is a lead, %"]
    publish(
        "identity",
        Table(
            "Look-ups by face recognition, in galleries of one photo a person, with 95% intervals. A lead is "
            "a candidate who is called close. Strangers' leads are counted with the person absent.",
            header,
            [[name, *rates(each, plain=False)] for name, each in trials.items()],
            "The degraded tracks are simulated from still photos of 248 people. The real clips show four "
            "people, so their trials are far from independent. No surveillance footage, larger gallery or "
            "group of people has been measured, and relatives pass more often than strangers.",
            "python -m benchmarks.identity",
            [Searched.IDENTITY],
        ),
    )
    publish(
        "identity-plain",
        Table(
            "The same trials by plain cosine, with a threshold that depends only on the gallery's size.",
            header,
            [[name, *rates(each, plain=True)] for name, each in trials.items()],
            "The `sface` and `arcface` packs add the allowances for gallery and camera to this.",
            "python -m benchmarks.identity",
        ),
    )


if __name__ == "__main__":
    london = gallery_of(london_photos("neutral_front"))
    report(
        {
            "An everyday photo, among 2,000": list(everyday_stills()),
            "A degraded track, among 248": list(degraded_tracks()),
            "A studio photo, among 102 from that studio": list(studio_stills(london)),
            "A real clip, where one of 103 photos is from that camera": list(signers(london)),
        }
    )
