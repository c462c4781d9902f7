"""The feed-forward blocks that follow the HyperLSTM, and hold most of the decoder's weights.

They have no state, so training runs them on every time step at once, as large matrix products.
"""

from typing import Any

import keras
from keras import ops

from sketchrnn.network.scan import fused, matmul
from sketchrnn.spec.config import Sizes, Tensor

_EXPANSION = 4


class Blocks(keras.Layer):
    """Each adds `down(relu(up(norm(x)))²)` to x. The drawing's context scales and shifts each norm.

    The last norm is the output's.
    """

    def __init__(self, sizes: Sizes, inputs: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width, inner, count = sizes.block_width, _EXPANSION * sizes.block_width, sizes.blocks
        self.matmul_dtype = compute_dtype
        self.context_widths = (2 * width,) * (count + 1)
        self.from_core = self.add_weight((inputs, width), "lecun_normal", name="from_core")
        self.from_view = self.add_weight(
            (5 * sizes.waves, width), keras.initializers.VarianceScaling(0.1), name="from_view"
        )
        self.ups = [
            self.add_weight((width, inner), "lecun_normal", name=f"up_{i}") for i in range(count)
        ]
        self.downs = [
            self.add_weight((inner, width), "zeros", name=f"down_{i}") for i in range(count)
        ]
        self.built = True

    def call(self, core: Tensor, view: Tensor, contexts: list[Tensor], *owners: Tensor) -> Tensor:
        """(N, inputs) and (N, 5 * waves) to (N, block_width).

        Each context has a row for each of the N, or else `owners` says which row each one takes.
        """
        dtype = self.matmul_dtype
        x = ops.cast(matmul(core, self.from_core, dtype), "float32")
        update = matmul(view, self.from_view, dtype)
        for up, down, context in zip(self.ups, self.downs, contexts):
            x, normed = _add_and_norm(x, update, context, *owners)
            update = matmul(_squared_relu(matmul(normed, up, dtype)), down, dtype)
        return _add_and_norm(x, update, contexts[-1], *owners)[1]


@fused
def _add_and_norm(x: Tensor, update: Tensor, context: Tensor, *owners: Tensor) -> list[Tensor]:
    """The new residual stream, and its adaptive RMS norm in the update's precision."""
    x = x + ops.cast(update, "float32")
    scale, shift = ops.split(ops.take(context, *owners, axis=0) if owners else context, 2, axis=-1)
    normed = x * ops.rsqrt(ops.mean(x * x, axis=-1, keepdims=True) + 1e-6)
    return [x, ops.cast(normed * (1 + scale) + shift, update.dtype)]


@fused
def _squared_relu(x: Tensor) -> Tensor:
    positive = ops.relu(x)
    return positive * positive
