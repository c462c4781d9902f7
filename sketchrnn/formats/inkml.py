"""W3C InkML: the traces of one drawing."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import markup
from sketchrnn.formats.markup import name_of
from sketchrnn.formats.record import Marked
from sketchrnn.formats.sheet import NOT_XML
from sketchrnn.sketch.sketch import Floats, Sketch, check_point_count

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# A value may be marked as explicit (!), a velocity (') or an acceleration ("), and the mark holds
# for its channel until the next one.
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[*?TF]|nan)""", re.I)


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    root = markup.parse(file, "ink")
    channels = [e.get("name", "").upper() for e in root.iter() if name_of(e) == "channel"]
    axes = [channels.index(a) if a in channels else i for i, a in enumerate("XY")]
    traces = [e for e in root.iter() if name_of(e) == "trace" and e.get("type") != "penUp"]
    check_point_count(sum((trace.text or "").count(",") + 1 for trace in traces))
    strokes = []
    for number, trace in enumerate(traces, 1):
        try:
            strokes.append(_points(trace.text or "", axes))
        except (IndexError, ValueError):
            raise InputError(f"trace {number}: a point lacks a number for X or Y") from None
    inked = [trace for trace, stroke in zip(traces, strokes) if len(stroke)]
    symbols = _symbols(root, inked)
    yield Sketch(strokes, _truth(root), info={"symbols": symbols} if symbols else {})


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    (sketch,) = sketches
    root = Element("ink", xmlns="http://www.w3.org/2003/InkML")
    if sketch.word:
        truth = ElementTree.SubElement(root, "annotation", type="truth")
        truth.text = NOT_XML.sub("\ufffd", sketch.word)
    for stroke in sketch.strokes:
        pairs = (" ".join(np.format_float_positional(v, trim="-") for v in p) for p in stroke)
        ElementTree.SubElement(root, "trace").text = ", ".join(pairs)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)


def _points(text: str, axes: list[int]) -> Floats:
    points = [_VALUE.findall(point) for point in text.split(",") if point.strip()]
    return np.array([list(_channel(point[axis] for point in points)) for axis in axes]).T


def _channel(values: Iterable[tuple[str, str]]) -> Iterator[float]:
    mode, given, position, velocity = "!", 0.0, 0.0, 0.0
    for mark, text in values:
        mode = mark or mode
        given = given if text == "*" else float(text)
        velocity = {"!": given - position, "'": given, '"': velocity + given}[mode]
        position = given if mode == "!" else position + velocity
        yield position


def _truth(element: Element) -> str | None:
    notes = (e for e in element if name_of(e) == "annotation" and e.get("type") == "truth")
    return next(((note.text or "").strip().strip('"') or None for note in notes), None)


def _symbols(root: Element, traces: list[Element]) -> list[Marked]:
    """The labelled groups of traces, as in the CROHME and flowchart collections."""
    places = {trace.get("id") or trace.get(_XML_ID): place for place, trace in enumerate(traces)}
    symbols = []
    for group in root.iter():
        references = [view.get("traceDataRef", "").lstrip("#") for view in group]
        strokes = [places[name] for name in references if name in places]
        if name_of(group) == "traceGroup" and strokes and (label := _truth(group)):
            symbols.append(Marked(label, strokes))
    return symbols
