import io
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from records.gallery.vectors import subject_features
from semface_core import arrays
from semface_core.estimation import bayes, paper
from semface_core.features import Stacked
from semface_core.ratings import simulate

LAYOUTS = st.dictionaries(
    st.text("abc_", min_size=1, max_size=5),
    st.tuples(st.sampled_from(["?", "u1", "i1", "f2", "f4", "i8"]), hnp.array_shapes(min_dims=0, max_dims=3)),
    min_size=1,
)


def with_header_reversed(dump):
    end = 8 + int.from_bytes(dump[:8], "little")
    header = json.dumps(dict(reversed(json.loads(dump[8:end]).items()))).encode()
    return len(header).to_bytes(8, "little") + header + dump[end:]


@given(LAYOUTS, st.integers(1, 4), st.booleans(), st.data())
def test_dumps_load_together_as_they_do_alone(layout, count, has_another_writer, data):
    photos = [{name: data.draw(hnp.arrays(*kind)) for name, kind in layout.items()} for _ in range(count)]
    dumps = list(map(arrays.dump, photos))
    if has_another_writer:
        dumps[-1] = with_header_reversed(dumps[-1])
    stacked = arrays.load_stacked(dumps)
    assert stacked.keys() == layout.keys()
    for name, values in stacked.items():
        np.testing.assert_array_equal(values, np.stack([photo[name] for photo in photos]), strict=True)


@given(LAYOUTS, st.data())
def test_some_arrays_load_without_the_others(layout, data):
    stored = {name: data.draw(hnp.arrays(*kind)) for name, kind in layout.items()}
    wanted = data.draw(st.sets(st.sampled_from(sorted(stored))))
    found = arrays.load_some(io.BytesIO(arrays.dump(stored)), wanted)
    assert found.keys() == wanted
    for name in wanted:
        np.testing.assert_array_equal(found[name], stored[name], strict=True)


@given(st.lists(st.integers(0, 3), max_size=6), st.slices(6))
def test_a_stack_is_cut_like_a_list(counts, cut):
    def numbers(people):
        return [[int(photo["number"]) for photo in person] for person in people]

    stack = Stacked({"number": np.arange(sum(counts))}, np.array(counts, int))
    rows = iter(range(sum(counts)))
    expected = [[next(rows) for _ in range(count)] for count in counts]
    assert numbers(stack) == expected
    assert numbers(stack[cut]) == expected[cut]


def test_both_methods_rate_stored_features_as_they_rate_lists(rated_gallery):
    first, second, *others = rated_gallery.subjects.order_by("-pk")
    second.photos.update(subject=first)
    subjects = [*others[:3], first, *others[3:]]
    listed = [
        [arrays.load(photo.measurement.features) for photo in subject.photos.order_by("created_at")]
        for subject in subjects
    ]
    stored, rng = subject_features([subject.pk for subject in subjects]), np.random.default_rng(0)
    labels = {"nose_width": simulate.comparisons(rng.normal(size=len(subjects)), 200, rng)}
    for method in (bayes, paper):
        model = method.train(listed, labels, rng).model
        np.testing.assert_allclose(
            method.rate(model, stored).mean, method.rate(model, listed).mean, atol=1e-5
        )
    both = [photo["gist_nose"].astype(float) for photo in listed[3]]
    np.testing.assert_allclose(paper.gist_tables(stored)["nose"][3], np.mean(both, axis=0))
