"""What training reads: datasets, their ratings, and the decoder's packed batches."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchrnn import InputError, Recipe, Sketch
from sketchrnn.sketch import measure
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.stroke5 import END, LIFT, from_stroke5, to_stroke5
from sketchrnn.spec.conditioning import NO_CATEGORY, Quality, conditions
from sketchrnn.spec.config import PRESETS
from sketchrnn.training.batches import BatchMaker, DecoderInputs, Packing
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.quality import clearest, rate
from sketchrnn.training.sequences import pack, sequences

SIZES = PRESETS["tiny"]
seeds = st.integers(0, 2**32 - 1)


def scribbles(rng, count, word=None):
    return [
        Sketch([rng.uniform(0, 255, (n, 2)) for n in rng.integers(1, 6, rng.integers(1, 6))], word)
        for _ in range(count)
    ]


@given(seeds)
def test_a_drawing_in_its_own_order_is_its_own_target(seed):
    rng = np.random.default_rng(seed)
    batch = Batch.of(scribbles(rng, 5))
    made, rows = sequences(batch, np.zeros(5, bool), 200, rng), to_stroke5(batch)
    real = rows[:, :-1, END] == 0
    np.testing.assert_allclose(made.rows, rows[:, :-1][real], atol=1e-4)
    np.testing.assert_allclose(made.targets, rows[:, 1:][real], atol=1e-4)


@given(seeds)
def test_in_any_order_each_lift_aims_at_the_earliest_missing_stroke(seed):
    rng = np.random.default_rng(seed)
    sketches = scribbles(rng, 4)
    made = sequences(Batch.of(sketches), np.ones(4, bool), 25, rng)
    assert made.lengths.max() <= 25
    parts = (np.split(x, np.cumsum(made.lengths)[:-1]) for x in (made.rows, made.targets))
    for sketch, rows, targets in zip(sketches, *parts):
        (shown,) = from_stroke5(rows[None]).sketches()
        shown = shown.transformed(shift=sketch.bounds[0] - shown.bounds[0])
        missing = sketch.strokes
        for stroke, end in zip(shown.strokes, shown.ends):
            tips = np.sort(stroke[[0, -1]], axis=0)
            missing = [
                m for m in missing if np.abs(np.sort(m[[0, -1]], axis=0) - tips).max() > 0.01
            ]
            assert targets[end - 1, END] == (not missing)
            if missing:
                np.testing.assert_allclose(
                    stroke[-1] + targets[end - 1, :2], missing[0][0], atol=0.01
                )
                assert targets[end - 1, LIFT] == (len(missing[0]) == 1)
        assert not missing
        # No target is one of the pauses, which are only in what is read.
        goals = (shown.points + targets[:, :2])[:-1]
        assert np.abs(goals[:, None] - sketch.points).max(axis=2).min(axis=1).max(initial=0) < 0.01


@given(st.lists(st.integers(1, 30), min_size=1, max_size=60))
def test_packing_keeps_everything_and_wastes_under_half(lengths):
    groups = pack(np.array(lengths), 30)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    totals = sorted(sum(lengths[index] for index in group) for group in groups)
    assert totals[-1] <= 30
    assert all(total > 15 for total in totals[1:])


def test_batches_have_one_shape_and_the_encoders_see_each_prefix_in_its_own_box(tmp_path):
    rng = np.random.default_rng(0)
    drawings = [Sketch([rng.uniform(0, 255, (n, 2))], "a") for n in rng.integers(5, 30, 200)]
    dataset = replace(Dataset.collect(drawings, tmp_path), quality=rng.random((200, 5)))
    maker = BatchMaker(dataset, SIZES, rng)
    batches = maker.drawings(64, DecoderInputs(Packing.of(dataset, 64, SIZES), True, True, 0))
    halves = [half for _ in range(40) for half in next(batches)]
    assert len({tuple(array.shape for array in half.values()) for half in halves}) == 1
    assert np.mean([half["targets"][..., 2:].sum(axis=-1) for half in halves]) > 0.9
    for rows in (
        halves[0]["prefix"],
        halves[0]["encoded"],
        next(maker.strokes(64, 0.4))[0]["prefix"],
    ):
        np.testing.assert_allclose(from_stroke5(rows).sizes, 255, atol=8)
    with_z = np.concatenate([half["z_owners"].any(axis=1) for half in halves])
    flags = np.concatenate([half["conditions"][:, SIZES.latent] for half in halves])
    unnamed = np.concatenate([half["category"] for half in halves]) == NO_CATEGORY
    assert flags[with_z].all()
    assert unnamed[with_z].mean() == pytest.approx(0.5, abs=0.06)


def test_an_aspect_that_is_left_open_is_zeros():
    ranks = conditions(SIZES, 1, quality=Quality(clarity=0.875))[0, SIZES.latent + 3 :]
    assert ranks.tolist() == [0, 0, 0, 0.5, 0.5] + [0] * 20


def test_crossings_and_wobbles_are_counted():
    cross, tee = (
        [[(0, 50), (100, 50)], [(50, 0), (50, 100)]],
        [[(0, 2), (100, 2)], [(50, 0), (50, 99)]],
    )
    star = [[(50, 0), (80, 100), (0, 35), (100, 35), (20, 100), (50, 0)]]
    kinked = [[(0, 0), (50, 0), (53, 4), (100, 4)], [(0, 50)]]
    batch = Batch.of([Sketch(strokes) for strokes in (cross, tee, star, kinked, [[(1, 1)]])])
    assert measure.crossings(batch).tolist() == [1, 0, 5, 0, 0]
    assert measure.wobbles(batch).tolist() == [0, 0, 0, 1, 0]
    assert measure.ink_lengths(batch)[[0, 3, 4]] == pytest.approx([200, 102, 0])


def test_a_clear_tidy_drawing_ranks_first_and_only_known_categories_are_filtered(
    model, house, tmp_path
):
    rng = np.random.default_rng(0)
    mess = [
        Sketch([rng.uniform(0, 9, (30, 2))], word) for word in ("house", "house", "blob", "blob")
    ]
    dataset = Dataset.collect([mess[0], house, *mess[1:]], tmp_path)
    dataset = replace(dataset, quality=rate(dataset, model))
    best = Quality(*dataset.quality[1])
    assert (best.clarity, best.tidiness) == pytest.approx((5 / 6, 5 / 6))
    assert np.isnan(dataset.quality[3:, 0]).all()
    assert clearest(dataset, 0.3).members.tolist() == [1, 3, 4]
    assert len(clearest(dataset, 0.3, at_least=2)) == 4


def test_the_dataset_is_on_disk_and_counts_what_it_shortens(tmp_path):
    scribble = Sketch([np.random.default_rng(0).uniform(0, 255, (300, 2))], "Hot_Dog")
    dataset = Dataset.collect([scribble], tmp_path, ["hot dog"])
    assert isinstance(dataset.drawings.points, np.memmap)
    assert (dataset.categories, dataset.shortened) == (["hot dog"], 1)
    assert dataset.drawings.lengths.max() <= 200


@pytest.mark.parametrize("known", [[], ["a"], ["b", "A"]])
def test_labels_that_differ_are_never_merged(tmp_path, known):
    words = ["A", "a", "B", "b", "A"]
    dataset = Dataset.collect([Sketch([[(0, 0)]], word) for word in words], tmp_path, known)
    assert [dataset.categories[label] for label in dataset.labels] == words


def test_no_category_is_held_out_whole(tmp_path):
    sketches = [Sketch([[(0, 0)]], str(number % 90)) for number in range(100)]
    training, valid = Dataset.collect(sketches, tmp_path).split(np.random.default_rng(0))
    assert len(np.unique(training.labels[training.members])) == 90
    assert (len(training), len(valid)) == (95, 5)
    assert not set(training.members) & set(valid.members)


@pytest.mark.parametrize("setting", [{"batch": 33}, {"minutes": -1}, {"steps": 0}, {"seed": "1"}])
def test_a_recipe_checks_its_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Recipe(**setting)
