"""Loops over time, and matrix products inside them, in forms that XLA differentiates quickly.

This is the only part of the network's maths that uses TensorFlow's own operations.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from keras import ops

from sketchrnn.spec.mixture import Tensor

# (one time step's input, state) -> (output, new state)
Step = Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, list[Tensor]]]


def scan(step: Step, inputs: Tensor, state: Sequence[Tensor], width: int) -> Tensor:
    """Runs `step` along axis 1 of (B, T, C), and stacks its outputs into (B, T, width)."""
    length = tf.shape(inputs)[1]
    waiting = tf.TensorArray(tf.float32, length).unstack(tf.transpose(inputs, (1, 0, 2)))
    shape = [-1 if inputs.shape[0] is None else inputs.shape[0], width]

    def body(time: Tensor, outputs: Tensor, state: list[Tensor]) -> tuple[Any, ...]:
        output, state = step(waiting.read(time), state)
        return time + 1, _write_once(outputs, time, output), state

    empty = tf.raw_ops.TensorListReserve(
        element_shape=shape, num_elements=length, element_dtype=tf.float32
    )
    _, outputs, _ = tf.while_loop(
        lambda time, *_: time < length, body, (0, empty, list(state)), maximum_iterations=length
    )
    stacked = tf.raw_ops.TensorListStack(
        input_handle=outputs, element_shape=shape, element_dtype=tf.float32
    )
    return tf.transpose(stacked, (1, 0, 2))


@tf.custom_gradient
def _write_once(items: Tensor, index: Tensor, item: Tensor) -> tuple[Tensor, Callable[..., Any]]:
    """TensorFlow's own gradient also clears the place, in case it was written before. For that,
    XLA copies the whole list twice at every step, which takes time in the square of the length.
    """

    def gradient(upstream: Tensor) -> tuple[Tensor, None, Tensor]:
        own = tf.raw_ops.TensorListGetItem(
            input_handle=upstream, index=index, element_shape=-1, element_dtype=tf.float32
        )
        return upstream, None, tf.ensure_shape(own, item.shape)

    return tf.raw_ops.TensorListSetItem(input_handle=items, index=index, item=item), gradient


def multiplier(kernel: Tensor, dtype: str) -> Callable[[Tensor], Tensor]:
    """Returns `x -> x @ kernel`, multiplied in `dtype`, for use inside a `scan`.

    The kernel is rounded and transposed once, before the loop, while its gradient still adds up
    over the time steps in float32.
    """
    kernel = ops.convert_to_tensor(kernel)
    forward = ops.stop_gradient(ops.cast(kernel, dtype))
    # XLA multiplies in bfloat16 only what is laid out by rows, which reshaping makes it.
    backward = ops.reshape(ops.ravel(ops.transpose(forward)), kernel.shape[::-1])

    def product(a: Tensor, b: Tensor) -> Tensor:
        return ops.cast(ops.matmul(ops.cast(a, dtype), b), "float32")

    @ops.custom_gradient
    def multiply(x: Tensor, _kernel: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            return product(upstream, backward), ops.matmul(ops.transpose(x), upstream)

        return product(x, forward), gradient

    return lambda x: multiply(x, kernel)
