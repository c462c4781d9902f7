"""Sampling many candidates and keeping the best: the work behind every method that draws."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference import selection
from sketchrnn.inference.recognizer import Recognizer
from sketchrnn.inference.sampling import Decoder, State, empty_prefixes, sample
from sketchrnn.parallel import in_parallel
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import MODEL_POINTS, normalise
from sketchrnn.sketch.sketch import Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import from_stroke5

TEMPERATURE = 0.15
CANDIDATES = 8
MAX_TEMPERATURE = 10.0
MAX_CANDIDATES = 256
MAX_COUNT = 1_000_000

_LENGTH_COST = 0.003  # in probability, for each point; of two good drawings the tidier wins
_ROWS = 256  # drawn in one batch; more would not be faster
_WORTH_HALVING = 56  # candidates in a lone batch, such as the pad's nine endings

# (for each candidate, the result that it competes for; randomness) -> candidates, their bonuses
Propose = Callable[[Ints, np.random.Generator], tuple[list[Sketch], Floats]]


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
    judge: Recognizer | None
    names: Sequence[str]
    style: SamplingOptions

    def best(self, wanted: Ints, propose: Propose) -> list[Sketch]:
        """One drawing for each category in the (subjects, n) `wanted`, row by row.

        Those of one category in one row share their candidates, come out best first, and are kept
        unlike each other.
        """
        tries = self.style.candidates if self.style.temperature > 0 else 1
        parts = _batches(len(wanted), wanted.shape[1], max(1, _ROWS // tries))
        generators = np.random.default_rng(self.style.seed).spawn(len(parts))
        halve = len(parts) == 1 and wanted.size * tries >= _WORTH_HALVING
        rivals = (np.arange(len(wanted))[:, None] * len(self.names) + wanted).ravel()
        wanted = wanted.ravel()

        def fill(job: tuple[Ints, np.random.Generator]) -> list[Sketch]:
            results, rng = job
            slots = np.repeat(results, tries)
            sketches, scores = _in_halves(propose, slots, rng) if halve else propose(slots, rng)
            if tries == 1:
                return sketches
            batch = Batch.of(sketches)
            if self.judge:
                scores += self.judge.probabilities(batch)[np.arange(len(slots)), wanted[slots]]
            looks = selection.silhouettes(batch)
            kept = np.empty(len(results), np.intp)
            for group in np.unique(rivals[results]):
                pool, places = np.flatnonzero(rivals[slots] == group), rivals[results] == group
                kept[places] = pool[selection.pick(scores[pool], looks[pool], places.sum())]
            return [sketches[index] for index in kept]

        drawn = [s for part in in_parallel(fill, list(zip(parts, generators))) for s in part]
        for sketch, category in zip(drawn, wanted.tolist()):
            sketch.word = self.names[category]
        return drawn

    def from_nothing(self, state: State, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
        """Whole drawings in Quick, Draw!'s coordinates, and a bonus for each."""
        starts = empty_prefixes(len(state[0]))
        rows = sample(self.decoder, state, starts, "down", self.style.temperature, rng)
        batch = normalise(from_stroke5(rows))
        bonuses = overrun(batch.lengths) - _LENGTH_COST * batch.lengths
        return batch.with_points(batch.points.round()).sketches(), bonuses


def _batches(subjects: int, n: int, size: int) -> list[Ints]:
    """Up to `size` results in each. A subject's are split only if they do not fit in one."""
    results = np.arange(subjects * n).reshape(subjects, n)
    if n > size:
        return [part for row in results for part in np.array_split(row, math.ceil(n / size))]
    return [part.ravel() for part in np.array_split(results, math.ceil(subjects / (size // n)))]


def _in_halves(
    propose: Propose, slots: Ints, rng: np.random.Generator
) -> tuple[list[Sketch], Floats]:
    """On two cores. Always two, so that a seed gives the same drawings whatever the count."""
    halves = list(zip(np.array_split(slots, 2), rng.spawn(2)))
    (first, second), bonuses = zip(*in_parallel(lambda half: propose(*half), halves))
    return first + second, np.concatenate(bonuses)


def overrun(lengths: Ints) -> Floats:
    """Puts a drawing that hit the length limit behind any that did not."""
    return -2.0 * (lengths >= MODEL_POINTS)


def check_count(count: int, least: int = 1) -> None:
    if not least <= count <= MAX_COUNT:
        raise InputError(f"n must be from {least} to {MAX_COUNT:,}, not {count}")
