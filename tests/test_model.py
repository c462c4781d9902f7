"""The bundled model, through the Python API."""

import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.inference import selection
from sketchrnn.inference.evaluation import evaluate
from sketchrnn.inference.sampling import Condition
from sketchrnn.inference.variations import slerp
from sketchrnn.parallel import chunks
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer, stroke_lengths
from sketchrnn.spec import mixture
from sketchrnn.spec.model_file import model_path


def top_words(model, sketches):
    return np.array([guesses[0].word for _, guesses in model.recognize_all(sketches, top=1)])


def denser(sketch):
    places = [np.linspace(0, len(s) - 1, 4 * len(s) - 3) for s in sketch.strokes]
    return Sketch(
        np.column_stack([np.interp(at, np.arange(len(s)), axis) for axis in s.T])
        for at, s in zip(places, sketch.strokes)
    )


@pytest.fixture(scope="module")
def valid(data):
    return list(sketchrnn.read(data / "quickdraw/valid"))[::20]


@pytest.mark.parametrize("word", ["cat", "fish", "house"])
def test_the_examples_are_recognised(model, examples, word):
    guesses = model.recognize(next(sketchrnn.read(examples / f"{word}.svg")))
    assert (guesses[0].word, guesses.unknown, len(guesses)) == (word, False, 5)
    assert [p for _, p in guesses] == sorted((p for _, p in guesses), reverse=True)


def test_no_guess_reads_the_label_or_its_batch_mates(model, house, half_cat):
    together = model.probabilities([half_cat, Sketch(house.strokes, "cat"), Sketch([[(1, 1)]])])
    np.testing.assert_allclose(together[1], model.probabilities([house])[0], atol=1e-5)


def test_a_ring_is_more_of_a_circle_unless_it_is_unfinished(model):
    turns = np.linspace(0, 2 * np.pi, 40)
    ring = Sketch([np.column_stack([np.sin(turns), -np.cos(turns)])])
    usual, begun = (dict(model.recognize(ring, 345, unfinished=u)) for u in (False, True))
    assert usual["circle"] > begun["circle"] + 0.1
    assert usual["smiley face"] < begun["smiley face"]


def test_generated_drawings_are_recognisable_varied_and_seeded(model):
    drawn = model.generate("Ice_Cream", 12, seed=1)
    assert (
        drawn == model.generate("ice cream", 12, seed=1) != model.generate("ice cream", 12, seed=2)
    )
    assert np.mean(top_words(model, drawn) == "ice cream") > 0.8
    assert {(s.word, s.size, s.points.min()) for s in drawn} == {("ice cream", 255, 0)}
    assert min(chamfer(a, b) for a, b in pairwise(drawn)) > 2


def test_temperature_zero_needs_no_seed(model, half_cat):
    assert model.generate("cat", temperature=0) == model.generate("cat", temperature=0)
    assert model.complete(half_cat, 2, temperature=0) == model.complete(half_cat, 2, temperature=0)


@pytest.mark.parametrize("unconditional", [False, True])
def test_an_ending_keeps_the_strokes_and_adds_more_in_scale(model, half_cat, unconditional):
    sketch = half_cat.transformed(3.7, (-900.25, 40))
    for ending in model.complete(sketch, 9, category="cat", unconditional=unconditional, seed=0):
        assert Sketch(ending.strokes[:3]) == sketch
        assert len(ending.ends) > 3
        assert ending.size < 2.5 * sketch.size
        assert ending.word == "cat"


@pytest.mark.parametrize("size", [0.002, 60, 700])
def test_endings_are_in_proportion(model, half_cat, size):
    scale = size / half_cat.size
    (usual,) = model.complete(half_cat, category="cat", seed=3)
    (scaled,) = model.complete(denser(half_cat).transformed(scale, 5), category="cat", seed=3)
    assert chamfer(scaled.transformed(shift=-5).transformed(1 / scale), usual) < 0.5


def test_endings_follow_the_guesses(model, half_cat):
    opening = Sketch(half_cat.strokes[:1])
    words = [ending.word for ending in model.complete(opening, 9, seed=0)]
    assert words[0] == model.recognize(opening, unfinished=True)[0].word
    assert len(set(words)) > 2


