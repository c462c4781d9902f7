"""Lengths and tidiness of ink, and distances between drawings."""

import numpy as np

from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.sketch import Floats, Ints, Sketch

_END_REACH = 0.03  # of a drawing's size; a stroke that overshoots by less has only met another
_WOBBLE_REACH = 0.1  # of a drawing's size; a longer S-bend is meant
_PAIRS = 1 << 18  # of lines, tested for crossing at once


def travel(sketch: Sketch) -> Floats:
    """(N,) the ink laid down by the time that each point is reached. Jumps lay none."""
    steps = np.linalg.norm(np.diff(sketch.points, axis=0), axis=1)
    steps[np.array(sketch.ends[:-1], dtype=np.intp) - 1] = 0
    return np.concatenate([[0], np.cumsum(steps)])


def stroke_lengths(sketch: Sketch) -> Floats:
    return np.diff(travel(sketch)[np.array(sketch.ends) - 1], prepend=0)


def ink_lengths(batch: Batch) -> Floats:
    """(B,) the length of each drawing's lines."""
    return np.add.reduceat(np.abs(_lines(batch)[1]), batch.starts)


def wobbles(batch: Batch) -> Ints:
    """(B,) the short lines in each simplified drawing that turn one way and then the other."""
    _, lines = _lines(batch)
    turns = (np.roll(lines, 1).conj() * lines).imag  # 0 at either end of a stroke
    short = np.abs(lines) < _WOBBLE_REACH * batch.spread(batch.sizes)
    return np.add.reduceat(short & (turns * np.roll(turns, -1) < 0), batch.starts, dtype=np.intp)


def crossings(batch: Batch) -> Ints:
    """(B,) the places where two lines pass through each other, away from any stroke's end.

    It takes time in the square of a drawing's points, so simplify first.
    """
    points, lines = _lines(batch)
    ends = batch.lifts | np.roll(batch.lifts, 1)
    counts = np.zeros(len(batch), np.intp)
    for length in np.unique(batch.lengths):
        alike = np.flatnonzero(batch.lengths == length)
        for group in np.array_split(alike, min(len(alike), 1 + len(alike) * length**2 // _PAIRS)):
            index = batch.starts[group, None] + np.arange(length)
            a, d = points[index], lines[index]
            # How far each point is to the left of each line, times that line's length.
            sides = (d.conj()[:, :, None] * (a[:, None] - a[:, :, None])).imag
            straddles = (sides[..., :-1] * sides[..., 1:] < 0) & (d[:, None, :-1] != 0)
            n, i, j = np.nonzero(np.triu(straddles[:, :-1] & straddles[:, :-1].swapaxes(1, 2), 2))
            at = a[n, j] + d[n, j] * sides[n, i, j] / (sides[n, i, j] - sides[n, i, j + 1])
            near = np.abs(at[:, None] - a[n]) <= _END_REACH * batch.sizes[group[n], None]
            counts[group] = np.bincount(n[~(near & ends[index[n]]).any(axis=1)], None, len(group))
    return counts


def _lines(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Each point, and the line that leaves it (0 after a stroke's last), as complex numbers."""
    points = (batch.points @ np.array([1, 1j])).astype(np.complex64)
    return points, (np.roll(points, -1) - points) * ~batch.lifts


def resample(sketch: Sketch, spacing: float) -> Sketch:
    """Spreads each stroke's points evenly along it, at most `spacing` apart."""
    ends = np.array(sketch.ends)
    # A gap between strokes keeps one's last point apart from the next one's first.
    along = travel(sketch) + spacing * np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    first, last = along[np.concatenate([[0], ends[:-1]])], along[ends - 1]
    counts = np.ceil((last - first) / spacing - 1e-9).astype(np.intp) + 1
    steps = np.repeat((last - first) / np.maximum(counts - 1, 1), counts)
    even = np.repeat(first, counts) + steps * ranges(np.zeros_like(counts), counts)
    points = np.column_stack([np.interp(even, along, axis) for axis in sketch.points.T])
    return Sketch.from_points(points, np.cumsum(counts).tolist(), sketch.word, sketch.source)


def chamfer(a: Sketch, b: Sketch, spacing: float = 1.0) -> float:
    """The mean distance from the ink of each drawing to the nearest ink of the other."""
    from scipy.spatial import KDTree  # slow to import, and most commands do without

    first, second = resample(a, spacing).points, resample(b, spacing).points
    return float(KDTree(second).query(first)[0].mean() + KDTree(first).query(second)[0].mean()) / 2


def distance_to(stroke: Floats, points: Floats) -> Floats:
    """(points, segments) how far each point is from each of a stroke's segments; a dot has one."""
    starts, steps = stroke[: max(1, len(stroke) - 1)], np.diff(stroke, axis=0)
    steps = steps if len(steps) else np.zeros((1, 2))
    offsets = points[:, None] - starts
    along = np.clip(
        (offsets * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-300), 0, 1
    )
    return np.linalg.norm(offsets - along[..., None] * steps, axis=2)
