"""Loops over time and fused element-wise functions, with gradients that are fast on a CPU.

TensorFlow's own kernels multiply large matrices two to three times faster than XLA's, and XLA runs
small or element-wise steps many times faster than they do. So training compiles only the latter,
each with a gradient that recomputes it rather than storing what is inside. Outside `compiling`,
both are plain functions that can be exported. Nothing else in the network names a back end.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from sketchrnn.spec.config import Tensor

# (one time step's inputs, state) -> (output, new state)
Step = Callable[[Sequence[Tensor], Sequence[Tensor]], tuple[Tensor, list[Tensor]]]

_COMPILING = ContextVar("compiling", default=False)
_xla = partial(tf.function, jit_compile=True, autograph=False)


@contextmanager
def compiling() -> Iterator[None]:
    """Within it, `scan` and `fused` functions run under XLA."""
    token = _COMPILING.set(True)
    try:
        yield
    finally:
        _COMPILING.reset(token)


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a function of tensors alone as one to compile."""
    forward, backward = _xla(function), _xla(partial(_pull_back, function))

    @tf.custom_gradient
    def compiled(*inputs: Tensor) -> tuple[Any, Callable[..., Any]]:
        inputs = tuple(map(tf.stop_gradient, inputs))
        return forward(*inputs), lambda *upstream: backward(inputs, _dense(upstream))

    @wraps(function)
    def either(*inputs: Tensor) -> Any:
        return (compiled if _COMPILING.get() else function)(*inputs)

    return either


def scan(
    make_step: Callable[[], Step],
    inputs: Sequence[Tensor],
    state: Sequence[Tensor],
    weights: Sequence[keras.Variable] = (),
) -> Tensor:
    """Runs a step along the first axis of each (T, B, C) input, and stacks its outputs.

    `make_step` is called once, before the loop. The step's gradient reaches the inputs and the
    `weights`, which must list every variable that it reads, but not the first `state`.
    """
    if not _COMPILING.get():
        return _forward(make_step(), inputs, state, keep_states=False)[0]

    def using(values: Sequence[Tensor]) -> keras.StatelessScope:
        return keras.StatelessScope(list(zip(weights, values)))

    @_xla
    def forward(inputs: list[Tensor], state: list[Tensor], values: list[Tensor]) -> list[Tensor]:
        with using(values):
            return _forward(make_step(), inputs, state, keep_states=bool(weights))

    @_xla
    def backward(
        inputs: list[Tensor], states: list[Tensor], values: list[Tensor], upstream: Tensor
    ) -> list[Tensor]:
        with using(values):
            return _backward(make_step(), inputs, states, values, upstream)

    @tf.custom_gradient
    def run(*tensors: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        stopped = list(map(tf.stop_gradient, tensors))
        own, values = stopped[: len(inputs)], stopped[len(inputs) :]
        outputs, *states = forward(own, list(map(tf.stop_gradient, state)), values)
        return outputs, lambda upstream: backward(own, states, values, *_dense([upstream]))

    return run(*map(ops.convert_to_tensor, [*inputs, *weights]))


def matmul(x: Tensor, kernel: Tensor, dtype: str) -> Tensor:
    """(N, C) times (C, K), with both factors and the result in `dtype`."""
    return ops.matmul(ops.cast(x, dtype), ops.cast(kernel, dtype))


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
        return ops.cast(matmul(a, b, dtype), "float32")

    @ops.custom_gradient
    def multiply(x: Tensor, _kernel: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            return product(upstream, backward), ops.matmul(ops.transpose(x), upstream)

        return product(x, forward), gradient

    return lambda x: multiply(x, kernel)


def _forward(
    step: Step, inputs: Sequence[Tensor], state: Sequence[Tensor], keep_states: bool
) -> list[Tensor]:
    """The stacked outputs and then, if they are kept, the states that each step began with."""
    length = tf.shape(inputs[0])[0]

    def body(time: Tensor, stacks: list[Any], state: list[Tensor]) -> tuple[Any, ...]:
        output, after = step([tf.gather(x, time) for x in inputs], state)
        return time + 1, [s.write(time, x) for s, x in zip(stacks, [output, *state])], after

    stacks = [tf.TensorArray(tf.float32, length) for _ in range(1 + keep_states * len(state))]
    _, stacks, _ = tf.while_loop(
        lambda time, *_: time < length, body, (0, stacks, list(state)), maximum_iterations=length
    )
    return [stack.stack() for stack in stacks]


def _backward(
    step: Step,
    inputs: Sequence[Tensor],
    states: Sequence[Tensor],
    weights: Sequence[Tensor],
    upstream: Tensor,
) -> list[Tensor]:
    """Back-propagation through time: the gradients of the inputs, then of the weights."""
    length, count = tf.shape(upstream)[0], len(inputs)

    def flat_step(*tensors: Tensor) -> list[Tensor]:
        output, state = step(tensors[:count], tensors[count : count + len(states)])
        return [output, *state]

    def body(time: Tensor, stacks: list[Any], carry: list[Tensor], sums: list[Tensor]) -> Any:
        now = [tf.gather(x, time) for x in [*inputs, *states]]
        found = _pull_back(flat_step, [*now, *weights], [tf.gather(upstream, time), *carry])
        stacks = [stack.write(time, gradient) for stack, gradient in zip(stacks, found)]
        return time - 1, stacks, found[count : len(now)], list(map(tf.add, sums, found[len(now) :]))

    start = (
        length - 1,
        [tf.TensorArray(x.dtype, length) for x in inputs],
        [tf.zeros_like(x[0]) for x in states],
        [tf.zeros_like(weight) for weight in weights],
    )
    _, stacks, _, sums = tf.while_loop(
        lambda time, *_: time >= 0, body, start, maximum_iterations=length
    )
    return [*(stack.stack() for stack in stacks), *sums]


def _pull_back(
    function: Callable[..., Any], inputs: Sequence[Tensor], upstream: Sequence[Tensor]
) -> list[Tensor]:
    """The vector-Jacobian product of `function` at `inputs`. Integer inputs get None."""
    real = [x for x in inputs if x.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(real)
        outputs = tf.nest.flatten(function(*inputs))
    found = iter(_dense(tape.gradient(outputs, real, list(upstream), "zero")))
    return [next(found) if x.dtype.is_floating else None for x in inputs]


def _dense(gradients: Sequence[Any]) -> list[Tensor]:
    return [tf.convert_to_tensor(gradient) for gradient in gradients]
