"""Many drawings in flat arrays, so that geometry runs on all of them in a few NumPy calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch


@dataclass(frozen=True, eq=False)
class Batch:
    """B drawings of P points in all, back to back. Each has a point, and ends with a lift."""

    points: Floats  # (P, 2)
    lifts: Bools  # (P,) whether the pen rises after this point
    lengths: Ints  # (B,) points in each drawing

    @classmethod
    def of(cls, sketches: Sequence[Sketch]) -> Batch:
        lengths = np.array([len(sketch.points) for sketch in sketches])
        stroke_counts = [len(sketch.ends) for sketch in sketches]
        ends = np.array([end for sketch in sketches for end in sketch.ends])
        lifts = np.zeros(lengths.sum(), dtype=bool)
        lifts[ends - 1 + np.repeat(np.cumsum(lengths) - lengths, stroke_counts)] = True
        return cls(np.concatenate([s.points for s in sketches], dtype=np.float64), lifts, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Ints:
        """(B,) the index of each drawing's first point."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def owners(self) -> Ints:
        """(P,) the drawing that each point belongs to."""
        return self.spread(np.arange(len(self)))

    @cached_property
    def ranks(self) -> Ints:
        """(P,) each point's place within its drawing."""
        return np.arange(len(self.points)) - self.spread(self.starts)

    @cached_property
    def stroke_edges(self) -> Ints:
        """(S + 1,) stroke s is `points[stroke_edges[s] : stroke_edges[s + 1]]`."""
        return np.concatenate([[0], np.flatnonzero(self.lifts) + 1])

    @cached_property
    def corners(self) -> Floats:
        """(B, 2) the top-left corner of each bounding box."""
        return np.minimum.reduceat(self.points, self.starts)

    @cached_property
    def extents(self) -> Floats:
        """(B, 2) the width and height of each bounding box."""
        return np.maximum.reduceat(self.points, self.starts) - self.corners

    @property
    def sizes(self) -> Floats:
        """(B,) the longer side of each bounding box."""
        return self.extents.max(axis=1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeats one value for each drawing into one for each point."""
        return np.repeat(values, self.lengths, axis=0)

    def with_points(self, points: Floats) -> Batch:
        return replace(self, points=points)

    def keep(self, chosen: Bools) -> Batch:
        """Keeps the chosen points, which must include one of each drawing."""
        lengths = np.add.reduceat(chosen, self.starts, dtype=np.intp)
        lifts = self.lifts[chosen]
        lifts[np.cumsum(lengths) - 1] = True
        return Batch(self.points[chosen], lifts, lengths)

    def take(self, drawings: Ints) -> Batch:
        """Picks drawings by index, repeats allowed."""
        lengths = self.lengths[drawings]
        index = ranges(self.starts[drawings], lengths)
        return Batch(self.points[index].astype(np.float64), self.lifts[index], lengths)

    def sketches(self) -> list[Sketch]:
        edges = [*self.starts.tolist(), len(self.points)]
        return [
            Sketch.from_points(self.points[a:b], (np.flatnonzero(self.lifts[a:b]) + 1).tolist())
            for a, b in pairwise(edges)
        ]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, joined."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
