"""Visual parts (Oltmans, 2007): a symbol as the bullseye histograms of ink found along its strokes.

A bullseye counts the ink around one point in rings, wedges and directions, all measured from the
stroke's tangent there. A codebook holds typical bullseyes, and a symbol's match vector says how
near its closest part comes to each.
"""

import numpy as np

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import resample
from sketchrnn.sketch.sketch import Floats, Sketch

_SIZE = 75.0  # px; symbols are scaled to this, and their points are 1 px apart
_WINDOW = 19  # points, for a tangent
_RING_EDGES = np.array([0, 7, 14, 26, 48.0])  # px; each about twice the last
_WEDGES, _DIRECTIONS = 8, 4
_INK_CELL, _PART_CELL = 2.5, 6.0  # px; ink counts once in a cell, however often it is gone over
_MOST_POINTS = 3000
_POSE_WEIGHT = 0.45
_BINS = (len(_RING_EDGES) - 1, _WEDGES, _DIRECTIONS)


def bullseyes(sketch: Sketch, any_rotation: bool) -> Floats:
    """(parts, D), each part once in either drawing direction.

    Unless `any_rotation`, a part also says where in the symbol it is and which way it runs.
    """
    points, angles = _ink(sketch, any_rotation)
    ink, centres = _once_each(points, angles, _INK_CELL), _once_each(points, angles, _PART_CELL)
    offsets = points[ink] - points[centres, None]  # (parts, ink), as complex numbers
    rings = np.searchsorted(_RING_EDGES[1:], np.abs(offsets))
    # Half a bin's offset puts the stroke itself in the middle of a bin, not on the edge of two.
    tangents = angles[centres, None]
    wedges = np.rint((np.angle(offsets) - tangents) * (_WEDGES / 2 / np.pi)).astype(int) % _WEDGES
    turns = np.rint((angles[ink] - tangents) * (_DIRECTIONS / np.pi)).astype(int) % _DIRECTIONS
    shape = (len(centres), _BINS[0] + 1, *_BINS[1:])  # the last ring is everything further out
    bins = ((np.arange(len(centres))[:, None] * shape[1] + rings) * _WEDGES + wedges) * _DIRECTIONS
    counts = np.bincount((bins + turns).ravel(), minlength=np.prod(shape)).reshape(shape)[:, :-1]
    weighted = (counts / np.diff(_RING_EDGES)[:, None, None]).astype(np.float32)
    # Sharing each count with the next wedges and directions forgives a line that is slightly off.
    for axis in (2, 3):
        weighted = weighted + 0.2 * (np.roll(weighted, 1, axis) + np.roll(weighted, -1, axis))
    forward = np.sqrt(weighted / weighted.sum(axis=(1, 2, 3), keepdims=True))
    both = np.concatenate([forward, np.roll(forward, _WEDGES // 2, axis=2)]).reshape(
        -1, np.prod(_BINS)
    )
    if any_rotation:
        return both
    heading, place = np.exp(1j * angles[centres]), points[centres] / (_SIZE / 2)
    pose = np.column_stack([np.concatenate([heading, -heading]), np.tile(place, 2)])
    return np.hstack([both, _POSE_WEIGHT * pose.real, _POSE_WEIGHT * pose.imag], dtype=np.float32)


def match_vector(parts: Floats, codebook: Floats) -> Floats:
    """For each codeword, the distance to the closest of a symbol's parts."""
    nearest = ((parts**2).sum(axis=1)[:, None] - 2 * parts @ codebook.T).min(axis=0)
    return np.sqrt(np.maximum(nearest + (codebook**2).sum(axis=1), 0))


def _ink(sketch: Sketch, any_rotation: bool) -> tuple[np.ndarray, Floats]:
    """Evenly spaced points as complex numbers about the centre, and the tangent's angle at each."""
    size = sketch.size or 1.0
    ink = float(np.abs(np.diff(sketch.points, axis=0)).sum())
    even = Batch.of([resample(sketch, max(size / _SIZE, ink / _MOST_POINTS))])
    points = even.points @ (1, 1j)
    if any_rotation:  # a box changes as the symbol turns, but the spread of its ink does not
        points -= points.mean()
        size = 2.6 * float(points.std()) or 1.0
    else:
        points -= np.mean(sketch.bounds, axis=0) @ (1, 1j)
    edges, index = even.stroke_edges, np.arange(len(points))
    first, last = (np.repeat(ends, np.diff(edges)) for ends in (edges[:-1], edges[1:] - 1))
    ahead, behind = np.minimum(index + _WINDOW // 2, last), np.maximum(index - _WINDOW // 2, first)
    angles = np.angle(points[ahead] - points[behind]) % np.pi
    return (points * (_SIZE / size)).astype(np.complex64), angles.astype(np.float32)


def _once_each(points: np.ndarray, angles: Floats, cell: float) -> np.ndarray:
    """The point nearest to the middle of each cell, for each rough direction in that cell."""
    cells = np.round(points / cell)
    keys = (cells.real * 4096 + cells.imag) * 2 + (np.abs(angles - np.pi / 2) < np.pi / 4)
    order = np.argsort(np.abs(points / cell - cells), kind="stable")
    return order[np.unique(keys[order], return_index=True)[1]]
