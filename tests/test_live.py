"""The live pen, and the latent space."""

import numpy as np
import pytest

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.inference.runtime import Runtime
from sketchrnn.sketch.measure import chamfer, distance_to, resample


def replay(pen, strokes, lift=True):
    for stroke in strokes:
        for index, (x, y) in enumerate(stroke, 1):
            pen.add(x, y, lift=lift and index == len(stroke))


def test_the_ending_is_the_points_so_far_and_then_the_next_stroke(model, half_cat):
    start = half_cat.transformed(3, (-5000, 77))
    pen = model.live("cat", seed=1)
    replay(pen, start.strokes)
    stroke, ending = pen.next_stroke(), pen.ending()
    assert (Sketch(ending.strokes[:3]), ending.word) == (start, "cat")
    assert ending.strokes[3].tolist() == stroke.tolist() == pen.next_stroke().tolist()
    assert 1 <= ending.size / start.size < 2
    assert "cat" in dict(model.recognize(ending, 3))


def test_a_suggestion_holds_still_while_the_pen_follows_it_and_changes_when_it_leaves(model):
    pen = model.live("house", size=300, seed=1)
    pen.add(100, 100)
    first, *rest = pen.ending().strokes[1:]
    path = resample(Sketch([first]), 4).points + np.random.default_rng(0).uniform(-3, 3, 2)
    for x, y in path[1:-1]:
        pen.add(x, y)
        ahead = pen.next_stroke()
        assert ahead[0].tolist() == [x, y]
        assert ahead[1:].tolist() == first[-len(ahead) + 1 :].tolist()
    pen.add(*path[-1], lift=True)
    assert Sketch([*pen.ending().strokes[1:], [(0, 0)]]) == Sketch([*rest, [(0, 0)]])
    pen.add(-400, -400)
    assert pen.next_stroke()[0].tolist() == [-400, -400]


def test_the_suggestion_keeps_up_with_one_large_slow_circle(model):
    pen, turns = model.live(seed=0), np.linspace(0, 5.5, 200)
    ring = 200 * np.column_stack([np.sin(turns), -np.cos(turns)])
    ahead = []
    for x, y in ring:
        pen.add(x, y)
        ahead.append(pen.next_stroke())
    # Its first line goes on along the circle, and never back across the ink.
    onward = [np.dot(a[1] - a[0], a[0] - b) > 0 for a, b in zip(ahead[40:], ring[39:])]
    assert np.mean(onward) > 0.7
    assert np.median([Sketch([a]).size for a in ahead[60:120]]) > 100
    assert distance_to(ring, ahead[-1][:1]).min() == 0


def test_the_work_for_a_point_does_not_grow_with_the_drawing(model, half_cat, monkeypatch):
    pen, calls, run = model.live("cat", size=300), [], Runtime.run
    monkeypatch.setattr(Runtime, "run", lambda *a, **k: calls.append(a[1]) or run(*a, **k))
    counts = []
    for stroke in resample(half_cat, 2).strokes:
        for x, y in stroke:
            pen.add(x, y)
            pen.density()
            counts.append(len(calls))
        pen.add(x, y, lift=True)
    assert np.diff(counts).max() <= 3
    assert "encode" not in calls


@pytest.mark.parametrize("points", [[(500, 500)], [(500, 500), (503, 500)]])
def test_one_or_two_points_give_a_sensible_size(model, points):
    pen = model.live("cat", seed=0)
    replay(pen, [points], lift=False)
    for ending in (pen.ending(), *model.complete(Sketch([points]), category="cat", seed=0)):
        assert 150 < ending.size < 400


def test_the_density_is_in_the_callers_coordinates_and_sums_to_one(model):
    pens = [model.live("square", size=size) for size in (255, 2550)]
    replay(pens[0], [[(0, 0), (0, 240), (100, 240)]], lift=False)
    replay(pens[1], [[(7, 7), (7, 2407), (1007, 2407)]], lift=False)
    small, large = (pen.density() for pen in pens)
    np.testing.assert_allclose(large.means, small.means * 10 + 7, rtol=1e-3, atol=0.1)
    np.testing.assert_allclose(large.covariances, small.covariances * 100, rtol=1e-2)
    grid = np.stack(np.meshgrid(*[np.arange(-200, 600, 1.5)] * 2), axis=-1)
    assert small.pdf(grid).sum() * 1.5**2 == pytest.approx(1, abs=0.05)
    x, y = small.weights @ small.means
    assert x > 130 and 200 < y < 270
    assert small.end < 0.01


def test_a_pen_takes_any_amount_of_ink_and_refuses_nonsense(model):
    pen = model.live(seed=0)
    with pytest.raises(InputError, match="add a point"):
        pen.next_stroke()
    with pytest.raises(InputError, match="NaN"):
        pen.add(0, float("nan"))
    strokes = np.random.default_rng(0).uniform(0, 500, (300, 5, 2))
    replay(pen, strokes)
    assert Sketch(pen.ending().strokes[:300]) == Sketch(strokes)


def test_z_alone_carries_a_drawing(model, house, examples):
    sketches = [house, next(sketchrnn.read(examples / "fish.svg"))]
    z = model.encode(sketches)
    np.testing.assert_allclose(model.encode(house)[0], z[0], atol=1e-3)
    originals = [sketchrnn.simplify(sketch) for sketch in sketches]
    for redrawn, (own, other) in zip(model.decode(z, seed=0), (originals, originals[::-1])):
        assert chamfer(redrawn, own) < 0.7 * chamfer(redrawn, other)
    assert [sketch.word for sketch in model.decode(z, "pig")] == ["pig", "pig"]
    assert (model.encode([]).shape, model.decode(z[:0])) == ((0, z.shape[1]), [])
    with pytest.raises(InputError, match="rows of"):
        model.decode(z[:, 1:])


def test_a_drawing_is_likeliest_as_its_own_category(model, house, half_cat):
    as_house, as_cat = (model.log_likelihood([house, half_cat], word) for word in ("house", "cat"))
    assert (as_house > as_cat).tolist() == [True, False]
    each = model.log_likelihood([house.transformed(9, 4), half_cat], ["house", "cat"])
    np.testing.assert_allclose(each, [as_house[0], as_cat[1]], rtol=1e-3)