def test_a_pen_that_is_down_draws_on_from_its_tip(model):
    start = Sketch([[(0, 100), (0, 0), (60, 0)]])
    down, up = (
        model.complete(start, category="square", pen=pen, insist=True, seed=0)[0]
        for pen in ("down", "up")
    )
    assert down.strokes[1][0].tolist() == [60, 0] != up.strokes[1][0].tolist()


def test_a_finished_drawing_is_left_alone_unless_you_insist(model, house):
    assert model.complete(house, seed=0) == [house]
    assert model.complete(house, insist=True, seed=0) != [house]


@pytest.mark.parametrize(
    "strokes", [[[(5, 5)]], [[(0, 0), (9, 0)]], np.random.default_rng(0).random((400, 3, 2))]
)
def test_awkward_drawings_go_through_everything(model, strokes):
    sketch = Sketch(strokes)
    assert Sketch(model.complete(sketch, insist=True)[0].strokes[: len(sketch.ends)]) == sketch
    assert [len(model.vary(sketch, 2)), len(model.interpolate(sketch, sketch, 3))] == [2, 3]


def test_variations_and_morphs(model, house, examples):
    fish = next(sketchrnn.read(examples / "fish.svg"))
    assert set(top_words(model, model.vary(fish, 4, seed=0))) == {"fish"}
    assert model.vary(fish, category="whale")[0].word == "whale"
    assert top_words(model, model.interpolate(house, fish, 5, seed=0))[[0, -1]].tolist() == [
        "house",
        "fish",
    ]


@pytest.mark.parametrize("n", [1, 3, 33])
def test_a_list_gives_each_item_its_own_results(model, house, half_cat, n):
    """33 results of 8 candidates do not fit in one batch."""
    starts = [half_cat.transformed(9, 500), house, Sketch(house.strokes[:1]).transformed(0.01)]
    endings = model.complete(starts, n, seed=0)
    for start, own in zip(starts, chunks(endings, n), strict=True):
        assert all(Sketch(ending.strokes[: len(start.ends)]) == start for ending in own)
        assert own[0].word == model.recognize(start, unfinished=True)[0].word
        assert own[0].size < 4 * start.size
    assert endings[n] == house != endings[0]
    words = ["fish"] * n + ["house"] * n
    assert np.mean(top_words(model, model.generate(["fish", "house"], n, seed=0)) == words) > 0.9


def test_a_drawing_does_not_depend_on_the_rest_of_its_batch(model, house, half_cat):
    starts = [Sketch(house.strokes[:2]), half_cat, Sketch(half_cat.strokes[:1])]
    for draw in (partial(model.complete, insist=True), model.vary):
        for start, together in zip(starts, draw(starts, temperature=0)):
            # Of the same size: a product's last bits depend on it, and int8 can magnify them.
            apart = draw([start, house, house], temperature=0)[0]
            assert (apart.word, apart.ends) == (together.word, together.ends)
            np.testing.assert_allclose(apart.points, together.points, atol=0.01 * apart.size)
    assert model.complete([]) == model.vary([]) == model.generate([]) == []


def test_slerp_keeps_its_length_and_survives_equal_ends():
    a, b, shares = np.array([2.0, 0]), np.array([0, 2.0]), np.array([0, 0.5, 1])
    np.testing.assert_allclose(slerp(a, b, shares), [a, [2**0.5] * 2, b], atol=1e-9)
    np.testing.assert_allclose(slerp(a, a, shares), [a] * 3)


def test_selection_passes_over_a_copy(house, half_cat):
    looks = selection.silhouettes(Batch.of([house, house, half_cat]))
    assert selection.pick(np.array([0.9, 0.95, 0.6]), looks, 2) == [1, 2]
    assert selection.share_out(np.array([0.2, 0.7999, 0.0001]), 4) == [1, 1, 0, 1]


def test_threads_share_a_model_and_leave_global_randomness_alone(model, half_cat):
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    fresh = sketchrnn.load()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fresh.complete(half_cat, 2, seed=5), range(4)))
    assert results == [model.complete(half_cat, 2, seed=5)] * 4
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_a_model_from_the_future_says_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.sketchrnn", "w") as archive:
        archive.writestr("manifest.json", '{"format": 99}')
    with pytest.raises(InputError, match="needs a newer sketchrnn"):
        sketchrnn.load(tmp_path / "m.sketchrnn")


def test_the_bundled_model_is_under_24_mb():
    assert model_path(None).stat().st_size < 24e6


