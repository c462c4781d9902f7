"""Learning to find the very object that was drawn, from sketches paired with their photos."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.network.export import to_graph
from sketchrnn.network.retrieval import ShapeEmbedding
from sketchrnn.network.weights import Weights, seeded
from sketchrnn.search.methods.triplet import SIDE, Triplet
from sketchrnn.search.outlines import Outlines
from sketchrnn.search.pairs import Pairs, read_pairs
from sketchrnn.search.summary import Progress
from sketchrnn.sketch import augment
from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Ints
from sketchrnn.spec.config import Tensor
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.step import compute_dtype

_BATCH = 64  # pairs
_PASSES = 40
_MOST_STEPS = 3000
_RATE = 2e-4
_SOFTNESS = 0.06  # of the margin, in cosine
_MEAN_SAMPLE = 512


def learn_pairs(folder: PathLike, model: PathLike | None, on_progress: Progress) -> Triplet:
    """The work of `sketchrnn.learn_pairs`."""
    pairs, base = read_pairs(folder), ModelFile.load(model_path(model))
    if not base.manifest.recognizes:
        raise InputError("learning from pairs starts from a model that recognises drawings")
    rng, count = np.random.default_rng(0), len(pairs.sketches)
    network, weights = _build(base, compute_dtype(Recipe()))
    sample = _views(pairs, rng.permutation(max(count, _MEAN_SAMPLE))[:_MEAN_SAMPLE] % count, rng)
    for adapter, maps in zip(network.adapters, network.features(sample)):
        adapter.means.assign(np.reshape(maps, (2, -1, *maps.shape[1:])).mean(axis=1))

    size = min(_BATCH, count)
    steps = min(_MOST_STEPS, _PASSES * count // size)
    update = _updater(network, steps)
    for step in range(steps):
        chosen = rng.choice(count, size, replace=False)
        update(_views(pairs, chosen, rng), pairs.photo_of[chosen])
        on_progress("learning from pairs", step + 1, steps)

    exact, exact_weights = _build(base, "float32")
    specs = [
        tf.TensorSpec([None, SIDE, SIDE], tf.uint8, "image"),
        tf.TensorSpec([None], name="photo"),
    ]
    graph = to_graph(exact_weights, lambda *inputs: {"embedding": exact(*inputs)}, specs)
    return Triplet.of(graph, weights.get_weights())


def triplet_loss(sketches: Tensor, photos: Tensor, photo_of: Tensor) -> Tensor:
    """Each sketch is an anchor, its photo the positive, and every other photo a negative.

    log(1 + sum of exp(negative - positive)) is a soft hinge on the hardest of those triplets. The
    photos are anchors in turn.
    """
    likeness = ops.matmul(sketches, ops.transpose(photos)) / _SOFTNESS
    positive = ops.sum(sketches * photos, axis=1, keepdims=True) / _SOFTNESS
    same = ops.cast(ops.equal(photo_of[:, None], photo_of), "float32")
    margins = [each - positive - 1e4 * same for each in (likeness, ops.transpose(likeness))]
    return ops.mean(ops.softplus(ops.logsumexp(ops.stack(margins), axis=-1)))


def _build(base: ModelFile, dtype: str) -> tuple[ShapeEmbedding, Weights]:
    with seeded(0):
        network = ShapeEmbedding(base.manifest.sizes, dtype, name="embedding")
        network(np.zeros((1, SIDE, SIDE), "uint8"), np.zeros(1, "float32"))
    weights = Weights([network.image, *network.adapters])
    weights.set_weights(base.weights)
    return network, weights


def _updater(network: ShapeEmbedding, steps: int) -> Callable[[Pixels, Ints], None]:
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(_RATE, steps))
    learning = [weight for adapter in network.adapters for weight in adapter.trainable_weights]
    optimizer.build(learning)

    @tf.function(autograph=False)
    def update(images: Tensor, photo_of: Tensor) -> None:
        flags = np.repeat(np.arange(2, dtype=np.float32), photo_of.shape[0])
        with tf.GradientTape() as tape:
            sketches, photos = ops.split(network(images, flags), 2)
            loss = triplet_loss(sketches, photos, photo_of)
        optimizer.apply(tape.gradient(loss, learning), learning)

    return update


def _views(pairs: Pairs, chosen: Ints, rng: np.random.Generator) -> Pixels:
    """The chosen sketches, then their photos.

    Both of a pair are deformed alike, which makes a new object; then each a little on its own and
    with strokes removed, as another hand would draw it.
    """
    seed, images = rng.integers(1 << 32), []
    for outlines in (pairs.sketches.take(chosen), pairs.photos.take(pairs.photo_of[chosen])):
        alike = np.random.default_rng(seed)
        lines = augment.distort(augment.bend(outlines.framed, alike, 0.025), alike, 0.12, 0.06)
        lines = augment.mirror(lines, alike.random(len(lines)) < 0.5)
        lines = augment.bend(augment.drop_strokes(lines, rng, 0.2), rng, 0.006)
        images.append(Outlines.of_lines(lines).images(SIDE))
    return np.concatenate(images)
