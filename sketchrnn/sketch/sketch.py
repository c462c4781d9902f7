"""The `Sketch` type: one drawing, in whatever coordinates it was made in."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sketchrnn.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

MAX_POINTS = 1_000_000
MAX_COORDINATE = 1e12


class Sketch:
    """A drawing: strokes of (x, y) points, with y growing downwards. A lone point is a dot.

    >>> Sketch([[(0, 0), (10, 0), (10, 10)], [(5, 5)]], word="corner")
    <Sketch 'corner': 2 strokes, 4 points>

    Attributes:
        points: (N, 2), every stroke's points in drawing order. Read-only.
        ends: for each stroke, the index just past its last point.
        word: the label, if there is one. No prediction reads it.
        source: the file that it was read from, if any.
        info: the rest of its record, such as Quick, Draw!'s `key_id` and `recognized`.
        times: (N,) when the pen reached each point, if its file said.
        traced: whether its strokes are not a pen's, so that their order means nothing.
        generated: how many of its last strokes a model drew. Pictures show those as curves.
        split: "train", "valid" or "test", if its file was so divided.
        photo: the photo that it was traced from, if it was.
    """

    __slots__ = (
        "ends",
        "generated",
        "info",
        "photo",
        "points",
        "source",
        "split",
        "times",
        "traced",
        "word",
    )

    def __init__(
        self,
        strokes: Iterable[ArrayLike],
        word: str | None = None,
        source: str = "",
        info: Mapping[str, Any] | None = None,
    ) -> None:
        try:
            arrays = [array for s in strokes if (array := np.asarray(s, dtype=np.float64)).size]
        except (TypeError, ValueError) as error:
            raise InputError("each stroke must be a list of (x, y) numbers") from error
        if any(array.shape[1:] != (2,) for array in arrays):
            raise InputError("each stroke must be a list of (x, y) numbers")
        points = np.concatenate(arrays) if arrays else np.empty((0, 2))
        self._fill(points, list(accumulate(map(len, arrays))), word, source, info)

    @classmethod
    def from_points(
        cls,
        points: Floats,
        ends: Sequence[int],
        word: str | None = None,
        source: str = "",
        info: Mapping[str, Any] | None = None,
    ) -> Sketch:
        """Wraps an (N, 2) array without copying it; `ends` must rise strictly to N."""
        sketch = cls.__new__(cls)
        sketch._fill(points, ends, word, source, info)
        return sketch

    def _fill(
        self,
        points: Floats,
        ends: Sequence[int],
        word: str | None,
        source: str,
        info: Mapping[str, Any] | None,
    ) -> None:
        if not len(points):
            raise InputError("the drawing has no strokes")
        check_point_count(len(points))
        flat = points.ravel("K")  # its squared length is far quicker to find than its extremes
        if not (np.vdot(flat, flat) <= MAX_COORDINATE**2 or np.abs(flat).max() <= MAX_COORDINATE):
            raise InputError(f"a coordinate is NaN, infinite or beyond {MAX_COORDINATE:g}")
        points.flags.writeable = False
        self.points = points
        self.ends = tuple(ends)
        self.word = word
        self.source = source
        self.info: dict[str, Any] = dict(info) if info else {}
        self.times: Floats | None = None
        self.traced = False
        self.generated = 0
        self.split: str | None = None
        self.photo: Image | None = None

    @property
    def strokes(self) -> list[Floats]:
        """One (n, 2) array for each stroke."""
        return [self.points[start:end] for start, end in pairwise((0, *self.ends))]

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The top-left and bottom-right corners."""
        return self.points.min(axis=0), self.points.max(axis=0)

    @property
    def size(self) -> float:
        """The longer side of the bounding box."""
        return float(np.ptp(self.points, axis=0).max())

    def transformed(self, scale: float = 1.0, shift: ArrayLike = 0.0) -> Sketch:
        """Returns a copy scaled about the origin, then shifted."""
        moved = self.with_points(self.points * scale + np.asarray(shift), self.ends)
        moved.times = self.times
        return moved

    def with_points(self, points: Floats, ends: Sequence[int]) -> Sketch:
        """Returns the same drawing, with all but its times, as other points of as many strokes."""
        copy = Sketch.from_points(points, ends, self.word, self.source, self.info)
        copy.traced, copy.generated, copy.photo = self.traced, self.generated, self.photo
        copy.split = self.split
        return copy

    def __eq__(self, other: object) -> bool:
        """Sketches are equal when their ink is; labels and sources are not compared."""
        if not isinstance(other, Sketch):
            return NotImplemented
        return self.ends == other.ends and np.array_equal(self.points, other.points)

    def __repr__(self) -> str:
        label = "" if self.word is None else f" {self.word!r}"
        return f"<Sketch{label}: {len(self.ends)} strokes, {len(self.points)} points>"

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from sketchrnn.sketch.render import portrait  # which itself needs this module

        file = io.BytesIO()
        portrait(self, 200).save(file, "PNG")
        return file.getvalue()


def check_point_count(count: int) -> None:
    """Lets a reader refuse an outsized drawing before it has built all of it."""
    if count > MAX_POINTS:
        raise InputError(f"the drawing has more than {MAX_POINTS:,} points")
