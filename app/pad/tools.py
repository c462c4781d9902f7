"""What a press, a drag and a release do to the scene, with each tool."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from sketchrnn import Sketch
from sketchrnn.sketch.measure import distance_to, travel
from sketchrnn.sketch.sketch import Floats

from .scene import Colour, Fill, Object, Part, Picture, Point, Scene, Stroke, bounds_of

ERASER_REACH = 10.0
HANDLE_REACH = 10.0
BOX_MARGIN = 6.0  # between a selection and its box

# Ink begins a new object when it is further from every other than both a length and a share of
# that one's size. A finished object reaches less far.
_REACH, _FINISHED_REACH = (120.0, 0.55), (30.0, 0.15)
_GAPS = (3, 8, 16, 28)  # in an outline, that a fill does not leak through; the least that will do
_SMALLEST = 12.0  # that a selection can be resized to


class Gesture:
    """From a press to its release."""

    def drag(self, point: Point) -> None: ...

    def release(self) -> None: ...


class Draw(Gesture):
    """`expected` is where the current object's next ink is due, and `finished` if none is."""

    def __init__(
        self,
        scene: Scene,
        point: Point,
        pen: Stroke,
        lock: str | None = None,
        expected: Sequence[Floats] = (),
        finished: bool = False,
        apart: bool = False,
    ) -> None:
        self.points, self.pen = [point], pen
        self._scene, self._lock = scene, lock
        shares = {}
        for index, each in enumerate(scene.objects):
            if each is scene.current and expected:
                each = Object((*each.parts, *map(Stroke, expected)))
            begun = scene.state.selected == (index,) and not finished
            least, share = _REACH if begun else _FINISHED_REACH
            if not each.has_picture and not _is_ground(each):
                shares[index] = (
                    each.gap(point) / max(least, share * each.size),
                    not begun,
                    each.size,
                )
        nearest = min(shares, key=shares.__getitem__, default=None)
        scene.select([] if apart or nearest is None or shares[nearest][0] > 1 else [nearest])

    def drag(self, point: Point) -> None:
        if point != self.points[-1]:
            self.points.append(point)

    def release(self) -> None:
        stroke, scene = replace(self.pen, points=np.array(self.points, np.float64)), self._scene
        alone, current = Object((stroke,)), scene.current
        if current and _is_ground(alone) and _stands_on(current, alone):
            drawn = scene.state.selected
            scene.put([alone])
            scene.select(drawn)
        else:
            scene.add([stroke], self._lock)


def _is_ground(each: Object) -> bool:
    """A long, level line, such as the ground or the horizon."""
    width, height = np.ptp(each.bounds, axis=0)
    level = len(each.parts) == 1 and width > 330 and height < 0.12 * width
    return level and each.sketch is not None and travel(each.sketch)[-1] < 1.3 * width


def _stands_on(each: Object, line: Object) -> bool:
    width, height = np.ptp(each.bounds, axis=0)
    return bool(line.size > 1.35 * width and height > 0.15 * line.size)


class Erase(Gesture):
    """Cuts lines where it passes. Away from lines, a press takes a fill or a picture."""

    def __init__(self, scene: Scene, point: Point) -> None:
        self._scene, self._last, self._erased = scene, point, False
        self.drag(point)
        if not self._erased:
            under = (
                p for each in scene.objects[::-1] for p in each.parts[::-1] if _covers(p, point)
            )
            if gone := next(under, None):
                self._replace({gone: []})

    def drag(self, point: Point) -> None:
        path, self._last = np.array([self._last, point]), point
        low, high = path.min(axis=0) - 2 * ERASER_REACH, path.max(axis=0) + 2 * ERASER_REACH
        near = (
            o
            for o in self._scene.objects
            if (o.bounds[0] <= high).all() and (o.bounds[1] >= low).all()
        )
        cuts = {stroke: _cut(stroke, path) for each in near for stroke in each.strokes}
        if cuts := {stroke: left for stroke, left in cuts.items() if left != [stroke]}:
            self._replace(cuts)  # type: ignore[arg-type]

    def _replace(self, changes: dict[Part, list[Part]]) -> None:
        scene, objects, selected = self._scene, list[Object](), list[int]()
        for index, each in enumerate(scene.objects):
            if any(part in changes for part in each.parts):
                each = replace(
                    each, parts=tuple(n for p in each.parts for n in changes.get(p, [p]))
                )
            if each.parts:
                selected += [len(objects)] * (index in scene.state.selected)
                objects.append(each)
        state = scene.state._replace(objects=tuple(objects), selected=tuple(selected))
        scene.commit(state, continuing=self._erased)
        self._erased = True


