"""What is on the canvas: objects made of strokes, fills and pictures, with their history."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchrnn import Sketch
from sketchrnn.sketch.sketch import Floats

Point = tuple[float, float]
Colour = tuple[int, int, int]

INK: Colour = (28, 30, 38)
PEN_WIDTH = 3.5  # in the scene's units, like every length here

_HISTORY = 500


@dataclass(frozen=True, eq=False)
class Stroke:
    points: Floats
    colour: Colour = INK
    width: float = PEN_WIDTH


@dataclass(frozen=True, eq=False)
class Fill:
    points: Floats  # the rings of an area and of its holes, back to back
    ends: tuple[int, ...]
    colour: Colour

    @property
    def rings(self) -> list[Floats]:
        return np.split(self.points, self.ends[:-1])


@dataclass(frozen=True, eq=False)
class Picture:
    points: Floats  # where its top left and bottom right corners are; swapped across if flipped
    data: bytes  # SVG or PNG
    name: str
    credit: str


Part = Stroke | Fill | Picture


@dataclass(frozen=True, eq=False)
class Object:
    """Never changed in place, so `is` tells whether it needs painting again."""

    parts: tuple[Part, ...]
    lock: str | None = None  # the category that the person said it is
    doodle: Sketch | None = None  # what its picture replaced, so that another can be found

    @cached_property
    def strokes(self) -> list[Stroke]:
        return [part for part in self.parts if isinstance(part, Stroke)]

    @cached_property
    def has_picture(self) -> bool:
        return any(isinstance(part, Picture) for part in self.parts)

    @cached_property
    def bounds(self) -> Floats:
        """(2, 2) the top left and bottom right corners, without the pen's width."""
        points = np.concatenate([part.points for part in self.parts])
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def size(self) -> float:
        return float(np.ptp(self.bounds, axis=0).max())

    @cached_property
    def sketch(self) -> Sketch | None:
        """What the model sees: the lines alone, whatever their colour and fill."""
        return Sketch([stroke.points for stroke in self.strokes]) if self.strokes else self.doodle

    def transformed(self, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Object:
        """Scaled about the origin, then shifted. Lines keep their width, as the pen drew them."""
        moved = (
            replace(part, points=part.points * np.asarray(scale) + np.asarray(shift))
            for part in self.parts
        )
        return replace(self, parts=tuple(moved))

    def gap(self, point: ArrayLike) -> float:
        """From a point to its box."""
        return float(np.linalg.norm(point - np.clip(point, *self.bounds)))


class State(NamedTuple):
    objects: tuple[Object, ...] = ()  # from the back to the front
    selected: tuple[int, ...] = ()  # a lone one is the object being drawn
    background: Colour | None = None


def bounds_of(objects: Iterable[Object]) -> Floats:
    corners = np.concatenate([each.bounds for each in objects])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


class Scene:
    def __init__(self, state: State | None = None) -> None:
        self.state = state or State()
        self._past: deque[State] = deque(maxlen=_HISTORY)
        self._future: list[State] = []

    @property
    def objects(self) -> tuple[Object, ...]:
        return self.state.objects

    @property
    def selection(self) -> list[Object]:
        return [self.objects[index] for index in self.state.selected]

    @property
    def current(self) -> Object | None:
        return self.selection[0] if len(self.state.selected) == 1 else None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def select(self, indices: Iterable[int] = ()) -> None:
        self.state = self.state._replace(selected=tuple(sorted(set(indices))))

    def commit(self, state: State, continuing: bool = False) -> None:
        """`continuing` makes it part of the last step to undo."""
        if not continuing:
            self._past.append(self.state)
            self._future.clear()
        self.state = state

    def put(
        self, new: Sequence[Object], instead: Sequence[int] = (), continuing: bool = False
    ) -> None:
        """Selects the new objects. They take the place of the frontmost that they replace."""
        at = max(instead, default=len(self.objects) - 1) + 1
        behind = [each for index, each in enumerate(self.objects[:at]) if index not in instead]
        chosen = tuple(range(len(behind), len(behind) + len(new)))
        objects = (*behind, *new, *self.objects[at:])
        self.commit(self.state._replace(objects=objects, selected=chosen), continuing)

    def change(self, edit: Callable[[Object], Object], continuing: bool = False) -> None:
        """Edits each selected object where it lies."""
        if chosen := self.state.selected:
            objects = (edit(each) if i in chosen else each for i, each in enumerate(self.objects))
            self.commit(self.state._replace(objects=tuple(objects)), continuing)

    def add(self, parts: Sequence[Part], lock: str | None = None) -> None:
        """To the current object, or else as a new one with that `lock`."""
        if self.current:
            self.change(lambda old: replace(old, parts=(*old.parts, *parts)))
        else:
            self.put([Object(tuple(parts), lock)])

    def delete(self) -> None:
        if self.state.selected:
            self.put([], self.state.selected)

    def duplicate(self) -> None:
        if self.state.selected:
            self.put([each.transformed(shift=24) for each in self.selection])

    def flip(self) -> None:
        if self.state.selected:
            across = bounds_of(self.selection)[:, 0].sum()
            self.change(lambda each: each.transformed((-1, 1), (across, 0)))

    def recolour(self, **pen: object) -> None:
        """Gives the selected objects' lines a `colour` or a `width`."""

        def restyled(each: Object) -> Object:
            parts = (replace(p, **pen) if isinstance(p, Stroke) else p for p in each.parts)  # type: ignore[arg-type]
            return replace(each, parts=tuple(parts))

        self.change(restyled)

    def join(self) -> None:
        if len(chosen := self.selection) > 1:
            lock = next((each.lock for each in chosen if each.lock), None)
            self.put(
                [Object(tuple(p for each in chosen for p in each.parts), lock)], self.state.selected
            )

    def split(self, groups: Sequence[Sequence[int]]) -> None:
        """Parts the current object by groups of its strokes. Each picture becomes its own."""
        if (whole := self.current) is None:
            return
        pieces = [Object(tuple(whole.strokes[index] for index in group)) for group in groups]
        for fill in (part for part in whole.parts[::-1] if isinstance(part, Fill)):
            box = Object((fill,)).bounds
            best = min(pieces, key=lambda each: np.abs(each.bounds - box).sum(), default=None)
            pieces = [Object((fill, *p.parts)) if p is best else p for p in pieces] or [
                Object((fill,))
            ]
        pieces = [Object((p,)) for p in whole.parts if isinstance(p, Picture)] + pieces
        if len(pieces) > 1:
            self.put(pieces, self.state.selected)

    def undo(self) -> None:
        if self._past:
            self._future.append(self.state)
            self.state = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append(self.state)
            self.state = self._future.pop()
