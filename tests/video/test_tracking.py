import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semface_core.saan.aggregator import aggregator_for
from semface_core.saan.cues import CUES
from semface_core.video.analysis import outline
from semface_core.video.grouping import group
from semface_core.video.people import appearances, first_overlap
from semface_core.video.sightings import Sighting
from semface_core.video.tracking import KEPT_FRAMES, Tracker

AVERAGE = aggregator_for("sface")
AXES = np.eye(8)
LOOKS = {"a": AXES[0], "b": AXES[1], "c": AXES[2], "d": 0.6 * AXES[0] + 0.8 * AXES[3]}
"""d looks much like a."""


def sighting(step, place, who):
    """`?` is a blurred frame of whoever was there, and `t` a face too tiny for landmarks."""
    where = step / 5, (step + 1) / 5, np.array([0, 0, 50, 50]) + np.array([400, 0, 400, 0]) * place
    if who == "t":
        return Sighting(*where, 6)
    blurred = who == "?"
    return Sighting(
        *where, 30, 0, AXES[7] if blurred else LOOKS[who], np.full(CUES, -4 if blurred else -2), AXES[0]
    )


def tracks_of(*places):
    tracker, tracks = Tracker(AVERAGE.calibration), []
    for step, present in enumerate(zip(*places, strict=True)):
        seen = [sighting(step, place, who) for place, who in enumerate(present) if who != " "]
        tracks += tracker.update(step / 5, seen)
    return tracks + tracker.live


def people(*places):
    """Each string is one place in the picture, a character per sample."""
    tracks = tracks_of(*places)
    numbers = group([outline(track, AVERAGE) for track in tracks], AVERAGE.calibration).numbers
    return [
        appearances(
            (track.start, track.end) for track, own in zip(tracks, numbers, strict=True) if own == number
        )
        for number in sorted(set(numbers))
    ]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        pytest.param(["aaaaabbbbbaaaaa"], [[(0, 1), (2, 3)], [(1, 2)]], id="cut and return"),
        pytest.param(["aaaaabbaaa"], [[(0, 1), (1.4, 2)], [(1, 1.4)]], id="a brief cutaway is not bridged"),
        pytest.param(["aaaaa", "aaaaa"], [[(0, 1)], [(0, 1)]], id="twins in one frame"),
        pytest.param(["aaaaaddddd"], [[(0, 1)], [(1, 2)]], id="a cut to a lookalike"),
        pytest.param(["aaaa??dddd"], [[(0, 1.2)], [(1.2, 2)]], id="a dissolve to a lookalike"),
        pytest.param(["aaa????aaa"], [[(0, 2)]], id="blur"),
        pytest.param(["aaa    aaa"], [[(0, 2)]], id="a short miss"),
        pytest.param(["tttttaaaaa"], [[(0, 2)]], id="coming closer"),
        pytest.param(["ttt       ttt"], [[(0, 0.6), (2, 2.6)]], id="a tiny face comes back to its place"),
        pytest.param(["ttt       aaa"], [[(0, 0.6)], [(2, 2.6)]], id="place alone adds nothing to a lead"),
        pytest.param(["aaa       ", "       aaa"], [[(0, 0.6), (1.4, 2)]], id="back at another place"),
        pytest.param(["    "], [], id="nobody"),
    ],
)
def test_who_is_seen_when(places, expected):
    assert people(*places) == expected


@pytest.mark.parametrize(
    ("places", "expected"), [(["aaabbbddd"], [(0, 2)]), (["aaa", "ddd"], []), (["aaabbbccc"], [])]
)
def test_a_lookalike_who_is_never_seen_beside_them_is_suggested(places, expected):
    outlines = [outline(track, AVERAGE) for track in tracks_of(*places)]
    assert group(outlines, AVERAGE.calibration).likely_merges == expected


@given(st.lists(st.text("aabcd?t  ", min_size=25, max_size=25), min_size=1, max_size=3))
def test_nobody_is_in_two_places_and_no_two_strangers_are_joined(places):
    tracks = tracks_of(*places)
    assert sum(track.sightings for track in tracks) == len("".join(places).replace(" ", ""))
    numbers = group([outline(track, AVERAGE) for track in tracks], AVERAGE.calibration).numbers
    for number in set(numbers):
        own = [track for track, each in zip(tracks, numbers, strict=True) if each == number]
        assert first_overlap((track.start, track.end) for track in own) is None
        looks = np.array([m.best.embedding for track in own for m in track.moments if not m.best.flaw])
        assert not len(looks) or (looks @ looks.T).min() > 0


@given(st.integers(1, 400))
def test_a_track_of_any_length_keeps_a_few_good_frames_that_cover_it(length):
    (track,) = tracks_of(("a?" * length)[:length])
    assert min(length, KEPT_FRAMES // 2) <= len(track.moments) <= KEPT_FRAMES
    assert appearances((moment.start, moment.end) for moment in track.moments) == [(0, length / 5)]
    assert length <= KEPT_FRAMES or not any(moment.best.flaw for moment in track.moments)
