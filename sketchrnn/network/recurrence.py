"""Loops over time that XLA can differentiate, and matrix products that are fast inside them."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from sketchrnn.inference.mixture import Tensor

# (one time step's input, state) -> (output, new state)
Step = Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, list[Tensor]]]


def scan(step: Step, inputs: Tensor, state: Sequence[Tensor]) -> Tensor:
    """Runs `step` along axis 1 of (B, T, C) and stacks its outputs.

    `keras.ops.scan` has no gradient under XLA, but an RNN layer around a closure has.
    """
    cell = ClosureCell(step, [part.shape[-1] for part in state])
    return keras.layers.RNN(cell, return_sequences=True)(inputs, initial_state=list(state))


def multiplier(kernel: Tensor, dtype: str) -> Callable[[Tensor], Tensor]:
    """Returns `x -> x @ kernel`, multiplied in `dtype`, for use inside a `scan`.

    The kernel is rounded and transposed once, before the loop, while its gradient still adds up
    over the time steps in float32.
    """
    kernel = ops.convert_to_tensor(kernel)
    forward = ops.stop_gradient(ops.cast(kernel, dtype))
    backward = ops.transpose(forward)

    def product(a: Tensor, b: Tensor) -> Tensor:
        return ops.cast(ops.matmul(ops.cast(a, dtype), ops.cast(b, dtype)), "float32")

    @ops.custom_gradient
    def multiply(x: Tensor, _kernel: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            return product(upstream, backward), product(ops.transpose(x), upstream)

        return product(x, forward), gradient

    return lambda x: multiply(x, kernel)


class ClosureCell(keras.Layer):
    def __init__(self, step: Step, state_size: list[int]) -> None:
        super().__init__()
        self.step = step
        self.state_size = state_size
        self.built = True

    def call(self, x: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        return self.step(x, state)
