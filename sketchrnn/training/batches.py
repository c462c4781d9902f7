"""Turning a dataset into the augmented, padded arrays that each stage of training reads.

A batch is two halves. Each half holds drawings of like length, so that little is padding, and one
half is always short and the other long, so that no update sees only one kind of drawing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sketchrnn.inference import latent
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import BOX, ENCODER_TOLERANCE, MODEL_POINTS, normalise, prepare
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Bools, Ints
from sketchrnn.sketch.stroke5 import to_stroke5
from sketchrnn.spec import final_size
from sketchrnn.spec.config import Sizes
from sketchrnn.training.dataset import Dataset

Arrays = dict[str, np.ndarray]
Halves = tuple[Arrays, Arrays]

# XLA compiles once for each padded length, for some seconds, so there are few; and fewer for a
# stage so short that compiling would cost it more than padding does.
PADDED_LENGTHS = (16, 24, 32, 40, 48, 56, 66, 80, 104, 144, MODEL_POINTS)
FEW_LENGTHS = (32, 48, 66, 104, MODEL_POINTS)
_POOL = 32  # batches sorted together
# The decoder's z: none, from the whole drawing, or from its beginning.
_LATENT_KINDS = np.array([(0, 0), latent.WHOLE, latent.BEGINNING], dtype=np.float32)
_LATENT_SHARES = (0.4, 0.25, 0.35)


@dataclass(frozen=True)
class BatchMaker:
    dataset: Dataset
    sizes: Sizes
    rng: np.random.Generator
    lengths: tuple[int, ...] = PADDED_LENGTHS

    def strokes(self, size: int, unfinished: float) -> Iterator[Halves]:
        for drawings, labels in self.dataset.stream(size * _POOL, self.rng):
            yield from self._stroke_pool(drawings, labels, unfinished)

    def images(self, size: int, unfinished: float) -> Iterator[Halves]:
        for drawings, labels in self.dataset.stream(size, self.rng):
            drawings = augment.distort(drawings, self.rng, stretch=0.12, turn=0.08)
            drawings = self._cut(drawings, self._some(drawings, unfinished))
            images = render(drawings, self.sizes.image_side)
            first, second = ({"image": images[i::2], "category": labels[i::2]} for i in range(2))
            yield first, second

    def drawings(self, size: int, dropout: float, validating: bool) -> Iterator[Halves]:
        """Validation batches have a dropout mask too, of ones, so that they need no compiling."""
        for drawings, labels in self.dataset.stream(size * _POOL, self.rng):
            yield from self._drawing_pool(drawings, labels, dropout, validating)

    def _stroke_pool(self, drawings: Batch, labels: Ints, unfinished: float) -> Iterator[Halves]:
        drawings = normalise(augment.distort(drawings, self.rng, stretch=0.12, turn=0.06))
        drawings = augment.scramble(drawings, self.rng, self._some(drawings, 0.12))
        seen, size_class = self._glimpse(drawings, self._some(drawings, unfinished))

        def half(members: Ints, length: int) -> Arrays:
            rows = to_stroke5(seen.take(members), length)
            return {"seen": rows, "category": labels[members], "size": size_class[members]}

        return self._pair_up(seen.lengths, half)

    def _drawing_pool(
        self, drawings: Batch, labels: Ints, dropout: float, validating: bool
    ) -> Iterator[Halves]:
        drawings = prepare(augment.distort(drawings, self.rng, stretch=0.12, turn=0.03))
        # Whole-number coordinates would let the mixture collapse onto exact offsets.
        jitter = self.rng.uniform(-0.35, 0.35, drawings.points.shape)
        targets = drawings.with_points(drawings.points + jitter)
        kinds = self.rng.choice(len(_LATENT_KINDS), len(drawings), p=_LATENT_SHARES)
        # A "beginning" is sometimes the whole drawing, as it is when a person has finished.
        seen, size_class = self._glimpse(drawings, (kinds != 1) & self._some(drawings, 0.9))

        def half(members: Ints, length: int) -> Arrays:
            arrays = {
                "rows": to_stroke5(targets.take(members), length + 1),
                "seen": to_stroke5(seen.take(members), length),
                "category": labels[members],
                "size": size_class[members],
                "latent_kind": _LATENT_KINDS[kinds[members]],
                "noise": self.rng.standard_normal((len(members), self.sizes.latent), np.float32),
            }
            if dropout:
                shape = (len(members), length, self.sizes.decoder)
                arrays["keep"] = dropout_mask(shape, 0 if validating else dropout, self.rng)
            return arrays

        return self._pair_up(drawings.lengths, half)

    def _some(self, drawings: Batch, share: float) -> Bools:
        return self.rng.random(len(drawings)) < share

    def _cut(self, drawings: Batch, chosen: Bools) -> Batch:
        counts = augment.random_counts(drawings, self.rng)
        return augment.cut(drawings, np.where(chosen, counts, drawings.lengths))

    def _glimpse(self, drawings: Batch, unfinished: Bools) -> tuple[Batch, Ints]:
        """What the encoder sees, scaled to its own box, and the class of the size to come."""
        parts = self._cut(drawings, unfinished)
        size_class = final_size.classify(BOX / np.maximum(parts.sizes, 1), ~unfinished)
        tolerance = ENCODER_TOLERANCE * self.rng.uniform(0.75, 1.3, len(parts))
        return prepare(parts, tolerance), size_class

    def _pair_up(self, lengths: Ints, half: Callable[[Ints, int], Arrays]) -> Iterator[Halves]:
        groups = np.argsort(lengths, kind="stable").reshape(2 * _POOL, -1)
        padded = np.take(self.lengths, np.searchsorted(self.lengths, lengths[groups[:, -1]]))
        for short, long in zip(self.rng.permutation(_POOL), self.rng.permutation(_POOL) + _POOL):
            yield half(groups[short], padded[short]), half(groups[long], padded[long])


def dropout_mask(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> np.ndarray:
    """Zero for `rate` of its values, with a mean of 1. XLA is slow to make random numbers."""
    threshold = round(rate * 256)
    kept = rng.integers(0, 256, shape, dtype=np.uint8) >= threshold
    return kept * np.float32(256 / (256 - threshold))
