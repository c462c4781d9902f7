import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

from sketchrnn import Sketch
from sketchrnn.inference.runtime import Runtime
from sketchrnn.inference.sampling import OnnxDecoder
from sketchrnn.network import losses
from sketchrnn.network.export import export
from sketchrnn.network.network import Network
from sketchrnn.network.scan import multiplier
from sketchrnn.network.spatial_features import spatial_features
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.stroke5 import to_stroke5
from sketchrnn.spec import mixture
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import Manifest, ModelFile, model_path
from sketchrnn.training.batches import dropout_mask

SIZES = PRESETS["tiny"]
LINE, DOT = Sketch([[(0, 0), (85, 85), (170, 170), (255, 255)]]), Sketch([[(0, 0)]])
ZIGZAG = Sketch([[(0, 0), (90, 30), (10, 70)], [(200, 255), (30, 9), (77, 140), (5, 5)]])


def randoms(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module")
def network():
    """With every weight random, since start values of 0 and 1 would hide a missing term."""
    network = Network(SIZES, 3)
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

    step = network.decoder.lstm.stepper(context, small_context)
    for got, wanted in zip(
        step(np.hstack([x, keep]), [h, c, u, small_c])[1], expected, strict=True
    ):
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


def drawing_batch(sketches, length):
    rows, count = to_stroke5(Batch.of(sketches), length), len(sketches)
    return {
        "rows": rows,
        "seen": rows,
        "category": np.ones(count, np.int32),
        "size": np.zeros(count, np.int32),
        "latent_kind": np.tile(np.float32([1, 0]), (count, 1)),
        "noise": np.ones((count, SIZES.latent), np.float32),
        "kl_weight": 0.5,
    }


def test_lines_and_dots_give_finite_gradients_that_reach_encoder_and_decoder(network):
    named = {
        n: v for n, v in network.variables.items() if n.startswith(("encoder", "decoder", "latent"))
    }
    with tf.GradientTape() as tape:
        loss = losses.drawing_loss(network, drawing_batch([LINE, DOT], 6), 0.2)["loss"]
    for name, gradient in tape.gradient(loss, {n: v.value for n, v in named.items()}).items():
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf, name


def test_padding_and_batch_mates_change_nothing(network):
    alone = network.encoder(to_stroke5(Batch.of([LINE]), 4))
    np.testing.assert_allclose(
        network.encoder(to_stroke5(Batch.of([ZIGZAG, LINE]), 20))[1:], alone, atol=1e-5
    )
    short, long = (
        losses.drawing_loss(network, drawing_batch([LINE, ZIGZAG], n), 0.2) for n in (8, 20)
    )
    for term in short:
        assert float(long[term]) == pytest.approx(float(short[term]), rel=1e-5)


def test_without_z_the_decoder_starts_from_zero(network):
    state = network.decoder.start(np.int32([2]), np.zeros((1, SIZES.latent + 2), np.float32))
    assert not any(np.any(part) for part in state[:6])


@pytest.mark.parametrize("integers", [False, True])
def test_onnx_equals_keras(network, monkeypatch, integers):
    if not integers:
        monkeypatch.setattr("sketchrnn.network.export._IN_INTEGERS", ())
    manifest = Manifest(abilities=["draw", "encode", "recognize"], sizes=SIZES, categories=[*"abc"])
    runtime = Runtime(ModelFile(manifest, export(network), network.get_weights()))
    rows, category = to_stroke5(Batch.of([ZIGZAG, LINE, DOT])), np.int32([2, 0, 1])
    image = np.random.default_rng(0).integers(0, 256, (3, 48, 48), dtype=np.uint8)
    features, latent = network.encoder(rows).numpy(), randoms(3, SIZES.latent + 2)
    plan = runtime.run("plan", rows=rows, features=features)
    sizes = runtime.run("size", features=features, categories=np.tile(category, (3, 1)))["logits"]
    decoder, steps = OnnxDecoder(runtime), []
    state = decoder.start(category, latent)
    for place in range(rows.shape[1]):
        output, state = decoder.step(rows[:, place].copy(), state)
        steps.append(output)
    for got, wanted in [
        (runtime.run("encode", rows=rows)["logits"], network.stroke_head(features)),
        (runtime.run("look", image=image)["logits"], network.image_head(network.image(image))),
        ([plan["mean"], plan["log_variance"]], network.latent(features, spatial_features(rows))),
        (sizes[range(3), range(3)], network.size(features, category)),
    ]:
        np.testing.assert_allclose(got, wanted, atol=2e-4)
    got, wanted = np.stack(steps, axis=1), network.decoder(rows, category, latent).numpy()
    if integers:
        assert 0 < np.std(got - wanted) < 0.03 * wanted.std()
    else:
        np.testing.assert_allclose(got, wanted, atol=2e-4)


def test_the_layout_shows_where_the_ink_is_and_ignores_jumps():
    rails = Sketch([[(0, 0), (255, 0)], [(0, 255), (255, 255)]])
    picture = spatial_features(to_stroke5(Batch.of([rails]))).numpy()[0, :64].reshape(8, 8)
    assert picture[[0, -1]].min() > 0 > picture[2:-2].max()


def test_the_bundled_weights_fit_the_network():
    file = ModelFile.load(model_path(None))
    network = Network(file.manifest.sizes, len(file.manifest.categories))
    assert {n: tuple(v.shape) for n, v in network.variables.items()} == {
        n: w.shape for n, w in file.weights.items()
    }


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
