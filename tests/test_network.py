from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from conftest import RELEASED
from msgspec import structs
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

from sketchrnn import InputError, Sketch
from sketchrnn.inference.runtime import Runtime
from sketchrnn.inference.sampling import Condition, OnnxDecoder
from sketchrnn.network import losses
from sketchrnn.network.export import export
from sketchrnn.network.features import PenTracker
from sketchrnn.network.network import Network
from sketchrnn.network.scan import compiling, multiplier
from sketchrnn.network.spatial_features import spatial_features
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.stroke5 import flat_stroke5, to_stroke5
from sketchrnn.spec import mixture
from sketchrnn.spec.conditioning import NO_CATEGORY, WHOLE, Quality, conditions
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import Manifest, ModelFile, model_path
from sketchrnn.training.batches import BatchMaker, DecoderInputs, Packing, dropout_mask
from sketchrnn.training.dataset import Dataset

pytestmark = pytest.mark.slow

SIZES = structs.replace(PRESETS["tiny"], mixtures=8, blocks=2)
PLAIN = structs.replace(SIZES, blocks=0, block_width=0, waves=0, posterior=0)
LINE, DOT = Sketch([[(0, 0), (85, 85), (170, 170), (255, 255)]]), Sketch([[(0, 0)]])
ZIGZAG = Sketch([[(0, 0), (90, 30), (10, 70)], [(200, 255), (30, 9), (77, 140), (5, 5)]])


def randoms(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module", params=[SIZES, PLAIN], ids=["blocks", "paper"])
def network(request):
    """With every weight random, since initial values of 0 and 1 would hide a missing term."""
    network = Network(request.param, 3)
    weights = network.get_weights().items()
    network.set_weights(
        {n: w + 0.2 * randoms(*w.shape, seed=i) for i, (n, w) in enumerate(weights)}
    )
    return network


def test_the_cell_follows_the_papers_equations(network):
    w = {name.removeprefix("decoder/lstm/"): value for name, value in network.get_weights().items()}
    widths = (15, 32, 32, 8, 8, 128, 32)
    x, h, c, u, small_c, context, small_context = (
        randoms(2, n, seed=i) for i, n in enumerate(widths)
    )
    keep = dropout_mask(h.shape, 0.5, np.random.default_rng(0))

    def lstm(cell, pre, c, keep=1):
        def norm(v, name):
            v = (v - v.mean(1, keepdims=True)) / np.sqrt(v.var(1, keepdims=True) + 1e-3)
            return v * w[f"{cell}/gain_{name}"] + w[f"{cell}/bias_{name}"]

        i, j, f, o = map(norm, np.split(pre, 4, axis=1), "ijfo")
        c = c * expit(f + 1) + expit(i) * np.tanh(j) * keep
        return np.tanh(norm(c, "c")) * expit(o), c

    small = x @ w["small_input_kernel"] + small_context + np.hstack([h, u]) @ w["small_kernel"]
    new_u, new_small_c = lstm("small_gates", small, small_c)
    a, bias = np.split(w["embedding"], 12, axis=1), [*np.split(w["embedding_bias"], 8), 0, 0, 0, 0]
    parts = [(new_u @ a[k] + bias[k]) @ w[f"embedding_expand_{k}"] for k in range(12)]
    scale_x, scale_h, shift = np.split(np.hstack(parts), 3, axis=1)
    pre = (
        scale_x * (x @ w["input_kernel"] + context)
        + scale_h * (h @ w["kernel"])
        + shift
        + w["bias"]
    )
    expected = [*lstm("gates", pre, c, keep), new_u, new_small_c]

    cell = network.decoder.lstm
    projected = cell.project(x) + np.hstack([context, small_context])
    _, state = cell.cell()(projected, [h, c, u, small_c], keep)
    for got, wanted in zip(state, expected, strict=True):
        np.testing.assert_allclose(got, wanted, atol=2e-5)


def test_the_fast_product_has_the_true_gradient():
    x, kernel, weights = tf.constant(randoms(3, 4)), tf.constant(randoms(4, 5)), randoms(3, 5)
    with tf.GradientTape() as tape:
        tape.watch([x, kernel])
        total = tf.reduce_sum(multiplier(kernel, "float32")(x) * weights)
    to_x, to_kernel = tape.gradient(total, [x, kernel])
    np.testing.assert_allclose(to_x, weights @ kernel.numpy().T, atol=1e-5)
    np.testing.assert_allclose(to_kernel, x.numpy().T @ weights, atol=1e-5)


@pytest.mark.parametrize("xp", [np, keras.ops])
@pytest.mark.parametrize("row", [(12, -30, 1, 0, 0), (-50, 4, 0, 1, 0), (0, 0, 0, 0, 1)])
def test_the_loss_is_scipys_density(xp, row):
    output, pen = randoms(9, 4), row[2:].index(1)
    chances = softmax(output[0]) * softmax(output[6:], axis=0)[pen]
    densities = []
    for _, *mean, log_x, log_y, rho in output[:6].T:
        sx, sy, r = 40 * np.exp(log_x), 40 * np.exp(log_y), 0.999 * np.tanh(rho)
        normal = multivariate_normal(
            40 * np.array(mean), [[sx * sx, r * sx * sy], [r * sx * sy, sy * sy]]
        )
        densities.append(1 if pen == 2 else normal.pdf(row[:2]))
    offset, pen_nats = mixture.nll(xp, output[None], np.array([row], np.float32))
    assert float(pen_nats[0]) == pytest.approx(-np.log(chances.sum()), abs=1e-4)
    assert float(offset[0] + pen_nats[0]) == pytest.approx(-np.log(chances @ densities), abs=1e-4)


def test_extreme_outputs_keep_the_loss_and_its_gradient_finite():
    output = tf.constant(100 * np.sign(randoms(300, 9, 3)))
    rows = np.tile(np.float32([[0, 0, 1, 0, 0], [4e4, -4e4, 0, 1, 0], [0, 0, 0, 0, 1]]), (100, 1))
    with tf.GradientTape() as tape:
        tape.watch(output)
        total = tf.reduce_sum(mixture.nll(keras.ops, output, rows))
    assert np.isfinite(total)
    assert np.isfinite(tape.gradient(total, output)).all()
    assert np.isfinite(mixture.sample(output.numpy(), 1, np.random.default_rng(0))).all()


def gradients(network, tmp_path):
    """The loss of a real batch of lines, dots and zigzags, and its gradient by name."""
    sketches = [Sketch(s.strokes, word) for s, word in zip([LINE, DOT, ZIGZAG] * 4, "abc" * 4)]
    dataset = replace(Dataset.collect(sketches, tmp_path), quality=np.full((12, 5), 0.3))
    inputs = DecoderInputs(Packing.of(dataset, 12, network.sizes), z=True, size=True, dropout=0.2)
    half, _ = next(
        BatchMaker(dataset, network.sizes, np.random.default_rng(0)).drawings(12, inputs)
    )
    names = [n for n in network.variables if not n.startswith(("image", "stroke_head"))]

    @tf.function(autograph=False)
    def run(half):
        weights = {name: tf.identity(network.variables[name].value) for name in names}
        with tf.GradientTape() as tape, network.using(weights):
            tape.watch(weights)
            loss = losses.drawing_loss(network, {**half, "kl_weight": 0.5}, 0.0)["loss"]
        return loss, tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(loss, weights))

    return run(half)


