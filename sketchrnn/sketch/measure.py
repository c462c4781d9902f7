"""Lengths of ink, and distances between drawings."""

import numpy as np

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
    distances = travel(sketch)
    strokes = []
    for start, end in zip((0, *sketch.ends), sketch.ends):
        along, points = distances[start:end], sketch.points[start:end]
        even = np.linspace(along[0], along[-1], int(np.ceil((along[-1] - along[0]) / spacing)) + 1)
        strokes.append(np.column_stack([np.interp(even, along, axis) for axis in points.T]))
    return Sketch(strokes, sketch.word, sketch.source, sketch.info)


def chamfer(a: Sketch, b: Sketch, spacing: float = 1.0) -> float:
    """The mean distance from the ink of each drawing to the nearest ink of the other."""
    from scipy.spatial import KDTree  # slow to import, and only measurements need it

    first, second = resample(a, spacing).points, resample(b, spacing).points
    return float(KDTree(second).query(first)[0].mean() + KDTree(first).query(second)[0].mean()) / 2
