"""Finding one person among 2,000 everyday photos: python -m benchmarks.everyday [DATA_FOLDER]"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.publishing import publish
from benchmarks.witnesses import OUTLOOK_HEADER, Bench, Witnesses, installation, options, outlook_row, percent
from semface_core.attributes import COLUMN
from semface_core.figures import Searched, Table

COMMAND = "python -m benchmarks.everyday"
WITNESSES = (
    "Each of 150 witnesses saw another photo of one of 2,000 people in everyday photos from LFW. "
    "Intervals are 95%."
)
CAVEAT = (
    "The witnesses are a vision-language model that had the photo in view, and SemFace's own training labels "
    "came from a model too. So nothing was forgotten, and one judge stands in for the public. "
    "Real witnesses will do worse, by an amount that no public data can show."
)
DESCRIPTION = ("statements", "descriptors", "picks")
GROUPS = {
    "masculinity": {"Feminine": (1, 4), "Masculine": (4, 8)},
    "age": {"Under 40": (1, 4), "40 to 59": (4, 6), "60 or more": (6, 8)},
    "skin_tone": {"Pale skin": (1, 3), "Middling skin": (3, 5), "Dark skin": (5, 8)},
}
"""Ratings from the first number up to the second."""


def accuracy(bench: Bench) -> None:
    """Through the commands."""

    def given(*kinds: str) -> list[object]:
        return [word for kind in kinds for word in (f"--{kind}", bench.file(kind))]

    interview = "replay_interviews", bench.file("oracle"), "--questions", 30
    results = {
        "A statement": bench.printed_ranks("rank", *given("statements")),
        "Nine plain answers": bench.printed_ranks("rank", *given("descriptors")),
        "Picks from one screen of likenesses": bench.printed_ranks("rank", *given("picks")),
        "260 comparisons with ten faces": bench.printed_ranks("rank", bench.file("answers")),
        "30 chosen comparisons": bench.printed_ranks(*interview),
        "Statement, plain answers and picks": bench.printed_ranks("rank", *given(*DESCRIPTION)),
        "Those and 30 chosen comparisons": bench.printed_ranks(*interview, *given(*DESCRIPTION)),
    }
    rows = [
        [name, percent(ranks <= 1, 0), percent(ranks <= 20, 0), f"{ranks.median():.0f}"]
        for name, ranks in results.items()
    ]
    header = ["The witness gives", "First, %", "In the top 20, %", "Median rank"]
    kinds = [Searched.DESCRIPTION, Searched.COMPARISONS]
    publish(
        "everyday", Table(f"Where the right person ranks. {WITNESSES}", header, rows, CAVEAT, COMMAND, kinds)
    )


def wrong_descriptors(bench: Bench) -> None:
    rng = np.random.default_rng(0)

    def mistaken(witnesses: Witnesses) -> Witnesses:
        spoilt = {}
        for name, witness in witnesses.items():
            ratings = dict(witness.descriptors)
            for key in rng.choice(list(ratings), 2, replace=False):
                ratings[key] = float(
                    rng.choice([step for step in range(1, 8) if abs(step - ratings[key]) >= 2])
                )
            spoilt[name] = replace(witness, descriptors=ratings)
        return spoilt

    rows = []
    for name, kinds in (
        ("Statement, plain answers and picks", DESCRIPTION),
        ("Plain answers alone", ["descriptors"]),
    ):
        witnesses = bench.witnesses(*kinds)
        sound = bench.ranks(witnesses) <= 20
        found = sum((bench.ranks(mistaken(witnesses)) <= 20) / 3 for _ in range(3))
        rows.append([name, percent(sound, 0), percent(found, 0), percent((sound - found) / sound.mean(), 0)])
    measured = (
        "On everyday, two of each witness's nine plain answers are replaced by a rating at least two steps "
        "away, drawn at random three times."
    )
    header = ["The witness gives", "In the top 20, %", "With two wrong, %", "Share lost, %"]
    publish("everyday-wrong-answers", Table(measured, header, rows, "The mistakes are simulated.", COMMAND))


def honesty(bench: Bench) -> None:
    described = bench.witnesses(*DESCRIPTION)
    whole = bench.searches(bench.interviewed(described))
    trials = {
        "A statement": bench.searches(bench.witnesses("statements")),
        "260 comparisons": bench.searches(bench.witnesses("answers")),
        "Statement, plain answers and picks": bench.searches(described),
        "The whole interview": whole,
    }
    measured = (
        'The "No useful lead" notice should show in 9 of 10 searches where the person is absent, and the '
        f"stated list should hold them in 9 of 10 where they are present. {WITNESSES}"
    )
    caveat = "These witnesses forget nothing. For one who does, the stated list is too short."
    rows = [outlook_row(name, each) for name, each in trials.items()]
    kinds = [Searched.DESCRIPTION, Searched.COMPARISONS]
    publish("everyday-lists", Table(measured, OUTLOOK_HEADER, rows, caveat, COMMAND, kinds))
    groups(bench, whole)


def groups(bench: Bench, trials: pd.DataFrame) -> None:
    """A target's group is the judge's. Nobody has judged the other faces, so theirs is SemFace's."""
    judged = pd.read_csv(bench.file("judged"), index_col="subject").loc[trials.index]
    faces, scale = bench.ranker.index.faces.select(bench.ranker.index.rows), bench.ranker.weigher.model
    rated = np.rint(scale.centre + scale.unit * faces.mean).clip(1, 7)
    members = {
        name: (
            judged[key].between(*ends, "left"),
            pd.Series(rated[:, COLUMN[key]]).between(*ends, "left").to_numpy(),
        )
        for key, named in GROUPS.items()
        for name, ends in named.items()
    }
    doubt = np.log(faces.sd).mean(axis=1)
    is_poor = doubt > np.quantile(doubt, 0.75)
    members["The quarter with the least sure ratings"] = (
        trials.index.map(bench.ids).isin(faces.ids[is_poor]),
        is_poor,
    )
    rows = []
    for name, (is_target, in_gallery) in members.items():
        ranks, ids = trials["rank"][is_target], faces.ids[in_gallery]
        listed = trials.others.dropna().map(lambda others, ids=ids: np.isin(others, ids).mean())
        shares = f"{100 * is_target.mean():.0f}", f"{100 * in_gallery.mean():.0f}", percent(listed, 0)
        rows.append([name, f"{(ranks > 20).sum()} of {len(ranks)}", percent(ranks > 20, 0), *shares])
    header = [
        "Apparently",
        "Missed from the top 20",
        "Missed, %",
        "Of targets, %",
        "Of the gallery, %",
        "Of those listed in error, %",
    ]
    measured = (
        "Errors by group on everyday, after the whole interview. Those listed in error are the first 20 "
        "who are not the person."
    )
    caveat = (
        "A target's group is a model's judgement of a photo, and any other face's is SemFace's own rating. "
        "The groups are small, and a person in a rare group has fewer look-alikes."
    )
    publish("everyday-groups", Table(measured, header, rows, caveat, COMMAND, [Searched.DESCRIPTION]))


def main() -> None:
    given = options(__doc__)
    with installation(given.home):
        bench = Bench(given.data, "everyday")
        accuracy(bench)
        wrong_descriptors(bench)
        honesty(bench)


if __name__ == "__main__":
    main()
