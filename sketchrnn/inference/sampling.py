"""Running a decoder row by row, for a batch of drawings at once."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

import numpy as np

from sketchrnn.inference.runtime import Runtime
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import MODEL_POINTS
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, to_stroke5
from sketchrnn.spec import mixture

State = Sequence[Floats]  # every part has one row for each drawing
Pen = Literal["down", "up"] | None  # at the last point given; None: not known

_ROOM = 50  # points that may follow even the longest beginning
# A cool decoder can fall into repeating itself. Past a length that few people reach, ending gets
# e times likelier every so many points; less so as the temperature rises to 1.
_LONG, _PATIENCE = 100, 15


class Decoder(Protocol):
    """Reads and predicts stroke-5 rows in the pixels of a drawing that will fill a box of 255."""

    tolerance: float  # the RDP epsilon of the drawings that it learnt from, in those pixels

    def start(self, categories: Ints, latent: Floats | None = None) -> State: ...

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]: ...


class OnnxDecoder:
    def __init__(self, runtime: Runtime) -> None:
        self.tolerance = runtime.manifest.units.tolerance
        self._runtime = runtime

    def start(self, categories: Ints, latent: Floats | None = None) -> State:
        if latent is None:
            latent = np.zeros((len(categories), self._runtime.manifest.sizes.latent + 2))
        parts = self._runtime.run(
            "start", category=categories.astype(np.int32), latent=latent.astype(np.float32)
        )
        return [parts[f"state_{index}"] for index in range(len(parts))]

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        named = {f"state_{index}": part for index, part in enumerate(state)}
        result = self._runtime.run("step", row=rows, **named)
        return result["mixture"], [result.get(f"next_{i}", part) for i, part in enumerate(state)]


class Cancellable:
    """A decoder that calls `check` before each step."""

    def __init__(self, decoder: Decoder, check: Callable[[], None]) -> None:
        self.tolerance = decoder.tolerance
        self._decoder = decoder
        self._check = check

    def start(self, categories: Ints, latent: Floats | None = None) -> State:
        return self._decoder.start(categories, latent)

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        self._check()
        return self._decoder.step(rows, state)


def empty_prefixes(count: int) -> Batch:
    """Beginnings that are only a pen put down."""
    return Batch(np.zeros((count, 2)), np.ones(count, dtype=bool), np.ones(count, dtype=np.intp))


def sample(
    decoder: Decoder,
    state: State,
    beginnings: Batch,
    pen: Pen,
    temperature: float,
    rng: np.random.Generator,
) -> Floats:
    """Returns (B, T, 5): each beginning's rows, then sampled ones, then end rows.

    A drawing leaves the batch as soon as it ends.
    """
    lengths = beginnings.lengths
    limits = np.maximum(MODEL_POINTS, lengths + _ROOM)
    rows = to_stroke5(beginnings, int(limits.max()) + 1)
    active = np.arange(len(rows))
    if pen == "down":
        rows[active, lengths - 1, DOWN:END] = (1, 0)
    for place in range(1, rows.shape[1]):
        output, state = decoder.step(rows[active, place - 1], state)
        given = lengths[active]
        if pen is None and (last := given == place + 1).any():
            _settle_pen(rows, active[last], place, output[last], temperature, rng)
        if (free := (given <= place) & (place < limits[active])).any():
            coming = output[free]
            if place > _LONG:
                overdue = np.maximum(0, place - np.maximum(_LONG, given[free] + _ROOM // 2))
                coming[:, -1] += (overdue * max(0, 1 - temperature) / _PATIENCE)[:, None]
            rows[active[free], place] = mixture.sample(coming, temperature, rng)
        going = rows[active, place, END] == 0
        if not going.any():
            break
        if not going.all():
            active, state = active[going], [part[going] for part in state]
    if not np.isfinite(rows).all():
        raise FloatingPointError("the model produced a coordinate that is not finite")
    return rows[:, : place + 1]


def score(decoder: Decoder, state: State, rows: Floats) -> tuple[Floats, Floats]:
    """(B, T - 1) nats of the offset and of the pen in each row but the first; 0 for padding."""
    nats = np.zeros((2, len(rows), rows.shape[1] - 1))
    for place in range(rows.shape[1] - 1):
        output, state = decoder.step(np.ascontiguousarray(rows[:, place]), state)
        nats[:, :, place] = mixture.nll(np, output, rows[:, place + 1])
    offset, pen = nats * (1 - rows[:, :-1, END])
    return offset, pen


def _settle_pen(
    rows: Floats,
    drawings: Ints,
    place: int,
    output: Floats,
    temperature: float,
    rng: np.random.Generator,
) -> None:
    """A file does not say whether its last stroke was over, so the decoder judges by the move."""
    options = np.stack([rows[drawings, place]] * 2)
    options[..., DOWN:END] = np.eye(2)[:, None]
    offset, pen = mixture.nll(np, output, options)
    lifted = mixture.choose(-(offset + pen).T, temperature, rng)
    lifted[rows[drawings, place - 1, LIFT] > 0] = 1  # a dot stays a dot
    rows[drawings, place] = options[lifted, np.arange(len(drawings))]
