"""What each stage of training minimises. Equations are those of Ha and Eck (2017).

Each function takes a batch of named tensors and returns named metrics in nats, with the one to
minimise under "loss".
"""

from collections.abc import Mapping

from keras import ops

from sketchrnn.network.network import Network
from sketchrnn.network.scan import fused
from sketchrnn.spec import mixture
from sketchrnn.spec.config import Tensor

Tensors = Mapping[str, Tensor]

_SMOOTHING = 0.05  # some drawings are not what their label says
_SIZE_WEIGHT = 0.3


def stroke_loss(network: Network, batch: Tensors) -> Tensors:
    features = network.encoder(batch["prefix"])
    metrics = _category_metrics(network.stroke_head(features), batch["category"])
    size = _size_nll(network, features, batch["category"], batch["size"])
    return {**metrics, "size": size, "loss": metrics["loss"] + _SIZE_WEIGHT * size}


def image_loss(network: Network, batch: Tensors) -> Tensors:
    return _category_metrics(network.image_head(network.image(batch["image"])), batch["category"])


def drawing_loss(network: Network, batch: Tensors, free_nats: float) -> Tensors:
    """The reconstruction loss (equation 9) plus the weighted KL (10 and 11), for each point.

    `offset` and `pen` are for each point; `kl`, never floored, is for each drawing that has a z.
    """
    metrics, extra, conditions = {}, 0.0, batch["conditions"]
    if "encoded" in batch:
        mean, log_variance = network.posterior(batch["encoded"])
        z = mean + ops.exp(log_variance / 2) * batch["noise"]
        z = ops.matmul(batch["z_owners"], z)  # (D, K) one-hot; a drawing with no z gets zeros
        conditions += ops.pad(z, [[0, 0], [0, conditions.shape[1] - z.shape[1]]])
        # KL(N(μ, σ²) || N(0, 1)) = (μ² + σ² - 1 - log σ²) / 2
        kl = ops.mean(ops.sum(mean * mean + ops.exp(log_variance) - 1 - log_variance, axis=-1)) / 2
        floored = ops.maximum(kl, free_nats * network.sizes.latent)
        metrics["kl"], extra = kl, batch["kl_weight"] * floored * ops.sum(batch["z_owners"])
    if "prefix" in batch:
        features = network.encoder(batch["prefix"])
        metrics["size"] = _size_nll(network, features, batch["prefix_category"], batch["size"])
        extra += metrics["size"] * features.shape[0]

    inputs = (batch["rows"], batch["owners"], batch["category"], conditions, batch.get("keep"))
    targets = ops.reshape(batch["targets"], (-1, 5))
    offset, pen, points = _total_nll(network.decoder.call(*inputs), targets)
    loss = (offset + pen + extra) / points
    return {"loss": loss, "offset": offset / points, "pen": pen / points, **metrics}


@fused
def _total_nll(output: Tensor, targets: Tensor) -> list[Tensor]:
    """Summed over the targets, and then their count. Padding is all zeros."""
    targets = ops.stop_gradient(targets)
    real = ops.sum(targets[:, 2:], axis=-1)
    return [*(ops.sum(nats * real) for nats in mixture.nll(ops, output, targets)), ops.sum(real)]


def _category_metrics(logits: Tensor, category: Tensor) -> Tensors:
    log_p = ops.log_softmax(logits)
    nats = -ops.mean(ops.sum(log_p * ops.one_hot(category, logits.shape[-1]), axis=-1))
    right = ops.mean(ops.cast(ops.equal(ops.argmax(logits, axis=-1), category), "float32"))
    loss = (1 - _SMOOTHING) * nats - _SMOOTHING * ops.mean(log_p)
    return {"loss": loss, "category": nats, "top1": right}


def _size_nll(network: Network, features: Tensor, category: Tensor, size: Tensor) -> Tensor:
    logits = network.size(features, category)
    return ops.mean(ops.sparse_categorical_crossentropy(size, logits, from_logits=True))
