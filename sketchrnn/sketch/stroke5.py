"""Stroke-5, the rows that the networks read and write.

A row is (dx, dy, down, lift, end). The offset, in pixels, leads to a point from the one before;
the first row's is zero. One flag says what happens next: the pen stays `down`, or it `lift`s and
the next offset is a jump. An `end` row is no point: it follows the drawing, and pads it.
"""

import numpy as np

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats

DOWN, LIFT, END = 2, 3, 4  # columns


def flat_stroke5(batch: Batch) -> Floats:
    """Returns (P, 5) float32: a row for each point, and no end rows."""
    rows = np.zeros((len(batch.points), 5), dtype=np.float32)
    rows[1:, :2] = np.diff(batch.points, axis=0)
    rows[batch.starts, :2] = 0
    rows[:, DOWN] = ~batch.lifts
    rows[:, LIFT] = batch.lifts
    return rows


def to_stroke5(batch: Batch, length: int | None = None) -> Floats:
    """Returns (B, length, 5) float32; by default just long enough for an end row in each."""
    length = int(batch.lengths.max()) + 1 if length is None else length
    rows = np.zeros((len(batch), length, 5), dtype=np.float32)
    rows[..., END] = 1
    rows[np.arange(length) < batch.lengths[:, None]] = flat_stroke5(batch)
    return rows


def from_stroke5(rows: Floats) -> Batch:
    """Reads (B, T, 5) rows as far as each drawing's first end row."""
    real = np.cumsum(rows[..., END], axis=1) == 0
    lengths = real.sum(axis=1)
    lifts = rows[..., LIFT][real] > 0
    lifts[np.cumsum(lengths) - 1] = True
    return Batch(np.cumsum(rows[..., :2], axis=1, dtype=np.float64)[real], lifts, lengths)