def test_the_hand_written_gradients_equal_a_plain_loops_and_reach_every_weight(network, tmp_path):
    loss, plain = gradients(network, tmp_path)
    with compiling():
        compiled_loss, compiled = gradients(network, tmp_path)
    assert float(compiled_loss) == pytest.approx(float(loss), rel=1e-4)
    for name, gradient in plain.items():
        largest = np.abs(gradient).max()
        assert 0 < largest < np.inf, name
        np.testing.assert_allclose(compiled[name], gradient, atol=5e-3 * largest, err_msg=name)


def test_bfloat16_gives_nearly_the_gradient_of_float32(tmp_path):
    exact, rounded = (Network(SIZES, 3, compute_dtype=dtype) for dtype in ("float32", "bfloat16"))
    rounded.set_weights(exact.get_weights())
    a, b = (
        np.concatenate([np.ravel(g) for g in gradients(each, tmp_path)[1].values()])
        for each in (exact, rounded)
    )
    assert 0 < np.linalg.norm(a - b) < 0.05 * np.linalg.norm(a)


def test_padding_and_batch_mates_do_not_change_the_encoders_summary(network):
    alone = network.encoder(to_stroke5(Batch.of([LINE]), 4))
    np.testing.assert_allclose(
        network.encoder(to_stroke5(Batch.of([ZIGZAG, LINE]), 20))[1:], alone, atol=1e-5
    )


def test_without_z_the_decoder_starts_from_zero(network):
    state = network.decoder.start(np.int32([2]), conditions(network.sizes, 1))
    assert not any(np.any(part) for part in state.pen + state.lstm)


