"""What records add to a search on everyday: python -m benchmarks.record_fields [DATA_FOLDER]

LFW has no records, so they are simulated, and so is what each witness says of height and marks.
"""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from benchmarks.everyday import DESCRIPTION
from benchmarks.publishing import publish
from benchmarks.witnesses import Bench, installation, options, percent
from semface_core.attributes import COLUMN
from semface_core.figures import Table

SIGHTING = date(2025, 1, 1)
MARKS, PLACES = ("scar", "tattoo", "mole"), ("cheek", "neck", "forehead", "arm", "hand")


def simulated_records(bench: Bench, rng: np.random.Generator) -> pd.DataFrame:
    """By subject id. A target's age and sex follow the judge, and others' are drawn from their ratings."""
    faces, scale = bench.ranker.index.faces.select(bench.ranker.index.rows), bench.ranker.weigher.model
    drawn = scale.centre + scale.unit * rng.normal(faces.mean, faces.sd)
    rated = pd.DataFrame({key: drawn[:, COLUMN[key]] for key in ("age", "masculinity")}, faces.ids)
    judged = pd.read_csv(bench.file("judged"), index_col="subject").rename(index=bench.ids)
    rated.update(judged[rated.columns].astype(float))
    count, is_male = len(rated), rated.masculinity >= 4
    years = (10 * rated.age + 5 + rng.normal(0, 6, count)).clip(16, 95)
    marks = [f"{rng.choice(MARKS)}, {rng.choice(PLACES)}" if rng.random() < 0.25 else None for _ in years]
    return pd.DataFrame(
        {
            "date_of_birth": [str(SIGHTING - timedelta(365.25 * each)) for each in years],
            "sex": np.where(is_male, "male", "female"),
            "height": np.rint(rng.normal(np.where(is_male, 177, 163), 7)).astype(int),
            "marks": pd.Series(marks, rated.index, object),
        },
        rated.index,
    )


def measure(bench: Bench) -> list[list[str]]:
    from django.db import transaction

    from foundation.caches import clear_personal_caches
    from records.gallery.models import FieldsVersion
    from retrieval.searches.ranker import Ranker

    rng = np.random.default_rng(0)
    records, witnesses = simulated_records(bench, rng), dict(bench.witnesses(*DESCRIPTION))
    for name, subject in bench.targets.itertuples(index=False):
        record = records.loc[bench.ids[subject]]
        guess = 10 * int(rng.normal(record.height, 8) // 10)
        said = {
            "height": [guess, guess + 10],
            "marks": record.marks if record.marks and rng.random() < 0.5 else "",
        }
        witness = witnesses[name]
        witnesses[name] = replace(witness, descriptors={**witness.descriptors, **said}, seen_on=str(SIGHTING))

    without, rows = bench.ranks(witnesses), []
    for name, columns in {
        "No fields": [],
        "Date of birth": ["date_of_birth"],
        "Height": ["height"],
        "Marks": ["marks"],
        "All three": ["date_of_birth", "height", "marks"],
    }.items():
        with transaction.atomic():
            FieldsVersion.objects.bulk_create(
                FieldsVersion(gallery=bench.gallery, subject_id=pk, values=values)
                for pk, values in records[columns].to_dict("index").items()
            )
            clear_personal_caches()
            bench.ranker = Ranker.current(bench.gallery)
            ranks = bench.ranks(witnesses)
            transaction.set_rollback(True)
        gain = (ranks <= 20).astype(int) - (without <= 20)
        rows.append(
            [name, percent(ranks <= 1, 0), percent(ranks <= 20, 0), percent(gain, 0) if columns else ""]
        )
    return rows


def main() -> None:
    given = options(__doc__)
    with installation(given.home):
        rows = measure(Bench(given.data, "everyday"))
    measured = (
        "What simulated records add on everyday to a statement, plain answers and picks, for 150 witnesses "
        "and 2,000 people. A date of birth is the apparent age with an error of 6 years. A witness's height "
        "is the record's with an error of 8 cm. A quarter of people have a mark, which half of witnesses "
        "see. Intervals are 95%."
    )
    caveat = (
        "The records, and the witnesses' heights and marks, are simulated with errors that we assumed. So "
        "this shows how the fields combine, not what real ones are worth. A target's date of birth follows "
        "the same judge as their witness's answers, which flatters it. Old photos are not tested."
    )
    header = ["The records hold", "First, %", "In the top 20, %", "Gain in the top 20, points"]
    publish("record-fields", Table(measured, header, rows, caveat, "python -m benchmarks.record_fields"))


if __name__ == "__main__":
    main()
