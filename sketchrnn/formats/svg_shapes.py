"""The geometry of an SVG: each shape as polylines, in the units of the `viewBox`."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import svgelements as svg

from sketchrnn.errors import InputError
from sketchrnn.formats.safe_xml import name_of
from sketchrnn.formats.svg_style import Style, is_handed_down, own_styles
from sketchrnn.sketch.sketch import Floats

Viewport = tuple[float, float]  # what 100% means, across and down

MAX_DEPTH = 200
MAX_NUMBERS = 400_000  # in all shapes, with every `use` expanded

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LENGTH = re.compile(rf"({NUMBER.pattern})\s*([a-z%]*)")
_UNITS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 4 / 3, "pc": 16}
_UNITS |= {"em": 16, "rem": 16, "ex": 8}
_STRAY = re.compile(r"[^-+.,\d\seEMmZzLlHhVvCcSsQqTtAa]")
_POLYLINE = re.compile(r"M[^A-DF-Za-df-z]*(L[^A-DF-Za-df-z]*)*")
_BASIC = {
    "line": (svg.SimpleLine, "x1 y1 x2 y2"),
    "rect": (svg.Rect, "x y width height rx ry"),
    "circle": (svg.Circle, "cx cy r"),
    "ellipse": (svg.Ellipse, "cx cy rx ry"),
}
_EXTENTS = {"rect": ("width", "height"), "circle": ("r",), "ellipse": ("rx", "ry")}
_SHAPES = {*_BASIC, "path", "polyline", "polygon"}
_GROUPS = {"svg", "g", "a", "switch", "symbol"}
_XLINK = "{http://www.w3.org/1999/xlink}href"
_ELEMENT_NUMBERS = 4  # what each element counts as, besides its coordinates
_FINE_UP_TO = 50_000  # numbers; past this, curves are flattened coarsely to bound the points
_MALFORMED = (ArithmeticError, AttributeError, IndexError, TypeError, ValueError)


class Shape(NamedTuple):
    element: Element
    lines: list[Floats]
    style: Style  # with what it inherits
    zoom: float  # of its transform
    groups: tuple[Element, ...]  # that it is inside, outermost first


def page_box(root: Element) -> Floats | None:
    """Left, top, width and height, if the file says how large its page is."""
    if box := _view_box(root):
        return np.array(box)
    sides = [length(root.get(name, ""), math.nan) for name in ("width", "height")]
    return np.array([0, 0, *sides]) if all(side > 0 for side in sides) else None


def length(text: str, whole: float, default: float = math.nan) -> float:
    """In user units, at 96 to the inch. What is not a length counts as not given."""
    found = _LENGTH.fullmatch(text.strip().lower())
    unit = found and (whole / 100 if found[2] == "%" else _UNITS.get(found[2]))
    return float(found[1]) * unit if found and unit else default


class Document:
    """Creating one checks the limits, so that nothing after it can take long."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._by_id = {f"#{e.get('id')}": e for e in reversed([*root.iter()])}
        self._measured: dict[Element, tuple[int, int]] = {}
        self._counted = 0
        self._steps = 16 if self._measure(root, 0)[0] <= _FINE_UP_TO else 2
        for element in root.iter():  # masks and patterns too, which only the renderer expands
            self._measure(element, 0)

    def shapes(self) -> list[Shape]:
        """In the order that they are painted."""
        box, self._styles = page_box(self._root), own_styles(self._root)
        viewport = (1000.0, 1000.0) if box is None else (box[2], box[3])
        return list(self._walk(self._root, svg.Matrix(), {}, viewport, ()))

    def _children(self, element: Element) -> list[Element]:
        if name_of(element) != "use":
            return list(element)
        target = self._by_id.get(element.get("href") or element.get(_XLINK, ""))
        return [] if target is None else [target]  # another file's is never opened

    def _measure(self, element: Element, depth: int) -> tuple[int, int]:
        """Numbers and height under an element. Remembering them bounds the work in advance."""
        if element not in self._measured and depth <= MAX_DEPTH:
            below = [self._measure(child, depth + 1) for child in self._children(element)]
            data = element.get("d") or element.get("points", "")
            own = _ELEMENT_NUMBERS + NUMBER.subn("", data, count=MAX_NUMBERS + 1)[1]
            numbers = own + sum(count for count, _ in below)
            self._measured[element] = (numbers, 1 + max((h for _, h in below), default=0))
            self._counted += own
        numbers, height = self._measured.get(element, (0, 1))
        if depth + height > MAX_DEPTH:
            raise InputError(
                f"its elements nest more than {MAX_DEPTH} deep, or a <use> uses itself"
            )
        if max(numbers, self._counted) > MAX_NUMBERS:
            raise InputError(f"has more than {MAX_NUMBERS:,} coordinates, counting each <use>")
        return numbers, height

    def _walk(
        self,
        element: Element,
        outer: Any,
        inherited: Style,
        viewport: Viewport,
        groups: tuple[Element, ...],
    ) -> Iterator[Shape]:
        own, kind = self._styles[element], name_of(element)
        if own.get("display") == "none" or kind not in {*_SHAPES, *_GROUPS, "use"}:
            return
        style = inherited | {name: own[name] for name in own if is_handed_down(name, own[name])}
        matrix = _transform(own, viewport) * outer if groups and "transform" in own else outer
        if kind in _SHAPES:
            linear = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]], dtype=np.float64)
            lines = [
                p @ linear + (matrix.e, matrix.f) for p in _flatten(element, viewport, self._steps)
            ]
            if lines := [line for line in lines if np.abs(line).max() < 1e12]:
                yield Shape(element, lines, style, abs(matrix.determinant) ** 0.5, groups)
            return
        if kind == "use":
            matrix = _placed(element, viewport) * matrix
        children = self._children(element)
        if kind == "switch":
            children = [child for child in children if _is_supported(child)][:1]
        for child in children:
            inner, room = matrix, viewport
            if name_of(child) == "symbol" and kind != "use":
                continue
            if name_of(child) in ("symbol", "svg"):
                sized = element if kind == "use" and "width" in element.attrib else child
                width, height = (
                    length(sized.get(n, ""), s, s) for n, s in zip(("width", "height"), viewport)
                )
                room = (width, height)
                if name_of(child) == "svg":
                    inner = _placed(child, viewport) * inner
                if (box := _view_box(child)) and min(room) > 0:
                    fit = svg.Viewbox.viewbox_transform(
                        0, 0, *room, *box, child.get("preserveAspectRatio")
                    )
                    inner, room = svg.Matrix(fit) * inner, (box[2], box[3])
            yield from self._walk(child, inner, style, room, (*groups, element))


