"""The decoder: given a category, conditions and the rows so far, a mixture over the next row."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers, ops

from sketchrnn.network.blocks import Blocks
from sketchrnn.network.features import HALF_BOX, MOVE_FEATURES, PEN_FEATURES, PenTracker
from sketchrnn.network.hyper_lstm import HyperLSTM
from sketchrnn.network.scan import Step, fused, scan
from sketchrnn.spec import mixture
from sketchrnn.spec.config import Sizes, Tensor


class State(NamedTuple):
    """Every tensor has a row for each drawing."""

    pen: list[Tensor]  # of the `PenTracker`
    lstm: list[Tensor]
    contexts: list[Tensor]  # the HyperLSTM's, then the blocks'; they never change


class Decoder(keras.Layer):
    """`call` scores packed drawings; `start` and `step` are the same sums, one row at a time.

    The category, which may be `NO_CATEGORY`, and the vector of `spec.conditioning` act through the
    contexts. Those are linear in both, so blending two states blends their categories.
    """

    def __init__(self, sizes: Sizes, categories: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mixtures = sizes.mixtures
        self.pen = PenTracker(sizes.waves)
        self.category = layers.Embedding(
            categories, sizes.category_embedding, _normal(0.3), name="category"
        )
        self.lstm = HyperLSTM(sizes, PEN_FEATURES, compute_dtype, name="lstm")
        self.context_widths: tuple[int, ...] = (self.lstm.context_width,)
        self.blocks = self.first_state = None
        if sizes.blocks:
            self.blocks = Blocks(sizes, sizes.decoder + PEN_FEATURES, compute_dtype, name="blocks")
            self.context_widths += self.blocks.context_widths
        else:  # as in the paper; with no z it gives zeros
            states = sum(self.lstm.state_widths)
            self.first_state = layers.Dense(
                states, "tanh", False, _normal(0.001), name="first_state"
            )
        contexts = sum(self.context_widths)
        self.from_category = layers.Dense(contexts, None, False, name="from_category")
        self.from_latent = layers.Dense(contexts, None, False, _normal(0.001), name="from_latent")
        self.head = layers.Dense(
            mixture.FIELDS * sizes.mixtures, kernel_initializer=_normal(0.02), name="mixture_head"
        )

    def call(
        self,
        rows: Tensor,
        owners: Tensor,
        category: Tensor,
        conditions: Tensor,
        keep: Tensor | None = None,
    ) -> Tensor:
        """(T, B, 5) rows to (T * B, 9, M): after each row, the mixture over the next.

        A column holds drawings end to end. `owners` is (T, B), and says which of the D drawings
        each row is of; `category` and `conditions` are theirs. `keep` is (T, B, H), the dropout
        mask of the LSTM's candidate values.
        """
        first, flat = self.start(category, conditions), ops.ravel(owners)
        same = ops.cast(ops.equal(owners[1:], owners[:-1]), "float32")
        same = ops.pad(same, [[1, 0], [0, 0]])[..., None]  # 0 where a drawing begins

        def zeros(widths: Sequence[int]) -> list[Tensor]:
            return [ops.zeros((ops.shape(rows)[1], width)) for width in widths]

        def by_time(x: Tensor) -> Tensor:
            return ops.reshape(x, (*ops.shape(owners), x.shape[-1]))

        def track(inputs: Sequence[Tensor], state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
            row, same = inputs
            features, state = self.pen.step(row, [part * same for part in state])
            if self.blocks:
                features = ops.concatenate([features, self.pen.view(state)], axis=-1)
            return features, state

        def make_recur() -> Step:
            cell = self.lstm.cell()

            def recur(inputs: Sequence[Tensor], state: Sequence[Tensor]) -> Any:
                x, same, *others = inputs
                state = [part * same for part in state]
                if self.first_state:
                    starts = _split(others.pop(0) * (1 - same), self.lstm.state_widths)
                    state = list(map(ops.add, state, starts))
                return cell(x, state, *others)

            return recur

        tracked = scan(lambda: track, [rows, same], zeros(self.pen.state_widths))
        tracked = ops.stop_gradient(ops.reshape(tracked, (-1, tracked.shape[-1])))
        features, view = tracked[:, :PEN_FEATURES], tracked[:, PEN_FEATURES:]
        inputs = [by_time(_add_rows(self.lstm.project(features), first.contexts[0], flat)), same]
        if self.first_state:
            inputs.append(ops.take(ops.concatenate(first.lstm, axis=-1), owners, axis=0))
        if keep is not None:
            inputs.append(keep)
        h = scan(make_recur, inputs, zeros(self.lstm.state_widths), self.lstm.recurrent_weights)
        h = ops.reshape(h, (-1, self.lstm.state_widths[0]))
        return self._mixture(h, features, view, first.contexts, flat)

    def start(self, category: Tensor, conditions: Tensor) -> State:
        """The state before the first row."""
        named = ops.cast(category >= 0, "float32")[:, None]
        embedding = self.category(ops.maximum(category, 0)) * named
        context = self.from_category(embedding) + self.from_latent(conditions)
        zero = ops.zeros_like(named)
        pen = [ops.tile(zero, (1, width)) for width in self.pen.state_widths]
        lstm = [ops.tile(zero, (1, width)) for width in self.lstm.state_widths]
        if self.first_state:
            lstm = _split(self.first_state(conditions), self.lstm.state_widths)
        return State(pen, lstm, _split(context, self.context_widths))

    def step(self, row: Tensor, state: State) -> tuple[Tensor, State]:
        """Reads one (B, 5) row. Returns the mixture over the next, and the new state."""
        features, pen = self.pen.step(row, state.pen)
        h, lstm = self.lstm.cell()(self.lstm.project(features) + state.contexts[0], state.lstm)
        view = self.pen.view(pen) if self.blocks else None
        return self._mixture(h, features, view, state.contexts), State(pen, lstm, state.contexts)

    def _mixture(
        self, h: Tensor, features: Tensor, view: Tensor, contexts: list[Tensor], *owners: Tensor
    ) -> Tensor:
        if self.blocks:
            core = ops.concatenate([h, features], axis=-1)
            h = ops.cast(self.blocks.call(core, view, contexts[1:], *owners), "float32")
            output = self.head(h) + ops.matmul(features, _anchors(self.mixtures))
        else:
            output = self.head(h)
        return ops.reshape(output, (-1, mixture.FIELDS, self.mixtures))


@fused
def _add_rows(x: Tensor, table: Tensor, index: Tensor) -> Tensor:
    return x + ops.take(table, index, axis=0)


def _anchors(mixtures: int) -> np.ndarray:
    """(PEN_FEATURES, 9 * M): starts some components' means from a place on the page, not the pen.

    A quarter start from the centre of the ink's box, which suits jumps, and an eighth from the
    start of the stroke, which suits closing a shape.
    """
    table = np.zeros((PEN_FEATURES, mixture.FIELDS, mixtures), np.float32)
    _, stroke, low, high = table[MOVE_FEATURES:].reshape(4, 2, mixture.FIELDS, mixtures)
    scale, centred = HALF_BOX / 2 / mixture.UNIT, mixtures // 4
    for axis, mean in enumerate((mixture.MEAN_X, mixture.MEAN_Y)):
        low[axis, mean, :centred] = high[axis, mean, :centred] = scale / 2
        stroke[axis, mean, centred : centred + mixtures // 8] = scale
    return table.reshape(PEN_FEATURES, -1)


def _split(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    return ops.split(x, [*accumulate(widths)][:-1], axis=-1) if len(widths) > 1 else [x]


def _normal(deviation: float) -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=deviation)