def _cut(stroke: Stroke, path: Floats) -> list[Stroke]:
    """What is left of a stroke outside the eraser's path, with its own points between the cuts."""
    along = travel(Sketch([stroke.points]))
    probes = np.union1d(along, np.arange(0, along[-1], max(1, along[-1] / 5000)))
    points = np.column_stack([np.interp(probes, along, axis) for axis in stroke.points.T])
    kept = distance_to(path, points)[:, 0] > ERASER_REACH + stroke.width / 2
    if kept.all():
        return [stroke]
    own, pieces = np.isin(probes, along), []
    for start, end in np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2):
        own[[start, end - 1]] = True
        if probes[end - 1] - probes[start] > 2:
            pieces.append(replace(stroke, points=points[start:end][own[start:end]].round(2)))
    return pieces


def _covers(part: Part, point: Point) -> bool:
    if isinstance(part, Fill):
        inside = (
            cv2.pointPolygonTest(ring.astype(np.float32), point, False) > 0 for ring in part.rings
        )
        return sum(inside) % 2 == 1
    return isinstance(part, Picture) and Object((part,)).gap(point) == 0


def fill(scene: Scene, point: Point, colour: Colour, canvas: Point) -> None:
    """Colours the area that lines enclose around a point, or else the background."""
    around = [i for i, each in enumerate(scene.objects) if each.strokes and each.gap(point) == 0]
    # An object's own outline counts first, and then the lines of all of them together.
    for owner, walls in [
        *((i, [i]) for i in around[::-1]),
        *((i, range(len(scene.objects))) for i in around[:1]),
    ]:
        strokes = [stroke for index in walls for stroke in scene.objects[index].strokes]
        if rings := _enclosed(strokes, point, canvas):
            area = Fill(
                np.concatenate(rings), tuple(np.cumsum([*map(len, rings)]).tolist()), colour
            )
            old = scene.objects[owner]
            fills = [
                p
                for p in old.parts
                if isinstance(p, Fill) and not np.array_equal(p.points, area.points)
            ]
            others = [part for part in old.parts if not isinstance(part, Fill)]
            scene.put([replace(old, parts=(*fills, area, *others))], [owner])
            return
    if not any(each.has_picture and each.gap(point) == 0 for each in scene.objects):
        scene.commit(scene.state._replace(background=None if colour == (255, 255, 255) else colour))