def _placed(element: Element, viewport: Viewport) -> Any:
    return svg.Matrix.translate(*(length(element.get(n, ""), s, 0) for n, s in zip("xy", viewport)))


def _transform(own: Style, viewport: Viewport) -> Any:
    """One that is malformed is ignored, as in a viewer."""
    with suppress(*_MALFORMED):
        matrix = svg.Matrix(own["transform"], ppi=96)
        words = [*own.get("transform-origin", "0 0").split(), "center"][:2]
        words = (
            words[::-1] if words[0] in ("top", "bottom") or words[1] in ("left", "right") else words
        )
        named = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
        x, y = (length(named.get(word, word), side, 0) for word, side in zip(words, viewport))
        if math.isfinite(matrix.e + matrix.f + matrix.determinant):
            return svg.Matrix.translate(-x, -y) * matrix * svg.Matrix.translate(x, y)
    return svg.Matrix()


def _is_supported(child: Element) -> bool:
    english = "en" in child.get("systemLanguage", "en")
    return (
        english and "requiredExtensions" not in child.attrib and name_of(child) != "foreignObject"
    )


def _view_box(element: Element) -> list[float] | None:
    box = [float(number) for number in NUMBER.findall(element.get("viewBox", ""))]
    return box if len(box) == 4 and min(box[2:]) > 0 and math.isfinite(sum(box)) else None


def _flatten(element: Element, viewport: Viewport, steps: int) -> list[Floats]:
    """Untransformed. `steps` lines stand in for each curve, or each quarter turn of an arc."""
    kind = name_of(element)
    data = element.get("d" if kind == "path" else "points", "").strip()
    data = (
        data[: stray.start()] if (stray := _STRAY.search(data)) else data
    )  # drawn up to the fault
    if kind in ("polyline", "polygon") or (kind == "path" and _POLYLINE.fullmatch(data)):
        numbers = NUMBER.findall(data)
        points = np.array(numbers[: len(numbers) // 2 * 2], np.float64).reshape(-1, 2)
        if len(points) < 1 + (kind == "path"):
            return []
        points = np.vstack([points, points[:1]]) if kind == "polygon" else points
        return [points[np.append(True, np.diff(points, axis=0).any(axis=1))]]
    strokes: list[list[Any]] = []
    closed = True
    with suppress(*_MALFORMED):
        for segment in _segments(element, data, viewport):
            if isinstance(segment, svg.Move):
                closed = True
                continue
            if closed:
                strokes.append([[(segment.start.x, segment.start.y)]])
            closed = isinstance(segment, svg.Close)
            if isinstance(segment, svg.Linear):
                if segment.end != segment.start:
                    strokes[-1].append([(segment.end.x, segment.end.y)])
            else:
                quarters = abs(segment.sweep) / (math.pi / 2) if isinstance(segment, svg.Arc) else 1
                shares = np.linspace(0, 1, max(1, round(quarters * steps)) + 1)[1:]
                strokes[-1].append(np.asarray(segment.npoint(shares), dtype=np.float64))
    return [np.concatenate(parts, dtype=np.float64) for parts in strokes]


def _segments(element: Element, data: str, viewport: Viewport) -> list[Any]:
    kind = name_of(element)
    if kind == "path":
        path = svg.Path()
        with suppress(*_MALFORMED):
            path.parse(data)
        return list(path)
    shape, names = _BASIC[kind]
    found = {
        n: length(element.get(n, ""), viewport["y" in n or n == "height"]) for n in names.split()
    }
    values = {name: value for name, value in found.items() if not math.isnan(value)}
    if kind == "ellipse":  # one radius stands for both
        values = dict.fromkeys(("rx", "ry"), values.get("rx", values.get("ry", 0))) | values
    if not all(values.get(name, 0) > 0 for name in _EXTENTS.get(kind, ())):
        return []
    return list(shape(values).segments(transformed=False))
