"""Best-of-n sampling: the work behind every method that draws."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference import selection
from sketchrnn.inference.recognizer import Recognizer
from sketchrnn.inference.sampling import Decoder, State, first_rows, sample
from sketchrnn.parallel import in_parallel
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import MODEL_POINTS, normalise
from sketchrnn.sketch.sketch import Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import from_stroke5
from sketchrnn.spec.conditioning import NO_CATEGORY, Quality

TEMPERATURE = 0.15
CANDIDATES = 8
MAX_TEMPERATURE = 10.0
MAX_CANDIDATES = 256
MAX_COUNT = 1_000_000

QUALITY = Quality(clarity=1.0, tidiness=0.85, steadiness=0.9, detail=0.65)  # what is asked for

_ROWS = 256  # drawn in one batch; more would not be faster
_WORTH_HALVING = 32  # candidates in a lone batch, such as the pad's nine endings


class Candidates(NamedTuple):
    sketches: list[Sketch]
    penalties: Floats  # taken off the probability that the recogniser gives each one's category


# (for each candidate, the result that it competes for; randomness) -> candidates
Propose = Callable[[Ints, np.random.Generator], Candidates]


@dataclass(frozen=True)
class SamplingOptions:
    """How to sample. Creating one checks the values."""

    temperature: float = TEMPERATURE
    candidates: int = CANDIDATES
    seed: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.temperature <= MAX_TEMPERATURE:
            raise InputError(f"the temperature must be from 0 to 10, not {self.temperature:g}")
        if not 1 <= self.candidates <= MAX_CANDIDATES:
            raise InputError(
                f"candidates must be from 1 to {MAX_CANDIDATES}, not {self.candidates}"
            )
        if self.seed is not None and self.seed < 0:
            raise InputError(f"the seed must not be negative, and {self.seed} is")


@dataclass(frozen=True)
class Sampler:
    decoder: Decoder
    recognizer: Recognizer | None
    names: Sequence[str]
    options: SamplingOptions

    def best(
        self, categories: Ints, propose: Propose, rng: np.random.Generator | None = None
    ) -> list[Sketch]:
        """Samples, scores and selects one drawing for each of the (subjects, n) `categories`.

        Those of one category in one row share their candidates, come out best first, and are kept
        unlike each other.
        """
        tries = self.options.candidates if self.options.temperature > 0 else 1
        parts = _batches(len(categories), categories.shape[1], max(1, _ROWS // tries))
        generators = (rng or np.random.default_rng(self.options.seed)).spawn(len(parts))
        halve = len(parts) == 1 and categories.size * tries >= _WORTH_HALVING
        wanted = categories.ravel()
        pools = (np.arange(len(categories))[:, None] * (len(self.names) + 1) + categories).ravel()

        def run(job: tuple[Ints, np.random.Generator]) -> list[Sketch]:
            results, rng = job
            slots = np.repeat(results, tries)
            candidates = _in_halves(propose, slots, rng) if halve else propose(slots, rng)
            if tries == 1:
                return candidates.sketches
            batch = Batch.of(candidates.sketches)
            scores = self._recognised(batch, wanted[slots]) - candidates.penalties
            looks, kept = selection.silhouettes(batch), np.empty(len(results), np.intp)
            for pool in np.unique(pools[results]):
                own, filled = np.flatnonzero(pools[slots] == pool), pools[results] == pool
                kept[filled] = own[selection.pick(scores[own], looks[own], filled.sum())]
            return [candidates.sketches[index] for index in kept]

        drawn = [s for part in in_parallel(run, list(zip(parts, generators))) for s in part]
        for sketch, category in zip(drawn, wanted.tolist()):
            sketch.word = None if category == NO_CATEGORY else self.names[category]
        return drawn

    def draw(self, state: State, rng: np.random.Generator) -> Candidates:
        """Whole drawings in Quick, Draw!'s coordinates."""
        first = first_rows(len(state[0]))
        rows = sample(self.decoder, state, first, self.options.temperature, rng)
        batch = normalise(from_stroke5(np.concatenate([first[:, None], rows], axis=1)))
        sketches = batch.with_points(batch.points.round()).sketches()
        for sketch in sketches:
            sketch.generated = len(sketch.ends)
        return Candidates(sketches, overrun(batch.lengths))

    def _recognised(self, batch: Batch, categories: Ints) -> Floats:
        """The probability of each drawing's category, or of its best guess if it has none."""
        if self.recognizer is None:
            return np.zeros(len(batch))
        guesses = self.recognizer.probabilities(batch)
        own = guesses[np.arange(len(batch)), categories]
        return np.where(categories == NO_CATEGORY, guesses.max(axis=1), own)


def _batches(subjects: int, n: int, size: int) -> list[Ints]:
    """Up to `size` results in each. A subject's are split only if they do not fit in one."""
    results = np.arange(subjects * n).reshape(subjects, n)
    if n > size:
        return [part for row in results for part in np.array_split(row, math.ceil(n / size))]
    return [part.ravel() for part in np.array_split(results, math.ceil(subjects / (size // n)))]


def _in_halves(propose: Propose, slots: Ints, rng: np.random.Generator) -> Candidates:
    """Proposes on two cores. Always two, so that a seed gives the same drawings on any machine."""
    halves = list(zip(np.array_split(slots, 2), rng.spawn(2)))
    (first, second), penalties = zip(*in_parallel(lambda half: propose(*half), halves))
    return Candidates(first + second, np.concatenate(penalties))


def overrun(lengths: Ints) -> Floats:
    """A penalty that puts a drawing that hit the length limit behind any that did not."""
    return 2.0 * (lengths >= MODEL_POINTS)


def check_count(count: int, least: int = 1) -> None:
    if not least <= count <= MAX_COUNT:
        raise InputError(f"n must be from {least} to {MAX_COUNT:,}, not {count}")
