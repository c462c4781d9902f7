import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from strategies import batches, sketches

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer, distance_to, resample, stroke_lengths
from sketchrnn.sketch.prepare import MODEL_POINTS, normalise, prepare, rdp
from sketchrnn.sketch.render import render
from sketchrnn.sketch.stroke5 import from_stroke5, to_stroke5


def prepared(sketch):
    return prepare(Batch.of([sketch])).sketches()[0]


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        ([], "no strokes"),
        ([[]], "no strokes"),
        ([[(0, float("nan"))]], "NaN"),
        ([[(0, float("inf"))]], "infinite"),
        ([[(0, 1, 2)]], r"\(x, y\)"),
        ([[(0, 1), (2,)]], r"\(x, y\)"),
        ([(0, 1)], r"\(x, y\)"),
    ],
)
def test_bad_strokes_are_refused(strokes, cause):
    with pytest.raises(InputError, match=cause):
        Sketch(strokes)


def test_stroke5_of_a_line_and_a_dot():
    rows = to_stroke5(Batch.of([Sketch([[(1, 1), (4, 5)], [(0, 5)]])]))[0]
    assert rows.tolist() == [[0, 0, 1, 0, 0], [3, 4, 0, 1, 0], [-4, 0, 0, 1, 0], [0, 0, 0, 0, 1]]


@given(batches)
def test_stroke5_goes_there_and_back(drawings):
    for before, after in zip(drawings, from_stroke5(to_stroke5(Batch.of(drawings))).sketches()):
        assert after.ends == before.ends
        np.testing.assert_allclose(after.points + before.points[0], before.points, atol=0.01)


@given(sketches)
def test_simplify_keeps_every_stroke_in_the_box(sketch):
    result = sketchrnn.simplify(sketch)
    assert len(result.ends) == len(sketch.ends)
    assert result.points.min() >= 0
    assert result.points.max() <= 255
    assert np.array_equal(result.points, result.points.round())
    assert result.size >= 251 * (sketch.size > 0)


@given(sketches, st.floats(0.5, 50))
def test_rdp_stays_within_its_tolerance(sketch, tolerance):
    result = rdp(Batch.of([sketch]), tolerance).sketches()[0]
    for before, after in zip(sketch.strokes, result.strokes, strict=True):
        assert distance_to(after, before).min(axis=1).max() <= tolerance + 1e-5


def test_rdp_keeps_ink_that_doubles_back():
    stroke = Sketch([[(0, 0), (100, 0), (20, 0)]])
    assert rdp(Batch.of([stroke]), 2).sketches() == [stroke]


def test_rdp_agrees_with_the_rdp_package():
    peer = pytest.importorskip("rdp")

    def to_line(point, start, end):  # the package's own formula, which NumPy 2 no longer runs
        (ax, ay), (bx, by) = end - start, start - point
        return abs(ax * by - ay * bx) / np.hypot(ax, ay)

    rng = np.random.default_rng(0)
    for _ in range(20):
        stroke = np.cumsum(np.column_stack([rng.uniform(3, 6, 60), rng.normal(0, 2, 60)]), axis=0)
        ours = rdp(Batch.of([Sketch([stroke])]), 2.0).points
        np.testing.assert_array_equal(ours, peer.rdp(stroke, 2.0, to_line))


@given(sketches, st.sampled_from([0.001, 0.37, 11]), st.integers(-999, 999))
def test_size_and_place_do_not_change_the_prepared_drawing(sketch, scale, shift):
    before, after = prepared(sketch), prepared(sketch.transformed(scale, shift))
    assert after.ends == before.ends
    np.testing.assert_allclose(after.points, before.points, atol=1e-3)


@given(batches)
def test_batch_mates_do_not_change_the_prepared_drawing(drawings):
    assert prepare(Batch.of(drawings)).sketches() == [prepared(sketch) for sketch in drawings]


@pytest.mark.parametrize("kind", ["zigzag", "spiral", "dots"])
def test_a_long_drawing_is_simplified_and_not_cut(kind):
    along = np.linspace(0, 1, 50_000 if kind != "dots" else 3_000)
    strokes = {
        "zigzag": [np.column_stack([along * 255, np.arange(len(along)) % 2 * 3])],
        "spiral": [along[:, None] * np.column_stack([np.cos(along * 200), np.sin(along * 200)])],
        "dots": np.column_stack([along, np.sin(along * 9)])[:, None],
    }[kind]
    whole = normalise(Batch.of([Sketch(strokes)])).sketches()[0]
    result = prepared(whole)
    assert len(result.points) <= MODEL_POINTS
    np.testing.assert_allclose(result.points[[0, -1]], whole.points[[0, -1]])
    assert chamfer(result, whole, spacing=4) < 8


def test_a_lone_dot_survives_and_shows():
    dot = Sketch([[(70, 30)]])
    assert prepared(dot) == Sketch([[(0, 0)]])
    assert render(Batch.of([dot]), 48)[0, 22:26, 22:26].max() > 80


def test_cutting_stops_part_way_along_a_line_but_not_along_a_jump():
    batch = Batch.of([Sketch([[(0, 0), (10, 0)], [(0, 8), (10, 8)]])] * 2)
    line, jump = augment.cut(batch, np.array([1.5, 2.5])).sketches()
    assert line == Sketch([[(0, 0), (5, 0)]])
    assert jump == Sketch([[(0, 0), (10, 0)], [(0, 8)]])


@given(batches)
def test_scrambling_keeps_the_ink(drawings):
    chosen = np.arange(len(drawings)) > 0
    results = augment.scramble(Batch.of(drawings), np.random.default_rng(0), chosen).sketches()

    def ink(sketch):
        return sorted(min(stroke.tolist(), stroke[::-1].tolist()) for stroke in sketch.strokes)

    assert results[0] == drawings[0]
    assert list(map(ink, results)) == list(map(ink, drawings))


def test_lengths_and_distances():
    corner = Sketch([[(0, 0), (3, 0), (3, 4)], [(9, 9)]])
    assert stroke_lengths(corner).tolist() == [7, 0]
    assert resample(corner, 1).ends == (8, 9)
    assert chamfer(Sketch([[(0, 0), (9, 0)]]), Sketch([[(0, 2), (9, 2)]])) == 2


def test_raw_drawings_simplify_like_googles(data):
    twins = {s.info["key_id"]: s for s in sketchrnn.read(data / "formats/simplified")}
    raw = [s for s in sketchrnn.read(data / "formats/raw") if s.info["key_id"] in twins]
    assert len(raw) > 40
    assert np.mean([chamfer(sketchrnn.simplify(s), twins[s.info["key_id"]]) for s in raw]) < 1


def test_a_notebook_shows_the_ink(house):
    shown = Image.open(io.BytesIO(house._repr_png_())).convert("L")
    assert (shown.size, shown.getextrema()) == ((200, 200), (0, 255))
