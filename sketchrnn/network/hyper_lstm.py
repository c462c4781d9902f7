"""The layer-normalised HyperLSTM cell (Ha, Dai and Le, 2016), with Sketch-RNN's start values.

Gates are in the order i, j (candidate), f, o. They are kept as four (B, H) tensors, which XLA runs
a third faster on a CPU than one (B, 4, H).
"""

from collections.abc import Sequence
from typing import Any

import keras
from keras import initializers, ops

from sketchrnn.network.scan import Step, multiplier
from sketchrnn.spec.config import Sizes
from sketchrnn.spec.mixture import Tensor

_EPSILON = 1e-3


class Gates(keras.Layer):
    """The weights and arithmetic of a layer-normalised LSTM, given its four pre-activations."""

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        names = [*"ijfo", "c"]
        self.gains = [self.add_weight((units,), "ones", name=f"gain_{name}") for name in names]
        self.biases = [self.add_weight((units,), "zeros", name=f"bias_{name}") for name in names]
        self.built = True

    def advance(self, gates: Sequence[Tensor], c: Tensor, keep: Tensor = 1.0) -> list[Tensor]:
        """Returns the new h and c. `keep` is the dropout mask of the candidate."""
        i, j, f, o = (self._norm(gate, index) for index, gate in enumerate(gates))
        c = c * ops.sigmoid(f + 1) + ops.sigmoid(i) * ops.tanh(j) * keep
        return [ops.tanh(self._norm(c, 4)) * ops.sigmoid(o), c]

    def _norm(self, x: Tensor, index: int) -> Tensor:
        """Spelt with a power and a division, which ONNX Runtime knows and runs as one step."""
        centred = x - ops.mean(x, axis=-1, keepdims=True)
        variance = ops.mean(ops.power(centred, 2.0), axis=-1, keepdims=True)
        return centred / ops.sqrt(variance + _EPSILON) * self.gains[index] + self.biases[index]


class HyperLSTM(keras.Layer):
    """The state is h, c and the small cell's h and c, of the widths in `state_widths`."""

    def __init__(self, sizes: Sizes, inputs: int, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        units, small, embedding = sizes.decoder, sizes.hyper, sizes.hyper_embedding
        self.inputs = inputs
        self.compute_dtype = compute_dtype
        self.state_widths = (units, units, small, small)
        self.context_widths = (4 * units, 4 * small)
        self.input_kernel = self.add_weight((inputs, 4 * units), name="input_kernel")
        self.kernel = self.add_weight((units, 4 * units), _orthogonal_gates, name="kernel")
        self.small_input_kernel = self.add_weight((inputs, 4 * small), name="small_input_kernel")
        self.small_kernel = self.add_weight(
            (units + small, 4 * small), "orthogonal", name="small_kernel"
        )
        # Twelve embeddings: for each gate, one scales the input, one scales h, and one shifts.
        self.embed = self.add_weight((small, 12 * embedding), _embed_start, name="embedding")
        self.embed_bias = self.add_weight((8 * embedding,), "ones", name="embedding_bias")
        self.expand = [
            self.add_weight(
                (embedding, units),
                initializers.Constant(0.1 / embedding if index < 8 else 0),
                name=f"embedding_expand_{index}",
            )
            for index in range(12)
        ]
        self.bias = self.add_weight((4 * units,), "zeros", name="bias")
        self.gates = Gates(units, name="gates")
        self.small_gates = Gates(small, name="small_gates")
        self.built = True

    def stepper(self, context: Tensor, small_context: Tensor) -> Step:
        """Returns the step function for a batch.

        The contexts are the constant part of the input (category and z), already multiplied by
        its share of each cell's input matrix. For dropout, the step's input ends with H more
        columns, which are the candidate's mask.
        """
        times_kernel = multiplier(self.kernel, self.compute_dtype)
        times_small_kernel = multiplier(self.small_kernel, self.compute_dtype)
        embed_bias = ops.pad(self.embed_bias, [[0, self.embed_bias.shape[0] // 2]])
        bias = ops.split(self.bias, 4)

        def step(x: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
            h, c, u, small_c = state
            keep = x[:, self.inputs :] if x.shape[-1] > self.inputs else 1.0
            x = x[:, : self.inputs]
            small = times_small_kernel(ops.concatenate([h, u], axis=-1))
            small += ops.matmul(x, self.small_input_kernel) + small_context
            u, small_c = self.small_gates.advance(ops.split(small, 4, axis=-1), small_c)

            embedded = ops.split(ops.matmul(u, self.embed) + embed_bias, 12, axis=-1)
            tuning = list(map(ops.matmul, embedded, self.expand))
            from_x = ops.split(ops.matmul(x, self.input_kernel) + context, 4, axis=-1)
            from_h = ops.split(times_kernel(h), 4, axis=-1)
            # pre_g = scale_xg(u) * (x Wx_g) + scale_hg(u) * (h Wh_g) + shift_g(u) + b_g
            gates = [
                tuning[g] * from_x[g] + tuning[4 + g] * from_h[g] + tuning[8 + g] + bias[g]
                for g in range(4)
            ]
            h, c = self.gates.advance(gates, c, keep)
            return h, [h, c, u, small_c]

        return step


def _orthogonal_gates(shape: tuple[int, int], dtype: str) -> Tensor:
    square = (shape[0], shape[0])
    return ops.concatenate([initializers.Orthogonal()(square, dtype) for _ in range(4)], axis=1)


def _embed_start(shape: tuple[int, int], dtype: str) -> Tensor:
    third = (shape[0], shape[1] // 3)
    shifts = initializers.RandomNormal(stddev=0.01)(third, dtype)
    return ops.concatenate([ops.zeros(third, dtype), ops.zeros(third, dtype), shifts], axis=1)
