"""Labelled drawings, kept on disk and mapped into memory so that any number of them fit."""

from __future__ import annotations

import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.parallel import chunks
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import MODEL_POINTS, TOLERANCE, normalise, rdp, simplify_to_length
from sketchrnn.sketch.sketch import Floats, Ints, Sketch

_CHUNK = 4096


@dataclass(frozen=True)
class Dataset:
    drawings: Batch  # each in a box of 255, and of at most MODEL_POINTS points
    labels: Ints  # for each drawing, its place in `categories`
    categories: list[str]
    members: Ints  # the drawings in use; a split shares the arrays above
    shortened: int  # how many were too long, and were simplified further
    emphasis: Floats | None = None  # for each category, a factor on how often it is shown
    quality: Floats = field(default_factory=lambda: np.empty((0, 0)))  # see `quality.rate`

    @classmethod
    def collect(
        cls, sketches: Iterable[Sketch], scratch: Path, categories: Sequence[str] = ()
    ) -> Dataset:
        """New categories are added after the given ones. The arrays live in `scratch`, unnamed."""
        words: dict[str, int] = {}
        labels, lengths, shortened = [], [], 0

        def label(word: str | None) -> int:
            if word is None:
                raise InputError("a drawing has no `word` to learn it as")
            return words.setdefault(word, len(words))

        with (
            tempfile.TemporaryFile(dir=scratch) as points,
            tempfile.TemporaryFile(dir=scratch) as lifts,
        ):
            for chunk in chunks(sketches, _CHUNK):
                batch, too_long = _compact(chunk)
                shortened += too_long
                points.write(batch.points.astype(np.float16).tobytes())  # good to 1/16 px
                lifts.write(batch.lifts.tobytes())
                lengths.append(batch.lengths)
                labels.append(np.array([label(sketch.word) for sketch in chunk], np.int32))
            if not labels:
                raise InputError("there are no drawings to learn from")
            drawings = Batch(
                np.memmap(points, np.float16, "r").reshape(-1, 2),
                np.memmap(lifts, np.bool_, "r"),
                np.concatenate(lengths),
            )
        names = Categories(categories).extended(words)
        indices = np.array([names.require(word) for word in words], np.int32)
        members = np.arange(len(drawings))
        return cls(drawings, indices[np.concatenate(labels)], list(names), members, shortened)

    def __len__(self) -> int:
        return len(self.members)

    def fingerprint(self) -> int:
        """A checksum of the drawings and their labels, in order."""
        total = zlib.crc32(repr(self.categories).encode())
        for array in (self.labels, self.drawings.lifts, self.drawings.points):
            total = zlib.crc32(array.data, total)
        return total

    def sample_lengths(self) -> Ints:
        """The lengths of some thousands of the drawings, once they are simplified."""
        sample = self.members[:: max(1, len(self) // _CHUNK)]
        return simplify_to_length(self.drawings.take(sample)).lengths

    def only(self, members: Ints) -> Dataset:
        return replace(self, members=members)

    def split(self, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
        """Holds back a twentieth, up to 10,000. Under 20 drawings, both sides get them all."""
        held = min(len(self) // 20, 10_000)
        if not held:
            return self, self
        order = rng.permutation(self.members)
        _, firsts = np.unique(self.labels[order], return_index=True)
        spare = np.delete(order, firsts)  # so that no category is held back whole
        valid = spare[:held] if len(spare) else order[:held]
        return self.only(np.setdiff1d(order, spare[:held])), self.only(valid)

    def stream(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        """Endless chunks of `count` members, in shuffled passes.

        A category is shown in proportion to the square root of its size, so that a rare one is
        learnt too but not so often that it is learnt by heart.
        """
        labels = self.labels[self.members]
        sizes = np.bincount(labels)
        weights = sizes[labels] ** -0.5 * (1 if self.emphasis is None else self.emphasis[labels])
        repeats = weights / np.median(weights)
        queue = self.members[:0]
        while True:
            while len(queue) < count:
                times = (repeats + rng.random(len(repeats))).astype(np.intp)
                queue = np.concatenate([queue, rng.permutation(np.repeat(self.members, times))])
            chosen, queue = queue[:count], queue[count:]
            yield chosen


def _compact(sketches: list[Sketch]) -> tuple[Batch, int]:
    """Simplifies only the long drawings: the networks' inputs are simplified after distortion."""
    long = [index for index, sketch in enumerate(sketches) if len(sketch.points) > MODEL_POINTS]
    too_long = 0
    if long:
        simplified = rdp(normalise(Batch.of([sketches[index] for index in long])), TOLERANCE)
        too_long = int((simplified.lengths > MODEL_POINTS).sum())
        replacements = dict(zip(long, simplify_to_length(simplified).sketches()))
        sketches = [replacements.get(index, sketch) for index, sketch in enumerate(sketches)]
    return normalise(Batch.of(sketches)), too_long
