"""The decoder: given a category, perhaps z, and the rows so far, a mixture over the next row."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import keras
from keras import layers, ops

from sketchrnn.network.features import HALF_BOX, MOVE_FEATURES, move_features
from sketchrnn.network.hyper_lstm import HyperLSTM
from sketchrnn.network.scan import scan
from sketchrnn.sketch.stroke5 import END, LIFT
from sketchrnn.spec import mixture
from sketchrnn.spec.config import Sizes
from sketchrnn.spec.mixture import Tensor

_TRAIL = 8


def follow_pen(row: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
    """Keeps track of where the pen is, so that the LSTM need not add up offsets.

    The state is the way from the pen to the first point, to the start of the stroke and to two
    corners of the ink's box; and whether the pen has just lifted. The output is the LSTM's input.
    """
    trail, lifted = state
    moved = trail - ops.tile(row[:, :2] / HALF_BOX, (1, _TRAIL // 2))
    first, stroke, low, high = ops.split(moved, 4, axis=-1)
    parts = [first, stroke * (1 - lifted), ops.minimum(low, 0), ops.maximum(high, 0)]
    trail = ops.concatenate(parts, axis=-1)
    return ops.concatenate([move_features(row), 2 * trail], axis=-1), [trail, row[:, LIFT:END]]


class Decoder(keras.Layer):
    """`call` scores whole drawings; `start` and `step` are the same sums, one row at a time.

    `latent` is (B, Z + 2): z, then flags for "z is of a whole drawing" and "z is of its beginning".
    All zeros means no z, and gives a zero first state. Rows after a drawing's end are read like any
    others, and reach no earlier output.
    """

    def __init__(self, sizes: Sizes, categories: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mixtures = sizes.mixtures
        self.category = layers.Embedding(
            categories, sizes.category_embedding, _normal(0.3), name="category"
        )
        self.lstm = HyperLSTM(sizes, MOVE_FEATURES + _TRAIL, compute_dtype, name="lstm")
        states, contexts = sum(self.lstm.state_widths), sum(self.lstm.context_widths)
        self.first_state = layers.Dense(states, "tanh", False, _normal(0.001), name="first_state")
        self.from_category = layers.Dense(contexts, None, False, name="from_category")
        self.from_latent = layers.Dense(contexts, None, False, _normal(0.001), name="from_latent")
        self.head = layers.Dense(
            mixture.FIELDS * sizes.mixtures, kernel_initializer=_normal(0.02), name="mixture_head"
        )

    def call(
        self, rows: Tensor, category: Tensor, latent: Tensor, keep: Tensor | None = None
    ) -> Tensor:
        """(B, T, 5) rows to (B, T, 9, M): after each row, the mixture over the next.

        `keep` is (B, T, H), the dropout mask of the candidate values.
        """
        state = self.start(category, latent)
        x = ops.stop_gradient(scan(follow_pen, rows, state[:2], self.lstm.inputs))
        if keep is not None:
            x = ops.concatenate([x, keep], axis=-1)
        units = self.lstm.state_widths[0]
        return self._mixture(scan(self.lstm.stepper(*state[6:]), x, state[2:6], units))

    def start(self, category: Tensor, latent: Tensor) -> list[Tensor]:
        """The state before the first row: two parts for the pen, four of LSTM, two contexts."""
        context = self.from_category(self.category(category)) + self.from_latent(latent)
        joined = ops.concatenate([self.first_state(latent), context], axis=-1)
        edges = [*accumulate(self.lstm.state_widths + self.lstm.context_widths)]
        zeros = ops.zeros_like(joined[:, :_TRAIL])
        return [zeros, zeros[:, :1], *ops.split(joined, edges[:-1], axis=-1)]

    def step(self, row: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Reads one (B, 5) row. Returns the mixture over the next, and the parts that changed."""
        x, pen = follow_pen(row, state[:2])
        h, lstm = self.lstm.stepper(*state[6:])(x, state[2:6])
        return self._mixture(h), [*pen, *lstm]

    def _mixture(self, h: Tensor) -> Tensor:
        return ops.reshape(self.head(h), (*ops.shape(h)[:-1], mixture.FIELDS, self.mixtures))


def _normal(deviation: float) -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=deviation)
