"""Strokes that the model offers, and their geometry on the canvas."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from sketchrnn import Sketch
from sketchrnn.inference.live import followed
from sketchrnn.sketch.curves import shown_strokes
from sketchrnn.sketch.measure import chamfer, travel
from sketchrnn.sketch.sketch import Floats

from .scene import Point

_MARGIN = 8.0
# Shares of the drawing's size.
_LEAST_INK, _NEAR_COPY = 0.06, 0.02


@dataclass(frozen=True, eq=False)
class Suggestion:
    word: str
    strokes: list[Floats]  # on the canvas, as the curves that are shown
    replaces: bool = False  # the object being drawn, rather than adding to it
    reach: float = 20.0  # how far the pen may wander from it and still be following it

    @classmethod
    def ending(cls, ending: Sketch, sketch: Sketch, canvas: Point) -> Suggestion:
        """What `ending` adds. Whatever is past the canvas is squeezed in."""
        low, high = sketch.bounds
        shown = Sketch(shown_strokes(ending))
        first, last = shown.bounds
        knots = np.array([first - 1e-6, low, high + 1e-6, last + 2e-6])
        far = np.maximum(high, np.subtract(canvas, _MARGIN))
        places = np.clip(knots, np.minimum(low, _MARGIN), far)
        axes = [np.interp(shown.points[:, i], knots[:, i], places[:, i]) for i in range(2)]
        fitted = Sketch.from_points(np.column_stack(axes).round(2), shown.ends)
        return cls(ending.word or "", fitted.strokes[len(sketch.ends) :])

    @classmethod
    def whole(cls, sketch: Sketch, centre: Floats, size: float, canvas: Point) -> Suggestion:
        """A drawing of its own, as near to `centre` and `size` as the canvas allows."""
        shown = Sketch(shown_strokes(sketch))
        scale, corner = fitted(np.ptp(shown.points, axis=0), centre, size, canvas)
        placed = shown.transformed(shift=-shown.bounds[0]).transformed(scale, corner)
        return cls(sketch.word or "", placed.strokes, replaces=True)

    def followed_to(self, pen: Point, lift: bool = False) -> Suggestion | None:
        """The rest of it; None if the pen has left its next stroke."""
        rest = followed(self.strokes, pen, lift, self.reach)
        return None if rest is None else replace(self, strokes=rest)


def fitted(extent: Floats, centre: Floats, size: float, canvas: Point) -> tuple[float, Floats]:
    """The scale and corner that bring a box of this extent nearest to `centre` and `size`."""
    room, sides = np.subtract(canvas, 2 * _MARGIN), np.maximum(extent, 1e-9)
    scale = float(min(size / sides.max(), *(room / sides))) if extent.any() else 1.0
    return scale, np.clip(centre - sides * scale / 2, _MARGIN, _MARGIN + room - sides * scale)


def distinct(endings: Iterable[Suggestion], size: float) -> list[Suggestion]:
    """Leaves out those that add next to nothing, and near copies of an earlier one."""
    kept: dict[Suggestion, Sketch] = {}
    for ending in (ending for ending in endings if ending.strokes):
        added = Sketch(ending.strokes)
        scale = max(size, added.size, 1)
        alike = (
            o
            for o in kept.values()
            if np.abs(np.subtract(o.bounds, added.bounds)).max() < 0.12 * scale
        )
        if travel(added)[-1] + 0.03 * scale * (
            len(added.ends) - 1
        ) >= _LEAST_INK * scale and not any(
            chamfer(added, other, scale / 40) < _NEAR_COPY * scale for other in alike
        ):
            kept[ending] = added
    return list(kept)