def _enclosed(strokes: list[Stroke], point: Point, canvas: Point) -> list[Floats]:
    """The outline and holes of the area around a point, reaching to the middle of its lines."""
    low, high = Object(tuple(strokes)).bounds
    margin = 2 * _GAPS[-1]
    corner = np.floor(np.maximum(low, 0)) - margin
    paper = np.ones((np.minimum(high, canvas) - corner + margin).astype(int)[::-1], np.uint8)
    cv2.polylines(
        paper,
        [np.rint(s.points - corner).astype(np.int32).repeat(2, 0) for s in strokes],
        False,
        (0,),
    )
    room, (x, y) = cv2.distanceTransform(paper, cv2.DIST_L2, 5), np.rint(point - corner).astype(int)
    if not (0 <= y < len(paper) and 0 <= x < paper.shape[1]):
        return []
    _, connected = cv2.connectedComponents(paper, connectivity=4)
    area = connected == connected[y, x]
    for gap in _GAPS if area[0, 0] or not paper[y, x] else ():
        _, labels = cv2.connectedComponents((room > gap / 2).astype(np.uint8), connectivity=4)
        if labels[y, x] not in (0, labels[0, 0]):
            outside = cv2.distanceTransform(
                (labels != labels[y, x]).astype(np.uint8), cv2.DIST_L2, 5
            )
            rest = cv2.distanceTransform(
                ((labels == 0) | (labels == labels[y, x])).astype(np.uint8), cv2.DIST_L2, 5
            )
            area = (outside <= 1.5 * gap) & (outside < rest) & (paper > 0)
            break
    if area[0, 0] or not area[y, x] or not paper[y, x]:
        return []
    grown = cv2.dilate(area.astype(np.uint8), np.ones((3, 3), np.uint8))
    rings, _ = cv2.findContours(grown, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [cv2.approxPolyDP(r, 0.6, True)[:, 0] + corner for r in rings if cv2.contourArea(r) > 6]


class Select(Gesture):
    """Moves what is under the pointer, resizes by a corner, or selects what a box surrounds.

    Attributes:
        marquee: the corners of that box, while one is being dragged.
    """

    def __init__(self, scene: Scene, point: Point, canvas: Point, adding: bool = False) -> None:
        self.marquee: tuple[Point, Point] | None = None
        self._scene, self._start, self._canvas = scene, np.array(point), canvas
        self._anchor: Floats | None = None
        self._moved = False
        chosen, corners = set(scene.state.selected), handles(scene)
        grabbed = np.flatnonzero(np.abs(corners - point).max(axis=1) <= HANDLE_REACH)
        if len(grabbed):
            box = bounds_of(scene.selection)
            self._anchor = np.where(corners[grabbed[0]] > box.mean(axis=0), box[0], box[1])
        elif (hit := object_at(scene, point)) is None:
            scene.select(chosen if adding else ())
            self.marquee = (point, point)
        elif adding or hit not in chosen:
            scene.select(chosen ^ {hit} if adding else [hit])
        self._before = scene.state

    def drag(self, point: Point) -> None:
        scene, before, way = self._scene, self._before, np.subtract(point, self._start)
        if self.marquee:
            self.marquee = (self.marquee[0], point)
            low, high = np.sort(self.marquee, axis=0)
            centres = (each.bounds.mean(axis=0) for each in before.objects)
            inside = (
                i
                for i, centre in enumerate(centres)
                if (low <= centre).all() and (centre <= high).all()
            )
            scene.select([*before.selected, *inside])
        elif before.selected and (self._moved or np.abs(way).max() > 2):
            box, scale = bounds_of(before.objects[index] for index in before.selected), 1.0
            # The middle of a selection stays on the paper, so that it can always be reached.
            shift = np.clip(way, -box.mean(axis=0), self._canvas - box.mean(axis=0))
            if self._anchor is not None:
                arm = self._start - self._anchor
                scale = max(
                    1 + way @ arm / (arm @ arm),
                    _SMALLEST / max(np.ptp(box, axis=0).max(), _SMALLEST),
                )
                shift = self._anchor * (1 - scale)
            scene.state = before
            scene.change(lambda each: each.transformed(scale, shift), continuing=self._moved)
            self._moved = True


def handles(scene: Scene) -> Floats:
    """(4, 2) the corners of the selection's box, or none."""
    if not scene.state.selected:
        return np.empty((0, 2))
    (left, top), (right, bottom) = bounds_of(scene.selection) + np.array(
        [[-BOX_MARGIN], [BOX_MARGIN]]
    )
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def object_at(scene: Scene, point: Point) -> int | None:
    """The frontmost object with ink or colour at a point, or else the smallest around it."""
    near = [(i, each) for i, each in enumerate(scene.objects) if each.gap(point) <= HANDLE_REACH]
    for index, each in near[::-1]:
        lines = (distance_to(s.points, np.array([point])).min() - s.width / 2 for s in each.strokes)
        if any(_covers(part, point) for part in each.parts) or min(lines, default=99) < 6:
            return index
    return min(near, key=lambda pair: pair[1].size)[0] if near else None
