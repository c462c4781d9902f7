"""Lengths of ink, and distances between drawings."""

import numpy as np

from sketchrnn.sketch.batch import ranges
from sketchrnn.sketch.sketch import Floats, Sketch


def travel(sketch: Sketch) -> Floats:
    """(N,) the ink laid down by the time that each point is reached. Jumps lay none."""
    steps = np.linalg.norm(np.diff(sketch.points, axis=0), axis=1)
    steps[np.array(sketch.ends[:-1], dtype=np.intp) - 1] = 0
    return np.concatenate([[0], np.cumsum(steps)])


def stroke_lengths(sketch: Sketch) -> Floats:
    return np.diff(travel(sketch)[np.array(sketch.ends) - 1], prepend=0)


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
