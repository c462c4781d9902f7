"""What each stage of training minimises.

Each function takes a batch of named tensors and returns named terms in nats, with the one to
minimise under "loss".
"""

from collections.abc import Mapping

from keras import ops

from sketchrnn.network.network import Network
from sketchrnn.network.spatial_features import spatial_features
from sketchrnn.sketch.stroke5 import END
from sketchrnn.spec import mixture
from sketchrnn.spec.mixture import Tensor

Tensors = Mapping[str, Tensor]

_SMOOTHING = 0.05  # some drawings are not what their label says
_SIZE_WEIGHT = 0.3
# Sums are divided by a constant, not by the batch's own count, so that a point weighs the same in
# a batch of long drawings as in one of short.
_TYPICAL_POINTS = 42.0


def stroke_loss(network: Network, batch: Tensors) -> Tensors:
    features = network.encoder(batch["seen"])
    terms = _category_terms(network.stroke_head(features), batch["category"])
    size = _size_term(network, features, batch)
    return {**terms, "size": size, "loss": terms["loss"] + _SIZE_WEIGHT * size}


def image_loss(network: Network, batch: Tensors) -> Tensors:
    return _category_terms(network.image_head(network.image(batch["image"])), batch["category"])


def drawing_loss(network: Network, batch: Tensors, free_nats: float) -> Tensors:
    """`offset` and `pen` are for each real point; `kl`, never floored, is for each drawing."""
    rows, kind = batch["rows"], batch["latent_kind"]  # kind: the two flags that follow z
    given = ops.sum(kind, axis=-1, keepdims=True)
    terms, extra = {}, 0.0
    z = ops.zeros_like(batch["noise"])
    if network.encodes:
        features = network.encoder(batch["seen"])
        mean, log_variance = network.latent(features, spatial_features(batch["seen"]))
        z = (mean + ops.exp(log_variance / 2) * batch["noise"]) * given
        # KL(N(μ, σ²) || N(0, 1)) = (μ² + σ² - 1 - log σ²) / 2
        each = ops.sum(mean * mean + ops.exp(log_variance) - 1 - log_variance, axis=-1) / 2
        kl = ops.sum(each * given[:, 0]) / ops.maximum(ops.sum(given), 1)
        floored = ops.maximum(kl, free_nats * network.sizes.latent)
        terms = {"kl": kl, "size": _size_term(network, features, batch)}
        extra = batch["kl_weight"] * floored * ops.mean(given) + terms["size"]

    latent = ops.concatenate([z, kind], axis=-1)
    output = network.decoder(rows[:, :-1], batch["category"], latent, batch.get("keep"))
    real = 1 - rows[:, :-1, END]  # each real point predicts one row, the last of them the end
    offset, pen = (ops.sum(nats * real) for nats in mixture.nll(ops, output, rows[:, 1:]))
    loss = ((offset + pen) / rows.shape[0] + extra) / _TYPICAL_POINTS
    return {"loss": loss, "offset": offset / ops.sum(real), "pen": pen / ops.sum(real), **terms}


def _category_terms(logits: Tensor, category: Tensor) -> Tensors:
    log_p = ops.log_softmax(logits)
    nats = -ops.mean(ops.sum(log_p * ops.one_hot(category, logits.shape[-1]), axis=-1))
    right = ops.mean(ops.cast(ops.equal(ops.argmax(logits, axis=-1), category), "float32"))
    loss = (1 - _SMOOTHING) * nats - _SMOOTHING * ops.mean(log_p)
    return {"loss": loss, "category": nats, "top1": right}


def _size_term(network: Network, features: Tensor, batch: Tensors) -> Tensor:
    logits = network.size(features, batch["category"])
    return ops.mean(ops.sparse_categorical_crossentropy(batch["size"], logits, from_logits=True))
