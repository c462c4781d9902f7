"""SVG in: the outlines of the shapes that show, in the units of the `viewBox`."""

from collections.abc import Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element

import numpy as np
import svgelements as svg

from sketchrnn.errors import InputError
from sketchrnn.formats import markup
from sketchrnn.formats.markup import name_of
from sketchrnn.formats.sheet import DRAWING_MARK
from sketchrnn.formats.svg_shapes import NUMBER, SHAPES, Viewport, flatten, length
from sketchrnn.formats.svg_style import INHERITED, Style, is_zero, own_styles
from sketchrnn.sketch.sketch import Floats, Sketch

MAX_DEPTH = 200
MAX_NUMBERS = 400_000  # in all shapes, with every `use` expanded

_ELEMENT_NUMBERS = 4  # what each element counts as, besides its coordinates
_FINE_UP_TO = 50_000  # numbers; past this, curves are flattened coarsely to bound the points
_GROUPS = {"svg", "g", "a", "switch"}
_XLINK = "{http://www.w3.org/1999/xlink}href"
_NO_PAINT = ("none", "transparent")


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    root = markup.parse(file, "svg")
    try:
        drawings = _Document(root).drawings()
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"its elements nest more than {MAX_DEPTH} deep") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError("a shape or a transform has missing or malformed numbers") from error
    if not drawings:
        raise InputError("has no visible lines or shapes (text and embedded pictures are not read)")
    for group, strokes in drawings.items():
        yield Sketch(strokes, group.get(DRAWING_MARK, "").strip() or None)


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._by_id = {f"#{element.get('id')}": element for element in root.iter()}
        self._measured: dict[Element, tuple[int, int]] = {}
        self._counted = 0
        self._steps = 16 if self._measure(root, 0)[0] <= _FINE_UP_TO else 2
        self._styles = own_styles(root)
        self._strokes: dict[Element, list[Floats]] = {}
        self._paper = svg.Color("white")
        box = _view_box(root)
        default = (1000.0, 1000.0)  # for a page that does not say how large it is
        sides = [length(root, name, default, "100%") for name in ("width", "height") if not box]
        self._page: Viewport = (box[2], box[3]) if box else (sides[0], sides[1])

    def drawings(self) -> dict[Element, list[Floats]]:
        self._walk(self._root, svg.Matrix(), {}, self._page, self._root)
        return self._strokes

    def _children(self, element: Element) -> list[Element]:
        if name_of(element) != "use":
            return list(element) if name_of(element) in {*_GROUPS, "symbol"} else []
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
        outer: svg.Matrix,
        inherited: Style,
        viewport: Viewport,
        owner: Element,
    ) -> None:
        own, kind = self._styles[element], name_of(element)
        if own.get("display") == "none" or is_zero(own.get("opacity")):
            return
        style = inherited | {name: own[name] for name in INHERITED if name in own}
        matrix = svg.Matrix(own["transform"], ppi=96) * outer if "transform" in own else outer
        owner = element if DRAWING_MARK in element.attrib else owner
        if kind in SHAPES:
            self._add(element, matrix, style, viewport, owner)
        if kind in ("use", "svg") and element is not self._root:
            corner = length(element, "x", viewport), length(element, "y", viewport)
            matrix = svg.Matrix.translate(*corner) * matrix
        for child in self._children(element):
            inner, room = matrix, viewport
            if name_of(child) == "symbol" and kind != "use":
                continue
            if name_of(child) in ("symbol", "svg") and (box := _view_box(child)):
                sized = element if kind == "use" and "width" in element.attrib else child
                inner, room = _fit(child, box, sized, viewport) * matrix, (box[2], box[3])
            self._walk(child, inner, style, room, owner)

    def _add(
        self, shape: Element, matrix: svg.Matrix, style: Style, viewport: Viewport, owner: Element
    ) -> None:
        stroked = _paints(style, "stroke", "none") and not is_zero(style.get("stroke-width"))
        filled = _paints(style, "fill", "black")
        if style.get("visibility") in ("hidden", "collapse") or not (stroked or filled):
            return
        linear = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]], dtype=np.float64)
        shift = np.array([matrix.e, matrix.f], dtype=np.float64)
        strokes: list[Floats] = [
            points @ linear + shift for points in flatten(shape, viewport, self._steps)
        ]
        if strokes and not stroked:
            colour = svg.Color(style.get("fill", "black"))
            if self._is_background(strokes):
                self._paper = colour
            if colour == self._paper:
                return
        if strokes:
            self._strokes.setdefault(owner, []).extend(strokes)

    def _is_background(self, strokes: list[Floats]) -> bool:
        """A lone filled rectangle that covers the page, before any ink."""
        if self._strokes or len(strokes) > 1 or len(strokes[0]) > 5:
            return False
        (x, y), page = strokes[0].T, np.array(self._page)
        area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        return bool(area >= 0.9 * page.prod())


def _paints(style: Style, paint: str, default: str) -> bool:
    return style.get(paint, default) not in _NO_PAINT and not is_zero(style.get(f"{paint}-opacity"))


def _view_box(element: Element) -> list[float] | None:
    box = [float(number) for number in NUMBER.findall(element.get("viewBox", ""))]
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def _fit(element: Element, box: list[float], sized: Element, viewport: Viewport) -> svg.Matrix:
    width, height = (length(sized, name, viewport, "100%") for name in ("width", "height"))
    aspect = element.get("preserveAspectRatio")
    return svg.Matrix(svg.Viewbox.viewbox_transform(0, 0, width, height, *box, aspect))