def test_evaluation_counts_ranks(model, house):
    ranked = [word for word, _ in model.recognize(house, top=6)]
    result = evaluate(
        model, [Sketch(house.strokes, w) for w in [*ranked, "no such thing"]], quick=True
    )
    assert (result.drawings, result.skipped) == (6, 1)
    assert [result.top1, result.top5, result.map3] == pytest.approx(
        [1 / 6, 5 / 6, (1 + 1 / 2 + 1 / 3) / 6]
    )
    assert result.calibration_error == pytest.approx(model.recognize(house)[0].p - 1 / 6, abs=1e-4)


def test_accuracy_on_real_drawings(model, valid):
    assert evaluate(model, valid, quick=True).top1 > 0.78


@pytest.mark.parametrize("size", [60, 250, 700])
def test_size_place_and_density_do_not_change_the_guess(model, valid, size):
    changed = [denser(sketch).transformed(size / 255, (313, -77)) for sketch in valid]
    assert np.mean(top_words(model, changed) == top_words(model, valid)) >= 0.99


def test_svg_and_png_copies_are_recognised_as_well(model, valid, tmp_path):
    words, scores = np.array([sketch.word for sketch in valid[::4]]), {}
    for kind in ("ndjson", "svg", "png"):
        for number, sketch in enumerate(valid[::4]):
            sketchrnn.write(sketch, tmp_path / kind / f"{number:04}.{kind}")
        scores[kind] = np.mean(top_words(model, sketchrnn.read(tmp_path / kind)) == words)
    assert scores["svg"] == pytest.approx(scores["ndjson"], abs=0.01)
    assert scores["png"] > scores["ndjson"] - 0.1


@pytest.mark.parametrize("expectation", ["after_step", "after_step_zero_start"])
def test_googles_model_matches_its_own_library(data, expectation):
    expected = json.loads((data / "magenta/cat.expected.json").read_text())
    rows = np.array(expected["input_model_units"], np.float32)
    rows[0] *= expectation == "after_step"
    decoder = sketchrnn.load(data / "magenta/cat.gen.json").decoder
    h, c, _ = decoder.start(np.zeros(1, int), Condition())
    outputs = {}
    for number, row in enumerate(rows, 1):
        outputs[str(number)], h, c = decoder.cell(row[None], h, c)
    for number, wanted in expected[expectation].items():
        y = outputs[number][0]
        pi, mu_x, mu_y, log_x, log_y, rho = y[3:].reshape(6, -1)
        got = [softmax(pi), mu_x, mu_y, np.exp(log_x), np.exp(log_y), np.tanh(rho), softmax(y[:3])]
        for name, values in zip(["pi", "muX", "muY", "sigmaX", "sigmaY", "corr", "pen"], got):
            np.testing.assert_allclose(values, wanted[name], atol=1e-4)


def test_googles_models_draw_and_complete(data, model, half_cat):
    butterflies = sketchrnn.load(data / "magenta/butterfly.gen.json").generate(
        n=30, candidates=1, seed=0
    )
    assert (
        np.mean(top_words(model, butterflies) == "butterfly") > 0.6
    )  # scribble with a wrong start token
    cat = sketchrnn.load(data / "magenta/cat.gen.json")
    endings = cat.complete(half_cat, 9, seed=0)
    assert 0.9 < np.median([ending.size for ending in endings]) / half_cat.size < 2
    assert all(stroke_lengths(ending)[3:].sum() > 0 for ending in endings)
    with pytest.raises(InputError, match="only draws"):
        cat.recognize(half_cat)


def test_cooling_leaves_the_pen_alone():
    output = np.zeros((20_000, mixture.FIELDS, 2), np.float32)
    output[:, mixture.PEN :] = np.log([[0.7], [0.2], [0.1]])
    output[:, mixture.WEIGHT], output[:, mixture.MEAN_X] = np.log([0.8, 0.2]), (-9, 9)
    rows = mixture.sample(output, 0.25, np.random.default_rng(0))
    assert rows[:, 2:].mean(axis=0) == pytest.approx([0.7, 0.2, 0.1], abs=0.01)
    assert np.mean(rows[rows[:, 4] == 0, 0] > 0) == pytest.approx(0.04 / 0.68, abs=0.01)
    assert not mixture.sample(output, 1, np.random.default_rng(0), may_end=False)[:, 4].any()
