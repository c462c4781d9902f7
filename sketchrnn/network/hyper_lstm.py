"""The layer-normalised HyperLSTM cell (Ha, Dai and Le, 2016), with Sketch-RNN's initialisation.

Gates are in the order i, j (candidate), f, o. They are kept as four (B, H) tensors, which XLA runs
a third faster on a CPU than one (B, 4, H).
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import initializers, ops

from sketchrnn.network.scan import multiplier
from sketchrnn.spec.config import Sizes, Tensor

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
        self.matmul_dtype = compute_dtype
        self.state_widths = (units, units, small, small)
        self.context_width = 4 * (units + small)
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

    @property
    def recurrent_weights(self) -> list[keras.Variable]:
        """Those that `cell` reads."""
        return [w for w in self.weights if not w.name.endswith("input_kernel")]

    def project(self, x: Tensor) -> Tensor:
        """(N, inputs) to (N, context_width): the input's share of both cells' gates.

        It does not depend on the state, so training does it for every time step at once.
        """
        return ops.matmul(x, ops.concatenate([self.input_kernel, self.small_input_kernel], axis=1))

    def cell(self) -> Callable[..., tuple[Tensor, list[Tensor]]]:
        """Returns the step: (projected input, state, dropout mask) to h and the new state."""
        times_kernel = multiplier(self.kernel, self.matmul_dtype)
        times_small_kernel = multiplier(self.small_kernel, self.matmul_dtype)
        edges = [self.state_widths[0] * gate for gate in (1, 2, 3, 4)]

        def step(x: Tensor, state: Sequence[Tensor], keep: Tensor = 1.0) -> Any:
            h, c, u, small_c = state
            *from_x, small = ops.split(x, edges, axis=-1)
            small += times_small_kernel(ops.concatenate([h, u], axis=-1))
            u, small_c = self.small_gates.advance(ops.split(small, 4, axis=-1), small_c)

            embed_bias = ops.pad(self.embed_bias, [[0, self.embed_bias.shape[0] // 2]])
            embedded = ops.split(ops.matmul(u, self.embed) + embed_bias, 12, axis=-1)
            tuning = list(map(ops.matmul, embedded, self.expand))
            from_h, bias = ops.split(times_kernel(h), 4, axis=-1), ops.split(self.bias, 4)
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
