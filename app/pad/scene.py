"""What is on the canvas: strokes, grouped into objects, with their history."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sketchrnn import Sketch
from sketchrnn.sketch.measure import distance_to
from sketchrnn.sketch.sketch import Floats

Point = tuple[float, float]

_HISTORY = 500
# Ink starts a new object when it is further from every other than both of these.
_APART_UNITS = 190.0
_APART_SIZES = 0.6


class Stroke(NamedTuple):
    points: Floats
    thing: int  # the object that it belongs to


class State(NamedTuple):
    strokes: tuple[Stroke, ...] = ()
    current: int = 0  # the object being drawn, which may have no strokes yet


class Scene:
    """`state` is never changed in place, so `is` tells whether the finished ink has changed."""

    def __init__(self, things: Sequence[Sketch] = ()) -> None:
        strokes = (Stroke(s, n) for n, sketch in enumerate(things) for s in sketch.strokes)
        self.state = State(tuple(strokes), max(0, len(things) - 1))
        self.wet: list[Point] = []  # the stroke under the pen
        self._past: deque[State] = deque(maxlen=_HISTORY)
        self._future: list[State] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def things(self) -> dict[int, Sketch]:
        groups: dict[int, list[Floats]] = {}
        for points, thing in self.state.strokes:
            groups.setdefault(thing, []).append(points)
        return {thing: Sketch(strokes) for thing, strokes in groups.items()}

    def subject(self) -> Sketch | None:
        """The object being drawn, wet ink included."""
        own = [points for points, thing in self.state.strokes if thing == self.state.current]
        return Sketch([*own, self.wet]) if own or self.wet else None

    def whole(self) -> Sketch | None:
        return (
            Sketch([stroke.points for stroke in self.state.strokes]) if self.state.strokes else None
        )

    def press(self, point: Point, expected: Sequence[Floats] = ()) -> None:
        """Starts a stroke, in whichever object it is near. `expected` is where more ink is due."""
        things, current = self.things(), self.state.current
        if current in things:
            things[current] = Sketch([*things[current].strokes, *expected])
            gaps = {thing: _gap(point, sketch) for thing, sketch in things.items()}
            nearest = min(gaps, key=lambda thing: (gaps[thing], thing != current))
            apart = gaps[nearest] > max(_APART_UNITS, _APART_SIZES * things[nearest].size)
            self.state = self.state._replace(current=self._unused() if apart else nearest)
        self.wet = [point]

    def drag(self, point: Point) -> None:
        if point != self.wet[-1]:
            self.wet.append(point)

    def release(self) -> None:
        wet, self.wet = self.wet, []
        self.add([np.array(wet, dtype=np.float64)])

    def add(self, strokes: Iterable[Floats], replacing: bool = False) -> None:
        """To the current object, or in place of it, as one step to undo."""
        old, current = self.state
        kept = [stroke for stroke in old if not replacing or stroke.thing != current]
        self._commit(State((*kept, *(Stroke(points, current) for points in strokes)), current))

    def erase(self, path: Floats, reach: float, continuing: bool) -> bool:
        """Removes the strokes that `path` touches. `continuing` extends the last undo step."""
        strokes = self.state.strokes
        kept = tuple(s for s in strokes if not _touches(s.points, path, reach))
        if len(kept) == len(strokes):
            return False
        state = self.state._replace(strokes=kept)
        if continuing:
            self.state = state
        else:
            self._commit(state)
        return True

    def replace(self, strokes: Iterable[Floats] = ()) -> None:
        """Clears the canvas, and perhaps puts one object on it."""
        state = State(tuple(Stroke(points, 0) for points in strokes))
        if state.strokes or self.state.strokes:
            self._commit(state)

    def begin_object(self) -> None:
        self.state = self.state._replace(current=self._unused())

    def undo(self) -> None:
        if self._past:
            self._future.append(self.state)
            self.state = self._past.pop()
            if self.state.strokes and self.subject() is None:  # go back to the object before
                self.state = self.state._replace(current=self.state.strokes[-1].thing)

    def redo(self) -> None:
        if self._future:
            self._past.append(self.state)
            self.state = self._future.pop()

    def _commit(self, state: State) -> None:
        self._past.append(self.state)
        self._future.clear()
        self.state = state

    def _unused(self) -> int:
        return 1 + max((stroke.thing for stroke in self.state.strokes), default=-1)


def _gap(point: Point, sketch: Sketch) -> float:
    return float(np.linalg.norm(point - np.clip(point, *sketch.bounds)))


def _touches(stroke: Floats, path: Floats, reach: float) -> bool:
    near = (stroke.min(axis=0) - reach <= path.max(axis=0)) & (
        stroke.max(axis=0) + reach >= path.min(axis=0)
    )
    return bool(near.all() and distance_to(stroke, path).min() <= reach)
