"""Which of an SVG's lines are its drawing: the ink that a viewer shows, as a pen would make it.

Ink is whatever the shapes add to the bare page when both are rendered. That settles backgrounds,
erasers, masks, clips and marks off the page, with no rule for each.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import cv2
import numpy as np
from PIL import ImageColor

from sketchrnn.formats.picture import flattened, paper_for
from sketchrnn.formats.safe_xml import name_of
from sketchrnn.formats.svg_render import render
from sketchrnn.formats.svg_shapes import Shape, length, page_box
from sketchrnn.formats.svg_style import HIDING
from sketchrnn.sketch.measure import resample
from sketchrnn.sketch.sketch import Bools, Floats, Sketch

_SIDE = 640  # px, of the rendered drawing
_FAINTEST = 12  # levels of 255
_NO_PAINT = ("none", "transparent")
_FEWEST_RULES = 5
# Shares of the drawing's size.
_TOUCHING, _ROUGH_REACH, _SHORTEST_REMNANT, _WIDEST_PEN = 0.002, 0.035, 0.04, 0.07


class Line(NamedTuple):
    points: Floats
    shape: Shape
    by_pen: bool  # whether the file holds it as a pen's stroke, so that its order counts


def visible_lines(root: Element, shapes: list[Shape]) -> list[Line]:
    page = page_box(root)
    painted = [shape for shape in shapes if _is_stroked(shape) or _is_filled(shape)]
    inked = _without_ruling(painted[_backgrounds(painted, page) :], page)
    if not inked:
        return []
    low, high = _bounds(inked)
    on_page = page is None or ((low >= page[:2]).all() and (high <= page[:2] + page[2:]).all())
    if on_page and "background" not in root.get("style", "") and _is_plain(inked, painted):
        lines = [Line(line, s, _is_freehand(s)) for s in inked for line in s.lines]
    else:
        if page is not None:
            low, high = np.maximum(low, page[:2]), np.minimum(high, page[:2] + page[2:])
        if (high < low).any():
            return []
        lines = _Rendering(root, inked, low, high).lines()
    return _joined(_without_doubles(lines)) if lines else []


class _Rendering:
    def __init__(self, root: Element, inked: list[Shape], low: Floats, high: Floats) -> None:
        pad = 0.04 * (high - low).max() or 1.0
        box = np.concatenate([low - pad, high - low + 2 * pad])
        self._inked, self._corner, self._zoom = inked, box[:2], _SIDE / box[2:].max()
        full = render(root, box, _SIDE)
        bare, paper = render(root, box, _SIDE, without={s.element for s in inked}), paper_for(full)
        added = cv2.absdiff(*(np.asarray(flattened(image, paper)) for image in (full, bare)))
        self._added = np.maximum.reduce(cv2.split(added))
        self._ink = self._added > _FAINTEST
        rows, columns = (np.flatnonzero(self._ink.any(axis=axis)) for axis in (1, 0))
        self._size = max(int(np.ptp(rows)), int(np.ptp(columns)), 1) if len(rows) else 1  # px

    def lines(self) -> list[Line]:
        near_ink = cv2.dilate(self._ink.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        found: list[list[Line]] = []
        thin = np.zeros(self._ink.shape, np.float32)  # at each pixel, the last thin fill's number
        for number, shape in enumerate(self._inked, 1):
            outlines = shape.lines if _is_stroked(shape) else list(map(_closed, shape.lines))
            if not _is_stroked(shape) and (area := self._thin_area(outlines)) is not None:
                thin[area] = number
                outlines = []
            dashed = shape.style.get("stroke-dasharray", "none") != "none"
            parts = (p for line in outlines for p in self._shown_parts(line, near_ink, dashed))
            found.append(
                [Line(part, shape, _is_stroked(shape) and _is_freehand(shape)) for part in parts]
            )
        for number, line in self._centre_lines(thin):
            found[number - 1].append(line)
        return [line for own in found for line in own]

    def _in_pixels(self, points: Floats) -> Floats:
        return ((points - self._corner) * self._zoom - 0.5).clip(-1e5, 1e5)

    def _shown_parts(self, line: Floats, ink: Bools, dashed: bool) -> list[Floats]:
        """The stretches of a line that lie on ink, with its own points between the cuts."""
        pixels = self._in_pixels(line)
        along = np.append(0, np.linalg.norm(np.diff(pixels, axis=0), axis=1).cumsum())
        probes = np.linspace(0, along[-1], min(int(along[-1]), 20_000) + 1)
        x, y = (np.rint(np.interp(probes, along, axis)).astype(int) for axis in pixels.T)
        inside = (x >= 0) & (y >= 0) & (x < ink.shape[1]) & (y < ink.shape[0])
        shown = inside & ink[y * inside, x * inside]
        if shown.mean() > 0.97:
            return [line]
        runs = np.flatnonzero(np.diff(shown, prepend=False, append=False)).reshape(-1, 2)
        if dashed and len(runs) > 3:  # the gaps are the pen's own
            runs = np.array([[runs[0, 0], runs[-1, 1]]])
        parts = []
        for start, end in probes[runs - (0, 1)]:
            if end - start > min(_SHORTEST_REMNANT * self._size, 0.6 * along[-1]):
                at = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
                parts.append(np.column_stack([np.interp(at, along, axis) for axis in line.T]))
        return parts

    def _thin_area(self, outlines: list[Floats]) -> tuple[np.ndarray, ...] | None:
        """The pixels of a filled shape, if it is a pen's stroke saved as its outline."""
        pixels = [self._in_pixels(outline) for outline in outlines]
        corner = np.floor(np.concatenate(pixels).min(axis=0)).clip(0) - 2
        far = np.minimum(np.concatenate(pixels).max(axis=0), self._ink.shape[::-1])
        mask = np.zeros(np.maximum(far - corner + 4, 1).astype(int)[::-1], np.uint8)
        cv2.fillPoly(
            mask, [np.rint((p - corner) * 8).astype(np.int32) for p in pixels], (1,), shift=3
        )
        perimeter = sum(np.linalg.norm(np.diff(p, axis=0), axis=1).sum() for p in pixels)
        thickness = 2 * int(mask.sum()) / max(perimeter, 1)
        dot = max(mask.shape) < _WIDEST_PEN * self._size
        if not dot and thickness > min(_WIDEST_PEN * self._size, 0.2 * max(mask.shape)):
            return None
        # Where an outline crosses itself this leaves a hole, which the rendering does not.
        reach = 2 * round(thickness / 2) + 3
        y, x = np.nonzero(cv2.dilate(mask, np.ones((reach, reach), np.uint8))) + corner[
            ::-1, None
        ].astype(int)
        inside = (x >= 0) & (y >= 0) & (x < self._ink.shape[1]) & (y < self._ink.shape[0])
        return y[inside], x[inside]

    def _centre_lines(self, thin: np.ndarray) -> Iterable[tuple[int, Line]]:
        """Each with the number of the shape that most of it lies on."""
        if not thin.any():
            return
        from sketchrnn.raster.trace import trace  # scikit-image is slow to import

        peaks = cv2.dilate(self._added, np.ones((5, 5), np.uint8))
        for stroke in trace((thin > 0) & self._ink & (self._added > peaks // 2)):
            x, y = resample(Sketch([stroke]), 2).points.round().astype(int).T
            number = int(np.bincount(thin[y, x].astype(int), thin[y, x] > 0).argmax()) or 1
            points = (stroke + 0.5) / self._zoom + self._corner
            yield number, Line(points, self._inked[number - 1], by_pen=False)


def _backgrounds(shapes: list[Shape], page: Floats | None) -> int:
    """How many of the first shapes are the page: filled rectangles under everything else.

    One that does not cover the page is a panel only if it is white, or lies on a coloured page.
    """
    for count, shape in enumerate(shapes[:8]):
        low, high = _bounds([shape])
        (x, y), box = shape.lines[0].T, (high - low).prod()
        boxy = (
            len(shape.lines) == 1 and abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 >= 0.93 * box
        )
        covers = page is not None and box >= 0.85 * page[2:].prod()
        panel = False
        if not covers and (rest := shapes[count + 1 :]) and not _is_stroked(shape):
            first, last = _bounds(rest)
            white = _darkness(shape.style.get("fill", "black")) < 30
            panel = (white or count > 0) and bool((first >= low).all() and (last <= high).all())
        filled = _is_filled(shape) and ("fill" in shape.style or not _is_stroked(shape))
        outlined = _is_stroked(shape) and count == len(shapes) - 1  # then it is all that there is
        if not (boxy and filled and (covers or panel)) or outlined:
            return count
    return min(8, len(shapes))


def _without_ruling(shapes: list[Shape], page: Floats | None) -> list[Shape]:
    """Ruling has a pen of its own, whose lines all cross the page and reach beyond the drawing."""
    pens = defaultdict(list)
    for shape in shapes:
        pens[shape.style.get("stroke"), round(_width(shape), 3)].append(shape)
    if page is None or len(pens) < 2:
        return shapes

    def rules(own: list[Shape]) -> int:
        extents = (
            np.array([np.ptp(line, axis=0) for shape in own for line in shape.lines]) / page[2:]
        )
        across = (extents.max(axis=1) > 0.8) & (extents.min(axis=1) < 0.001)
        dotted = len(extents) > 100 and extents.max() < 0.005
        return len(extents) * bool(across.all() or dotted)

    counts = {pen: rules(own) for pen, own in pens.items()}
    ruling = [shape for pen, own in pens.items() if counts[pen] for shape in own]
    drawn = [
        shape for shape in shapes if not counts[shape.style.get("stroke"), round(_width(shape), 3)]
    ]
    if not drawn or max(counts.values()) < _FEWEST_RULES:
        return shapes
    (low, high), (first, last) = _bounds(drawn), _bounds(ruling)
    edge_to_edge = ((last - first) / page[2:]).max() > 0.995
    return drawn if edge_to_edge or ((first < low).all() and (last > high).all()) else shapes


def _is_plain(inked: list[Shape], painted: list[Shape]) -> bool:
    """Whether it is all dark pen on white, which needs no rendering to be seen."""
    drawn = {id(shape) for shape in inked}
    if any(
        id(s) not in drawn and _is_filled(s) and _darkness(s.style.get("fill", "")) > 30
        for s in painted
    ):
        return False
    for style in {tuple(shape.style.items()) for shape in inked}:
        named = dict(style)
        hidden = any(
            named.get(name, usual) not in (usual, "100%") for name, usual in HIDING.items()
        )
        if (
            hidden
            or named.get("fill") != "none"
            or not 60 < _darkness(named.get("stroke", "")) <= 255
        ):
            return False
    return not any(name_of(group) in ("svg", "symbol") for s in inked for group in s.groups[1:])


def _without_doubles(lines: list[Line]) -> list[Line]:
    """A sketchy style, such as Excalidraw's, draws each piece twice and a little apart."""
    reach = _ROUGH_REACH * _size(lines)

    def twins(a: Line, b: Line) -> bool:
        gaps = np.linalg.norm(a.points[[0, -1]] - b.points[[0, -1]], axis=1)
        return a.shape is b.shape and len(a.points) == len(b.points) > 2 and gaps.max() < reach

    merged, index = [], 0
    while index < len(lines):
        line, doubled = lines[index], index + 1 < len(lines) and twins(*lines[index : index + 2])
        merged.append(
            line._replace(points=(line.points + lines[index + 1].points) / 2) if doubled else line
        )
        index += 1 + doubled
    if len(merged) > 0.7 * len(lines):
        return lines
    return _joined(merged, reach, within_shapes=True)


def _joined(
    lines: list[Line], reach: float | None = None, within_shapes: bool = False
) -> list[Line]:
    """Makes one stroke of pieces that touch end to start, in a file where most of them do.

    Elsewhere two that touch are a person's separate strokes.
    """
    reach = _TOUCHING * _size(lines) if reach is None else reach
    runs = [[lines[0]]]
    for before, line in pairwise(lines):
        related = line.shape is before.shape or (line.by_pen and not within_shapes)
        if (
            related
            and line.by_pen == before.by_pen
            and np.hypot(*(line.points[0] - before.points[-1])) <= reach
        ):
            runs[-1].append(line._replace(points=line.points[1:]))
        else:
            runs.append([line])
    if 2 * (len(lines) - len(runs)) <= len(lines) - 1 and not within_shapes:
        return lines
    return [run[0]._replace(points=np.concatenate([line.points for line in run])) for run in runs]


def _is_freehand(shape: Shape) -> bool:
    return name_of(shape.element) in ("path", "polyline", "line")


def _is_stroked(shape: Shape) -> bool:
    return shape.style.get("stroke", "none") not in _NO_PAINT and _width(shape) > 0


def _is_filled(shape: Shape) -> bool:
    return shape.style.get("fill", "black") not in _NO_PAINT and name_of(shape.element) != "line"


def _darkness(paint: str) -> int:
    """From 0 for white to 255; more for what is not a plain, opaque colour."""
    try:
        red, green, blue, *alpha = ImageColor.getrgb(
            "black" if paint == "currentcolor" else paint.strip()
        )
    except ValueError:
        return 999
    return 255 - min(red, green, blue) if alpha in ([], [255]) else 999


def _width(shape: Shape) -> float:
    return length(shape.style.get("stroke-width", "1"), 100, 1) * shape.zoom


def _closed(line: Floats) -> Floats:
    return line if np.array_equal(line[0], line[-1]) else np.vstack([line, line[:1]])


def _bounds(shapes: list[Shape]) -> tuple[Floats, Floats]:
    points = np.concatenate([line for shape in shapes for line in shape.lines])
    return points.min(axis=0), points.max(axis=0)


def _size(lines: list[Line]) -> float:
    return float(np.ptp(np.concatenate([line.points for line in lines]), axis=0).max())
