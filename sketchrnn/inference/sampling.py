"""Running a decoder row by row, for a batch of drawings at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from sketchrnn.inference.runtime import Arrays, Runtime
from sketchrnn.sketch.prepare import MODEL_POINTS
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT
from sketchrnn.spec import mixture
from sketchrnn.spec.conditioning import NO_Z, Quality, conditions

State = Sequence[Floats]  # every part has one row for each drawing


class Condition(NamedTuple):
    """What a decoder is told besides the category. One that was not trained for it ignores it."""

    z: ArrayLike = 0.0
    z_kind: int = NO_Z
    any_order: bool = False
    quality: Quality = Quality()


class Decoder(Protocol):
    """Reads and predicts stroke-5 rows in the pixels of a drawing that will fill a box of 255."""

    tolerance: float  # the RDP epsilon of the drawings that it learnt from, in those pixels

    def start(self, categories: Ints, condition: Condition) -> State: ...

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        """Reads (B, 5) rows. Returns the mixture over the next, and the new state."""

    def advance(self, rows: Floats, state: State) -> State:
        """`step` without the mixture, which may be much less work."""


class OnnxDecoder:
    def __init__(self, runtime: Runtime) -> None:
        self.tolerance = runtime.manifest.units.tolerance
        self._runtime = runtime
        self._advance = "advance" if runtime.manifest.sizes.blocks else "step"

    def start(self, categories: Ints, condition: Condition) -> State:
        vectors = conditions(self._runtime.manifest.sizes, len(categories), *condition)
        parts = self._runtime.run("start", category=categories.astype(np.int32), latent=vectors)
        return [parts[f"state_{index}"] for index in range(len(parts))]

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        result, state = self._run("step", rows, state)
        return result["mixture"], state

    def advance(self, rows: Floats, state: State) -> State:
        return self._run(self._advance, rows, state)[1]

    def _run(self, graph: str, rows: Floats, state: State) -> tuple[Arrays, State]:
        named = {f"state_{index}": part for index, part in enumerate(state)}
        result = self._runtime.run(graph, row=rows, **named)
        return result, [result.get(f"next_{i}", part) for i, part in enumerate(state)]


class Cancellable:
    """A decoder that calls `check`, which may raise, before each step."""

    def __init__(self, decoder: Decoder, check: Callable[[], None]) -> None:
        self.tolerance = decoder.tolerance
        self._decoder = decoder
        self._check = check

    def start(self, categories: Ints, condition: Condition) -> State:
        return self._decoder.start(categories, condition)

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        self._check()
        return self._decoder.step(rows, state)

    def advance(self, rows: Floats, state: State) -> State:
        self._check()
        return self._decoder.advance(rows, state)


def first_rows(count: int) -> Floats:
    """(count, 5): a pen put down, which is how every drawing begins."""
    return np.tile(np.eye(5, dtype=np.float32)[DOWN], (count, 1))


def take(state: State, drawings: np.ndarray) -> State:
    return [part[drawings] for part in state]


def prime(decoder: Decoder, state: State, rows: Floats, counts: Ints) -> State:
    """The state after reading the first `counts` of each drawing's (B, T, 5) rows."""
    order = np.argsort(-counts, kind="stable")  # so that those still reading are a slice
    rows, counts, state = rows[order], counts[order], take(state, order)
    for time in range(int(counts.max(initial=0))):
        reading = int(np.count_nonzero(counts > time))
        before = [part[:reading] for part in state]
        for old, new in zip(before, decoder.advance(rows[:reading, time].copy(), before)):
            if new is not old:
                old[:] = new
    return take(state, np.argsort(order))


def sample(
    decoder: Decoder,
    state: State,
    last: Floats,
    temperature: float,
    rng: np.random.Generator,
    most_points: Ints | int = MODEL_POINTS - 1,
    most_strokes: int | None = None,
) -> Floats:
    """Returns (B, T, 5): the rows that follow `last`, which the state has not read, then end rows.

    The first is never an end row. A drawing leaves the batch as soon as it ends.
    """
    limits = np.broadcast_to(most_points, len(last))
    rows = np.zeros((len(last), int(limits.max()) + 1, 5), np.float32)
    rows[..., END] = 1
    active, lifts_left = np.arange(len(last)), np.full(len(last), most_strokes or rows.shape[1])
    for time in range(rows.shape[1] - 1):
        output, state = decoder.step(last, state)
        rows[active, time] = last = mixture.sample(output, temperature, rng, may_end=time > 0)
        lifts_left = lifts_left - last[:, LIFT]
        going = (last[:, END] == 0) & (lifts_left > 0) & (limits > time + 1)
        if not going.all():
            if not going.any():
                break
            active, last, state = active[going], last[going], take(state, going)
            limits, lifts_left = limits[going], lifts_left[going]
    if not np.isfinite(rows).all():
        raise FloatingPointError("the model produced a coordinate that is not finite")
    return rows[:, : time + 2]


def score(decoder: Decoder, state: State, rows: Floats) -> tuple[Floats, Floats]:
    """(B, T - 1) NLL of the offset and of the pen in each row but the first; 0 for padding."""
    nats = np.zeros((2, len(rows), rows.shape[1] - 1))
    for time in range(rows.shape[1] - 1):
        output, state = decoder.step(np.ascontiguousarray(rows[:, time]), state)
        nats[:, :, time] = mixture.nll(np, output, rows[:, time + 1])
    offset, pen = nats * (1 - rows[:, :-1, END])
    return offset, pen
