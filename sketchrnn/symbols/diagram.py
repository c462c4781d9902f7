"""A diagram's strokes, how near they come to each other, and the groups that might be symbols."""

from collections.abc import Iterator

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import resample, stroke_lengths
from sketchrnn.sketch.sketch import Floats, Sketch

Group = tuple[int, ...]  # stroke numbers, rising

MAX_STROKES = 5000
LONGEST_RUN = 8  # strokes
FAR = 0.5  # units; gaps are measured up to this

_SPACING = 1 / 20  # units
_MOST_POINTS = 200_000
_NEIGHBOURS = 48
_TOUCHING = 0.12  # units
_LONGEST_RUN_WITH_EXTRA = 5
_EXTRAS = 3


def check_stroke_count(sketch: Sketch) -> None:
    if len(sketch.ends) > MAX_STROKES:
        raise InputError(f"the drawing has more than {MAX_STROKES:,} strokes")


class Diagram:
    """Lengths are in units of a typical large stroke, so that no size of page or pen matters.

    Attributes:
        strokes: each stroke as one drawing of evenly spaced points.
        gaps: (strokes, strokes), the least distance between two, or FAR.
    """

    def __init__(self, sketch: Sketch) -> None:
        from scipy.spatial import KDTree  # slow to import

        check_stroke_count(sketch)
        sizes, lengths = (
            np.linalg.norm(one_per_stroke(sketch).extents, axis=1),
            stroke_lengths(sketch),
        )
        unit = float(np.quantile(sizes, 0.6, weights=lengths + 1e-12, method="inverted_cdf")) or 1.0
        scaled = sketch.transformed(shift=-sketch.bounds[0]).transformed(1 / unit)
        self.lengths: Floats = lengths / unit
        self.strokes = one_per_stroke(
            resample(scaled, max(_SPACING, self.lengths.sum() / _MOST_POINTS))
        )
        points, owners = self.strokes.points, self.strokes.owners
        distances, nearest = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=FAR)
        found = np.isfinite(distances)
        gaps = np.full((len(sizes), len(sizes)), FAR, np.float32)
        pairs = owners[np.nonzero(found)[0]], owners[nearest[found]]
        np.minimum.at(gaps, pairs, distances[found].astype(np.float32))
        self.gaps = np.minimum(gaps, gaps.T)

    def groups(self) -> list[Group]:
        """Runs of strokes drawn one after another, alone or with one later stroke that touches."""
        return list(dict.fromkeys(self._groups()))

    def _groups(self) -> Iterator[Group]:
        count = len(self.gaps)
        low, high = self.strokes.corners, self.strokes.corners + self.strokes.extents
        touching = [set(np.flatnonzero(row < _TOUCHING).tolist()) for row in self.gaps]
        for first in range(count):
            near: set[int] = set()
            for last in range(first, min(first + LONGEST_RUN, count)):
                run = tuple(range(first, last + 1))
                before = slice(first, max(last, first + 1))
                apart = np.maximum(
                    low[last] - high[before].max(axis=0), low[before].min(axis=0) - high[last]
                )
                if apart.max() > 2 * FAR:
                    break
                yield run
                near |= touching[last]
                if len(run) <= _LONGEST_RUN_WITH_EXTRA:
                    later = [
                        (self.gaps[s, first : last + 1].min(), s) for s in near if s > last + 1
                    ]
                    yield from ((*run, extra) for _, extra in sorted(later)[:_EXTRAS])


def one_per_stroke(sketch: Sketch) -> Batch:
    whole = Batch.of([sketch])
    return Batch(whole.points, whole.lifts, np.diff(whole.stroke_edges))
