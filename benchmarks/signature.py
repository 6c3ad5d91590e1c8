"""Error rates of a look-up by appearance: python -m benchmarks.signature [FEATURE_CACHE]"""

import csv
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.identity import AGGREGATOR, EMBEDDER, SIGNERS, london_photos, share
from benchmarks.publishing import publish
from semface_core.estimation import prior
from semface_core.figures import Searched, Table
from semface_core.fitting.cache import FeatureCache
from semface_core.search import memory, model
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.recall import Recall
from semface_core.search.resemblance import Resemblance, Weights
from semface_core.types import Signatures, SubjectFeatures
from semface_core.video.analysis import people_in, samples
from semface_core.video.opening import open_recording
from semface_core.video.people import best_frames
from semface_core.video.templates import SIGNATURE_FRAMES, pictures_of
from semface_core.vision.analysis import analyse_faces
from semface_core.vision.subject import find_subject
from tests.needs import DATA

Trial = tuple[Signatures, Signatures, int]
"""The probe, the gallery, and the person's row in it."""


def rated(people: Sequence[SubjectFeatures]) -> Signatures:
    """As a gallery with no crowd labels rates them."""
    found = prior.shipped().estimate(people)
    return Signatures(found.judged.mean, np.sqrt(found.judged.variance), found.look)


def probe_of(path: Path) -> Signatures:
    with path.open("rb") as file, open_recording(file) as recording:
        person = people_in(recording, EMBEDDER, AGGREGATOR)[0]
    best = sorted(best_frames(person.frames), key=lambda frame: -frame.quality)[:SIGNATURE_FRAMES]
    return rated([[face.features for face in analyse_faces(pictures_of(person, best))]])


def everyday_stills(cache: FeatureCache) -> list[Trial]:
    folder = DATA / "bench/everyday"
    faces, targets = (list(csv.DictReader((folder / f"{n}.csv").open())) for n in ("faces", "targets"))
    faces = [row for row in faces if row["role"] == "search"]
    features = cache.features([(folder / row["path"]).read_bytes() for row in faces])
    enrolled = {row["subject"]: [each] for row, each in zip(faces, features, strict=True) if each}
    gallery, names = rated(list(enrolled.values())), list(enrolled)
    return [
        (probe_of(folder / f"seen/{row['witness']}.jpg"), gallery, names.index(row["subject"]))
        for row in targets
    ]


def signers(cache: FeatureCache) -> list[Trial]:
    """The middle frame of a clip is enrolled among the London sitters, and their other clip looked up."""
    london = [[each] for each in cache.features([p.read_bytes() for _, p in london_photos("neutral_front")])]
    probes, trials = {clip: probe_of(DATA / f"video/{clip}.mkv") for clip in SIGNERS}, []
    for clip, person in SIGNERS.items():
        with (DATA / f"video/{clip}.mkv").open("rb") as file, open_recording(file) as recording:
            frames = list(samples(recording))
        image = frames[len(frames) // 2].image
        gallery = rated([[face.features for face in analyse_faces([(image, find_subject(image))])], *london])
        trials += [
            (probes[other], gallery, 0) for other in SIGNERS if other != clip and SIGNERS[other] == person
        ]
    return trials


def scores(probe: Signatures, gallery: Signatures, *, by_look: bool) -> np.ndarray:
    faces = Faces.numbered(gallery).filled()
    recall = Recall(memory.of_signature(probe), Population.of(faces), model.shipped())
    return (Resemblance(recall, probe.look[0], Weights()) if by_look else recall).score(faces)


def row(trials: list[Trial], *, by_look: bool) -> list[str]:
    scored = [(scores(probe, gallery, by_look=by_look), own) for probe, gallery, own in trials]
    ahead = np.array([(each > each[own]).sum() for each, own in scored])
    leaders = Counter(np.delete(each, own).argmax() for each, own in scored)
    return [share(list(ahead == 0)), share(list(ahead < 20)), str(max(leaders.values()))]


def main(cache: FeatureCache) -> None:
    kinds = {
        "A real clip, among 103": signers(cache),
        "An everyday photo, among 2,000": everyday_stills(cache),
    }
    for name, trials in kinds.items():
        print(f"{name}, by attributes alone:", row(trials, by_look=False))
    table = Table(
        "Look-ups by appearance, in galleries of one photo a person and no crowd labels, with 95% intervals.",
        [
            "Searched with",
            "The person is first, %",
            "In the first 20, %",
            "Most searches led by one stranger",
        ],
        [[name, *row(trials, by_look=True)] for name, trials in kinds.items()],
        "Someone always ranks first, so with the person absent it is always a stranger. The real clips show "
        "three people, each enrolled from the same camera among studio photos, which flatters them.",
        "python -m benchmarks.signature",
        [Searched.SIGNATURE],
    )
    publish("signature", table)


if __name__ == "__main__":
    main(FeatureCache(*map(Path, sys.argv[1:])))
