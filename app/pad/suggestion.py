"""Strokes that the model offers, and their geometry on the canvas."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sketchrnn import Sketch
from sketchrnn.sketch.measure import distance_to
from sketchrnn.sketch.sketch import Floats

from .scene import Point

_MARGIN = 8.0
_STRAY = 22.0  # how far the pen may wander from a ghost and still be following it


@dataclass(frozen=True, eq=False)
class Suggestion:
    word: str
    strokes: list[Floats]  # on the canvas
    replaces: bool = False  # the object being drawn, rather than adding to it

    @classmethod
    def ending(cls, ending: Sketch, sketch: Sketch, canvas: Point) -> Suggestion:
        """What `ending` adds. Whatever is past the canvas is squeezed in."""
        low, high = sketch.bounds
        first, last = ending.bounds
        knots = np.array([first - 1e-6, low, high + 1e-6, last + 2e-6])
        far = np.maximum(high, np.subtract(canvas, _MARGIN))
        places = np.clip(knots, np.minimum(low, _MARGIN), far)
        axes = [np.interp(ending.points[:, i], knots[:, i], places[:, i]) for i in range(2)]
        fitted = Sketch.from_points(np.column_stack(axes), ending.ends)
        return cls(ending.word or "", fitted.strokes[len(sketch.ends) :])

    @classmethod
    def whole(cls, sketch: Sketch, centre: Floats, size: float, canvas: Point) -> Suggestion:
        """A drawing of its own, as near to `centre` and `size` as the canvas allows."""
        low, high = sketch.bounds
        room = np.subtract(canvas, 2 * _MARGIN)
        extent = np.maximum(high - low, 1e-9)
        scale = min(size / extent.max(), *(room / extent)) if sketch.size else 1.0
        corner = np.clip(centre - extent * scale / 2, _MARGIN, _MARGIN + room - extent * scale)
        placed = sketch.transformed(shift=-low).transformed(scale, corner)
        return cls(sketch.word or "", placed.strokes, replaces=True)

    def followed_to(self, pen: Point) -> Suggestion | None:
        """The rest of it, drawn on from the pen; None if the pen has left its next stroke."""
        if not self.strokes:
            return None
        distances = distance_to(self.strokes[0], np.array([pen]))[0]
        near = np.flatnonzero(distances <= _STRAY)
        if not len(near):
            return None
        # Only the first pass counts: a loop's end lies close to its start.
        run = near[near == near[0] + np.arange(len(near))]
        segment = int(run[distances[run].argmin()])
        rest = np.vstack([pen, self.strokes[0][segment + 1 :]])
        return replace(self, strokes=[rest, *self.strokes[1:]])
