"""Turning a dataset into the augmented arrays that each stage of training reads.

A batch is two halves, which run side by side. The decoder's are packed to one shape, so XLA
compiles once. The stroke encoder's hold drawings of like length, so that little is padding; one is
short and the other long, so that no update sees only one kind of drawing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from sketchrnn.parallel import chunks
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.prepare import (
    BOX,
    ENCODER_TOLERANCE,
    MODEL_POINTS,
    normalise,
    simplify_to_length,
)
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Bools, Floats, Ints
from sketchrnn.sketch.stroke5 import to_stroke5
from sketchrnn.spec import final_size
from sketchrnn.spec.conditioning import NO_CATEGORY, NO_Z, PREFIX, WHOLE, conditions
from sketchrnn.spec.config import Sizes
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.sequences import Sequences, pack, sequences

Arrays = dict[str, np.ndarray]
Halves = tuple[Arrays, Arrays]

# XLA compiles once for each padded length, so there are few; and fewer for a stage so short that
# compiling would cost it more than padding does.
PADDED_LENGTHS = (16, 24, 32, 40, 48, 56, 66, 80, 104, 144, MODEL_POINTS)
FEW_LENGTHS = (32, 66, MODEL_POINTS)
_POOL = 32  # batches that are sorted or packed together

_ANY_ORDER_SHARE = 0.35
_SIZE_ERROR = 0.12  # in a completion's guess of the final size, as a deviation of its logarithm
_NO_CATEGORY_SHARES = (0.02, 0.5)  # of drawings without z, and with it
_NO_QUALITY_SHARES = (0.12, 0.2)  # of drawings, and then of each aspect on its own


class Packing(NamedTuple):
    """The shapes in half of a decoder's batch."""

    length: int  # T
    columns: int  # B
    drawings: int  # D, the most that the columns may hold
    encoded: int  # K, those of them that the encoder reads
    encoded_length: int

    @classmethod
    def of(cls, dataset: Dataset, batch: int, sizes: Sizes) -> "Packing":
        """For `batch` drawings on average. The longest hundredth are simplified to fit."""
        lengths = dataset.sample_lengths()
        length = min(MODEL_POINTS, 8 * (int(np.percentile(lengths, 99)) // 8 + 1))
        columns = max(1, round(batch / 2 * np.minimum(lengths, length).mean() / length))
        encoded = max(1, round(batch / 2 * (0.3 if sizes.posterior else 0.5)))
        coarse = min(length, 8 * (int(0.7 * np.percentile(lengths, 97)) // 8 + 1))
        return cls(length, columns, max(round(0.6 * batch) + 8, columns), encoded, coarse)


class DecoderInputs(NamedTuple):
    """What a decoder's batches hold besides the drawings."""

    packing: Packing
    z: bool
    size: bool  # prefixes, from which to learn the final size
    dropout: float


@dataclass(frozen=True)
class BatchMaker:
    dataset: Dataset
    sizes: Sizes
    rng: np.random.Generator
    lengths: tuple[int, ...] = PADDED_LENGTHS
    validating: bool = False

    def strokes(self, size: int, unfinished: float) -> Iterator[Halves]:
        for members in self.dataset.stream(size * _POOL, self.rng):
            drawings = self._distorted(members, turn=0.06)
            drawings = augment.scramble(drawings, self.rng, self._some(len(members), 0.12))
            prefixes, size_class = self._prefixes(drawings, self._some(len(members), unfinished))
            groups = np.argsort(prefixes.lengths, kind="stable").reshape(2 * _POOL, -1)
            buckets = np.searchsorted(self.lengths, prefixes.lengths[groups[:, -1]])
            halves = [
                {
                    "prefix": to_stroke5(prefixes.take(group), self.lengths[bucket]),
                    "category": self.dataset.labels[members[group]],
                    "size": size_class[group],
                }
                for group, bucket in zip(groups, buckets)
            ]
            for short, long in zip(self.rng.permutation(_POOL), self.rng.permutation(_POOL)):
                yield halves[short], halves[_POOL + long]

    def images(self, size: int, unfinished: float) -> Iterator[Halves]:
        for members in self.dataset.stream(size, self.rng):
            drawings, labels = self._distorted(members, turn=0.08), self.dataset.labels[members]
            images = render(
                self._cut(drawings, self._some(size, unfinished)), self.sizes.image_side
            )
            first, second = ({"image": images[i::2], "category": labels[i::2]} for i in range(2))
            yield first, second

    def drawings(self, size: int, inputs: DecoderInputs) -> Iterator[Halves]:
        packing, rng = inputs.packing, self.rng
        for members in self.dataset.stream(size * _POOL, rng):
            any_order = self._some(len(members), _ANY_ORDER_SHARE * bool(self.sizes.blocks))
            drawings = self._distorted(members, turn=0.03)
            scales = np.exp(rng.normal(0, _SIZE_ERROR, len(members)) * any_order)
            scaled = drawings.with_points(drawings.points * drawings.spread(scales)[:, None])
            scaled = simplify_to_length(scaled, limit=packing.length)
            # Whole-number coordinates would let the mixture collapse onto exact offsets.
            scaled = scaled.with_points(
                scaled.points + rng.uniform(-0.35, 0.35, scaled.points.shape)
            )
            pool = sequences(scaled, any_order, packing.length, rng)
            columns = pack(pool.lengths, packing.length)
            shuffled = [columns[index] for index in rng.permutation(len(columns))]
            shuffled *= -(-2 * packing.columns // len(shuffled))  # enough for one batch
            for group in chunks(shuffled, 2 * packing.columns):
                if len(group) == 2 * packing.columns:
                    halves = [_packed(pool, group[i::2], packing) for i in range(2)]
                    first, second = (
                        arrays | self._given(drawings.take(i), members[i], any_order[i], inputs)
                        for arrays, i in halves
                    )
                    yield first, second

    def _given(
        self, drawings: Batch, members: Ints, any_order: Bools, inputs: DecoderInputs
    ) -> Arrays:
        """What the decoder is told about each drawing of a half, padded to D of them."""
        packing, count = inputs.packing, len(members)
        arrays: Arrays = {}
        labels, z_kinds = self.dataset.labels[members], np.full(count, NO_Z)
        # The encoder reads K drawings, those in their own order first; it repeats if there are few.
        chosen = np.resize(np.argsort(self.rng.random(count) + any_order), packing.encoded)
        if inputs.z:
            # The paper's decoder also takes the z of a prefix, which may be the whole drawing.
            partial = self._some(len(chosen), 0 if self.sizes.posterior else 0.55)
            cut = partial & self._some(len(chosen), 0.9)
            encoded, _ = self._prefixes(drawings.take(chosen), cut, packing.encoded_length)
            z_kinds[chosen[:count]] = np.where(partial, PREFIX, WHOLE)[:count]
            owners = np.zeros((packing.drawings, len(chosen)), np.float32)
            owners[chosen[:count], np.arange(len(chosen))[:count]] = 1
            arrays["encoded"] = to_stroke5(encoded, packing.encoded_length)
            arrays["noise"] = self.rng.standard_normal((len(chosen), self.sizes.latent), np.float32)
            arrays["z_owners"] = owners
        if inputs.size:
            chosen = self.rng.integers(count, size=packing.encoded)
            cut = self._some(len(chosen), 0.7)
            prefixes, size = self._prefixes(drawings.take(chosen), cut, packing.encoded_length)
            arrays["prefix"] = to_stroke5(prefixes, packing.encoded_length)
            arrays |= {"prefix_category": labels[chosen], "size": size}
        if inputs.dropout:  # validation has a mask too, of ones, so that it needs no compiling
            shape = (packing.length, packing.columns, self.sizes.decoder)
            arrays["keep"] = dropout_mask(shape, inputs.dropout * (not self.validating), self.rng)
        quality: Floats | float = np.nan
        if self.sizes.blocks:
            unnamed = self.rng.random(count) < np.take(_NO_CATEGORY_SHARES, z_kinds != NO_Z)
            labels = np.where(unnamed, NO_CATEGORY, labels).astype(np.int32)
            quality = self.dataset.quality[members]
            unrated = self._some(count, _NO_QUALITY_SHARES[0])[:, None]
            quality[unrated | (self.rng.random(quality.shape) < _NO_QUALITY_SHARES[1])] = np.nan
        vectors = conditions(self.sizes, count, 0, z_kinds, any_order, quality)
        padded = np.arange(packing.drawings) % count
        return arrays | {"category": labels[padded], "conditions": vectors[padded]}

    def _distorted(self, members: Ints, turn: float) -> Batch:
        drawings = self.dataset.drawings.take(members)
        return normalise(augment.distort(drawings, self.rng, stretch=0.12, turn=turn))

    def _some(self, count: int, share: float) -> Bools:
        return self.rng.random(count) < share

    def _cut(self, drawings: Batch, chosen: Bools) -> Batch:
        counts = augment.random_counts(drawings, self.rng)
        return augment.cut(drawings, np.where(chosen, counts, drawings.lengths))

    def _prefixes(
        self, drawings: Batch, cut: Bools, limit: int = MODEL_POINTS
    ) -> tuple[Batch, Ints]:
        """The encoder's input, scaled to its own box, and the class of the size to come."""
        parts = self._cut(drawings, cut)
        size_class = final_size.classify(BOX / np.maximum(parts.sizes, 1), ~cut)
        tolerance = ENCODER_TOLERANCE * self.rng.uniform(0.75, 1.3, len(parts))
        return simplify_to_length(normalise(parts), tolerance, limit), size_class


def _packed(pool: Sequences, columns: list[list[int]], packing: Packing) -> tuple[Arrays, Ints]:
    """Time-major arrays of these columns of drawings, and the drawings that `owners` counts."""
    chosen = np.fromiter(chain.from_iterable(columns), np.intp)[: packing.drawings]
    lengths = pool.lengths[chosen]
    column_of = np.repeat(np.arange(len(columns)), [len(c) for c in columns])[: len(chosen)]
    totals = np.bincount(column_of, lengths, len(columns))
    filled = np.arange(packing.length) < totals[:, None]
    points = ranges((np.cumsum(pool.lengths) - pool.lengths)[chosen], lengths)

    def laid_out(values: np.ndarray) -> np.ndarray:
        grid = np.zeros((*filled.shape, *values.shape[1:]), values.dtype)
        grid[filled] = values
        return np.ascontiguousarray(grid.swapaxes(0, 1))

    return {
        "rows": laid_out(pool.rows[points]),
        "targets": laid_out(pool.targets[points]),
        "owners": laid_out(np.repeat(np.arange(len(chosen), dtype=np.int32), lengths)),
    }, chosen


def dropout_mask(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> np.ndarray:
    """Zero for `rate` of its values, with a mean of 1. XLA is slow to make random numbers."""
    threshold = round(rate * 256)
    kept = rng.integers(0, 256, shape, dtype=np.uint8) >= threshold
    return kept * np.float32(256 / (256 - threshold))