def assert_graphs_match(network, runtime, decoder_error):
    """Keras reads the drawings packed into one column, and the graphs read them row by row."""
    batch, category = Batch.of([ZIGZAG, LINE, DOT]), np.int32([2, 0, 1])
    rows, sizes = to_stroke5(batch), network.sizes
    image = np.random.default_rng(0).integers(0, 256, (3, *[sizes.image_side] * 2), dtype=np.uint8)
    features = network.encoder(rows).numpy()
    posterior = runtime.run(
        "posterior", rows=rows, **{} if sizes.posterior else {"features": features}
    )
    final = runtime.run("predict_size", features=features, categories=np.tile(category, (3, 1)))
    looked = runtime.run("classify_image", image=image)
    for got, wanted in [
        (runtime.run("encode", rows=rows)["logits"], network.stroke_head(features)),
        (looked["logits"], network.image_head(network.image(image))),
        ([posterior["mean"], posterior["log_variance"]], network.posterior(rows)),
        (final["logits"][range(3), range(3)], network.size(features, category)),
    ]:
        np.testing.assert_allclose(got, wanted, atol=1e-3)

    category[1] = NO_CATEGORY if sizes.blocks else 0
    condition = Condition(randoms(3, sizes.latent), WHOLE, True, Quality(0.9, 0.2))
    decoder, steps = OnnxDecoder(runtime), []
    state = decoder.start(category, condition)
    for time in range(rows.shape[1]):
        advanced = decoder.advance(rows[:, time].copy(), state)
        output, state = decoder.step(rows[:, time].copy(), state)
        np.testing.assert_allclose(np.hstack(advanced), np.hstack(state), atol=1e-5)
        steps.append(output)
    got = np.stack(steps, axis=1)[rows[..., 4] == 0]
    packed = flat_stroke5(batch)[:, None], batch.owners[:, None].astype(np.int32)
    wanted = network.decoder.call(*packed, category, conditions(sizes, 3, *condition)).numpy()
    assert np.std(got - wanted) < decoder_error * wanted.std()


@pytest.mark.parametrize("integers", [False, True])
def test_onnx_equals_keras(network, monkeypatch, integers):
    if not integers:
        monkeypatch.setattr("sketchrnn.network.export.use_integers", lambda graph: None)
    abilities = ["draw", "encode", "recognize"]
    manifest = Manifest(abilities=abilities, sizes=network.sizes, categories=[*"abc"])
    runtime = Runtime(ModelFile(manifest, export(network), network.get_weights()))
    assert_graphs_match(network, runtime, 0.04 if integers else 1e-4)


@pytest.mark.parametrize(
    "path", [model_path(None), RELEASED / "tiny.sketchrnn"], ids=["now", "0.1"]
)
def test_keras_with_a_saved_models_weights_equals_its_graphs(path):
    file = ModelFile.load(path)
    network = Network(file.manifest.sizes, len(file.manifest.categories))
    assert network.variables.keys() == file.weights.keys()
    network.set_weights(file.weights)
    assert_graphs_match(network, Runtime(file), 0.03)


def test_weights_of_another_shape_are_refused_except_for_fewer_categories(network):
    fewer = Network(network.sizes, 2).get_weights()
    grown = Network(network.sizes, 3)
    grown.set_weights(fewer)
    np.testing.assert_array_equal(
        grown.get_weights()["image_head/bias"][:2], fewer["image_head/bias"]
    )
    for name, part in [("decoder/lstm/input_kernel", np.s_[1:]), ("stroke_head/kernel", np.s_[1:])]:
        with pytest.raises(InputError, match=name):
            grown.set_weights({name: fewer[name][part]})


def tracked(sketch):
    tracker = PenTracker(24)
    state = [np.zeros((1, width), np.float32) for width in tracker.state_widths]
    for row in flat_stroke5(Batch.of([sketch])):
        features, state = tracker.step(row[None], state)
    return features.numpy()[0], tracker.view(state).numpy()[0]


def test_the_tracker_knows_the_way_to_the_start_and_the_corners():
    ways = np.array([(0, 0), (200, 255), (0, 0), (200, 255)]) - (5, 5)
    np.testing.assert_allclose(tracked(ZIGZAG)[0][7:], ways.ravel() * 4 / 255, atol=1e-5)


def test_the_view_is_of_the_ink_whatever_its_order_and_density():
    a, b, last = *ZIGZAG.strokes, [(120, 120), (140, 100)]
    view = tracked(Sketch([a, b, last]))[1]
    np.testing.assert_allclose(tracked(Sketch([b, a, last]))[1], view, atol=1e-3)
    halved = np.insert(a, 1, a[:2].mean(axis=0), axis=0)
    np.testing.assert_allclose(tracked(Sketch([halved, b, last]))[1], view, atol=1e-3)
    assert np.abs(tracked(Sketch([a, b, [(60, 200)], last]))[1] - view).max() > 0.1


def test_spatial_features_show_where_the_ink_is_and_ignores_jumps():
    rails = Sketch([[(0, 0), (255, 0)], [(0, 255), (255, 255)]])
    picture = spatial_features(to_stroke5(Batch.of([rails]))).numpy()[0, :64].reshape(8, 8)
    assert picture[[0, -1]].min() > 0 > picture[2:-2].max()


def test_dropout_is_the_share_dropped():
    mask = dropout_mask((100_000,), 0.1, np.random.default_rng(0))
    assert np.mean(mask == 0) == pytest.approx(0.1, abs=0.005)
    assert mask.mean() == pytest.approx(1, abs=0.005)
    assert (dropout_mask((1000,), 0, np.random.default_rng(0)) == 1).all()


def test_a_quarter_of_the_temperature_halves_the_spread():
    output = np.zeros((20_000, 9, 1), np.float32)
    output[:, mixture.PEN] = 50
    spreads = [
        mixture.sample(output, t, np.random.default_rng(0))[:, :2].std() for t in (1, 0.25, 0)
    ]
    assert spreads == pytest.approx([40, 20, 0], rel=0.02)
