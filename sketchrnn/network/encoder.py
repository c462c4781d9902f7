"""The bidirectional LSTM that sums up a drawing's strokes."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers, ops

from sketchrnn.network.features import HALF_BOX, move_features
from sketchrnn.network.scan import Step, multiplier, scan
from sketchrnn.sketch.stroke5 import END, LIFT
from sketchrnn.spec.config import Tensor

_ABSENT = 1e4  # pushes padding out of reach of a maximum or minimum


class LSTM(keras.Layer):
    """(B, T, C) to (B, T, units), with gates in the order i, j, f, o.

    Unlike Keras's own, it projects its inputs in one matrix product before the loop.
    """

    def __init__(self, units: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.matmul_dtype = compute_dtype
        self.project = layers.Dense(4 * units, name="project")
        self.kernel = self.add_weight((units, 4 * units), "orthogonal", name="kernel")

    def call(self, inputs: Tensor) -> Tensor:
        projected = self.project(ops.transpose(inputs, (1, 0, 2)))
        zeros = ops.zeros_like(projected[0, :, : self.kernel.shape[0]])
        outputs = scan(self._cell, [projected], [zeros, zeros], [self.kernel])
        return ops.transpose(outputs, (1, 0, 2))

    def _cell(self) -> Step:
        times_kernel = multiplier(self.kernel, self.matmul_dtype)

        def step(inputs: Sequence[Tensor], state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
            h, c = state
            i, j, f, o = ops.split(inputs[0] + times_kernel(h), 4, axis=-1)
            c = c * ops.sigmoid(f + 1) + ops.sigmoid(i) * ops.tanh(j)
            h = ops.tanh(c) * ops.sigmoid(o)
            return h, [h, c]

        return step


class StrokeEncoder(keras.Layer):
    """(B, T, 5) stroke-5 to (B, features). End rows are padding, and change nothing."""

    def __init__(self, units: int, features: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.windows = [
            layers.Dense(units // 2, activation="relu", name=f"window_{index}")
            for index in range(2)
        ]
        self.forward = LSTM(units, compute_dtype, name="forward")
        self.backward = LSTM(units, compute_dtype, name="backward")
        self.pool_norm = layers.LayerNormalization(name="pool_norm")
        self.summary = layers.Dense(features, activation="silu", name="summary")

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
        index = ops.cumsum(ops.ones_like(real), axis=1)  # 1 to T
        mirror = ops.relu(1 - ops.abs(index + ops.transpose(index, (0, 2, 1)) - count - 1))
        states = ops.concatenate([self.forward(x), self.backward(ops.matmul(mirror, x))], axis=-1)
        peak = ops.max(states - _ABSENT * (1 - real), axis=1)
        mean = ops.sum(states * real / count, axis=1)
        return self.summary(self.pool_norm(ops.concatenate([peak, mean], axis=-1)))


def _previous(x: Tensor) -> Tensor:
    return ops.pad(x[:, :-1], [[0, 0], [1, 0], [0, 0]])


def _next(x: Tensor) -> Tensor:
    return ops.pad(x[:, 1:], [[0, 0], [0, 1], [0, 0]])
