"""The bidirectional LSTM that sums up strokes, and the heads that read its summary."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers, ops

from sketchrnn.network.features import HALF_BOX, move_features
from sketchrnn.network.scan import multiplier, scan
from sketchrnn.sketch.stroke5 import END, LIFT
from sketchrnn.spec import final_size
from sketchrnn.spec.config import Sizes
from sketchrnn.spec.mixture import Tensor

_ABSENT = 1e4  # pushes padding out of reach of a maximum or minimum


class LSTM(keras.Layer):
    """(B, T, C) to (B, T, units), with gates in the order i, j, f, o.

    Unlike Keras's own, it projects its inputs in one matrix product before the loop.
    """

    def __init__(self, units: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.compute_dtype = compute_dtype
        self.project = layers.Dense(4 * units, name="project")
        self.kernel = self.add_weight((units, 4 * units), "orthogonal", name="kernel")

    def call(self, inputs: Tensor) -> Tensor:
        times_kernel = multiplier(self.kernel, self.compute_dtype)

        def step(x: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
            h, c = state
            i, j, f, o = ops.split(x + times_kernel(h), 4, axis=-1)
            c = c * ops.sigmoid(f + 1) + ops.sigmoid(i) * ops.tanh(j)
            h = ops.tanh(c) * ops.sigmoid(o)
            return h, [h, c]

        projected = self.project(inputs)
        units = self.kernel.shape[0]
        zeros = ops.zeros_like(projected[:, 0, :units])
        return scan(step, projected, [zeros, zeros], units)


class StrokeEncoder(keras.Layer):
    """(B, T, 5) stroke-5 to (B, features). End rows are padding, and change nothing."""

    def __init__(self, sizes: Sizes, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.windows = [
            layers.Dense(sizes.encoder // 2, activation="relu", name=f"window_{index}")
            for index in range(2)
        ]
        self.forward = LSTM(sizes.encoder, compute_dtype, name="forward")
        self.backward = LSTM(sizes.encoder, compute_dtype, name="backward")
        self.pool_norm = layers.LayerNormalization(name="pool_norm")
        self.summary = layers.Dense(sizes.features, activation="silu", name="summary")

    def call(self, rows: Tensor) -> Tensor:
        real = 1 - rows[..., END:]  # (B, T, 1)
        position = ops.cumsum(rows[..., :2], axis=1)  # padding stays at the last point
        centre = (ops.max(position, 1, keepdims=True) + ops.min(position, 1, keepdims=True)) / 2
        jumped = _previous(rows[..., LIFT:END])
        x = ops.concatenate([move_features(rows), (position - centre) / HALF_BOX, jumped], axis=-1)
        for window in self.windows:  # convolutions three points wide
            x = x * real
            x = window(ops.concatenate([_previous(x), x, _next(x)], axis=-1))

        # Each drawing is reversed within its own length, so both LSTMs meet padding last and need
        # no mask. Pooling ignores order, so the backward outputs need not be turned round again.
        count = ops.sum(real, axis=1, keepdims=True)
        place = ops.cumsum(ops.ones_like(real), axis=1)  # 1 to T
        mirror = ops.relu(1 - ops.abs(place + ops.transpose(place, (0, 2, 1)) - count - 1))
        states = ops.concatenate([self.forward(x), self.backward(ops.matmul(mirror, x))], axis=-1)
        peak = ops.max(states - _ABSENT * (1 - real), axis=1)
        mean = ops.sum(states * real / count, axis=1)
        return self.summary(self.pool_norm(ops.concatenate([peak, mean], axis=-1)))


class LatentHead(keras.Layer):
    """Encoder features and the layout to the mean and log variance of z."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = layers.Dense(sizes.features, name="hidden")
        self.from_layout = layers.Dense(sizes.features, use_bias=False, name="from_layout")
        self.moments = layers.Dense(
            2 * sizes.latent,
            kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
            name="moments_head",
        )

    def call(self, features: Tensor, layout: Tensor) -> tuple[Tensor, Tensor]:
        hidden = ops.silu(self.hidden(features) + self.from_layout(layout))
        mean, log_variance = ops.split(self.moments(hidden), 2, axis=-1)
        return mean, ops.clip(log_variance, -12, 4)  # so that its exponential stays finite


class SizeHead(keras.Layer):
    """Encoder features and a category to logits over the classes of `final_size`."""

    def __init__(self, sizes: Sizes, categories: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = layers.Dense(sizes.features // 4, name="hidden")
        self.category = layers.Embedding(categories, sizes.features // 4, name="category")
        self.classes = layers.Dense(final_size.CLASSES, name="classes_head")

    def call(self, features: Tensor, category: Tensor) -> Tensor:
        return self.classes(ops.silu(self.hidden(features) + self.category(category)))


def _previous(x: Tensor) -> Tensor:
    return ops.pad(x[:, :-1], [[0, 0], [1, 0], [0, 0]])


def _next(x: Tensor) -> Tensor:
    return ops.pad(x[:, 1:], [[0, 0], [0, 1], [0, 0]])
