"""One SVG shape as polylines."""

import math
import re
from xml.etree.ElementTree import Element

import numpy as np
import svgelements as svg

from sketchrnn.errors import InputError
from sketchrnn.formats.markup import name_of
from sketchrnn.sketch.sketch import Floats

Viewport = tuple[float, float]  # what 100% means, across and down

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_STRAY = re.compile(r"[^-+.,\d\seEMmZzLlHhVvCcSsQqTtAa]")
_BASIC = {
    "line": (svg.SimpleLine, "x1 y1 x2 y2"),
    "rect": (svg.Rect, "x y width height rx ry"),
    "circle": (svg.Circle, "cx cy r"),
    "ellipse": (svg.Ellipse, "cx cy rx ry"),
}
_EXTENTS = {"rect": ("width", "height"), "circle": ("r",), "ellipse": ("rx", "ry")}
SHAPES = {*_BASIC, "path", "polyline", "polygon"}


def length(element: Element, name: str, viewport: Viewport, default: str = "0") -> float:
    """An attribute in user units, at 96 to the inch."""
    text = element.get(name, default).strip()
    if not NUMBER.match(text):
        raise InputError(f"{name}={text[:20]!r} in a <{name_of(element)}> is not a length")
    whole = viewport["y" in name or name == "height"]
    return float(svg.Length(text).value(ppi=96, relative_length=whole, font_size=16, font_height=8))


def flatten(element: Element, viewport: Viewport, steps: int) -> list[Floats]:
    """Untransformed. `steps` lines stand in for each curve, or each quarter turn of an arc."""
    strokes: list[list[Floats]] = []
    closed = True
    for segment in _segments(element, viewport):
        if isinstance(segment, svg.Move):
            closed = True
            continue
        if closed:
            strokes.append([np.array([tuple(segment.start)])])
        closed = isinstance(segment, svg.Close)
        if isinstance(segment, svg.Linear):
            if segment.end != segment.start:
                strokes[-1].append(np.array([tuple(segment.end)]))
        else:
            quarters = abs(segment.sweep) / (math.pi / 2) if isinstance(segment, svg.Arc) else 1
            places = np.linspace(0, 1, max(1, round(quarters * steps)) + 1)[1:]
            strokes[-1].append(np.asarray(segment.npoint(places), dtype=np.float64))
    return [np.concatenate(parts, dtype=np.float64) for parts in strokes]


def _segments(element: Element, viewport: Viewport) -> list[svg.PathSegment]:
    kind = name_of(element)
    if kind in _BASIC:
        shape, names = _BASIC[kind]
        given = [name for name in names.split() if element.get(name, "auto") != "auto"]
        values = {name: length(element, name, viewport) for name in given}
        if not all(values.get(name) for name in _EXTENTS.get(kind, ())):
            return []
        return list(shape(values).segments(transformed=False))
    data = element.get("d" if kind == "path" else "points", "").strip()
    if stray := _STRAY.search(data):  # svgelements would stop there without a word
        near = data[max(0, stray.start() - 10) : stray.start() + 10]
        raise InputError(f"a <{kind}> has a coordinate that is NaN or not a number, in {near!r}")
    if data and kind != "path":
        dot = " l0 0" * (len(NUMBER.findall(data[:100])) == 2)
        data = f"M{data}{dot}{'Z' * (kind == 'polygon')}"
    return list(svg.Path(data))
