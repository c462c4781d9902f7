"""W3C InkML: the traces of one drawing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import record, safe_xml
from sketchrnn.formats.record import Marked
from sketchrnn.formats.safe_xml import as_xml_text, name_of
from sketchrnn.formats.svg_writer import fields_text
from sketchrnn.sketch.sketch import Floats, Sketch, check_point_count

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_OWN = "sketchrnn"  # the type of the annotation that holds a record's fields, as JSON
# A value may be marked as explicit (!), a velocity (') or an acceleration ("), and the mark holds
# for its channel until the next one.
_VALUE = re.compile(
    r"""([!'"]?)\s*([-+]?(?:#[\dA-F]+|(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)|[*?TF]|nan)""", re.I
)
_MAX_DEPTH = 100


class _Format(NamedTuple):
    """Where X, Y and perhaps T are among a point's values, and what to multiply each by."""

    columns: tuple[int, ...] = (0, 1)
    factors: tuple[float, ...] = (1.0, 1.0)


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    root = safe_xml.parse(file, "ink")
    check_point_count(
        sum((e.text or "").count(",") + 1 for e in root.iter() if name_of(e) == "trace")
    )
    document = _Document(root)
    sketch = Sketch([stroke[:, :2] for stroke in document.strokes], _label(root))
    if all(stroke.shape[1] == 3 for stroke in document.strokes):
        sketch.times = np.concatenate(document.strokes)[:, 2]
    if document.symbols:
        sketch.info["symbols"] = document.symbols
    if isinstance(own := record.decode(_annotation(root, _OWN) or "null"), dict):
        record.with_fields(sketch, {"word": sketch.word} | sketch.info | own)
    yield sketch


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    (sketch,) = sketches
    root, points = Element("ink", xmlns="http://www.w3.org/2003/InkML"), sketch.points
    if sketch.times is not None:
        channels, points = SubElement(root, "traceFormat"), np.column_stack([points, sketch.times])
        for name in "XYT":
            SubElement(channels, "channel", name=name, type="decimal")
    if sketch.word:
        SubElement(root, "annotation", type="truth").text = as_xml_text(sketch.word)
    SubElement(root, "annotation", type=_OWN).text = fields_text(sketch)
    for number, stroke in enumerate(np.split(points, sketch.ends[:-1])):
        rows = (" ".join(np.format_float_positional(v, trim="-") for v in p) for p in stroke)
        SubElement(root, "trace", {_XML_ID: f"t{number}"}).text = ", ".join(rows)
    for symbol in sketch.info.get("symbols") or ():
        group = SubElement(root, "traceGroup")
        SubElement(group, "annotation", type="truth").text = as_xml_text(symbol.label)
        for number in symbol.strokes:
            SubElement(group, "traceView", traceDataRef=f"#t{number}")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)


class _Document:
    """The strokes that a file shows, and its labelled groups of them.

    A trace among the definitions shows only through a view of it.
    """

    def __init__(self, root: Element) -> None:
        self.strokes: list[Floats] = []
        self.symbols: list[Marked] = []
        self._by_id = {e.get(_XML_ID) or e.get("id"): e for e in root.iter()}
        self._by_id.pop(None, None)
        self._numbers = {e: n for n, e in enumerate(self._named(root, "trace"), 1)}
        self._defined = {e for d in self._named(root, "definitions") for e in d.iter()}
        self._stroke_of: dict[tuple[Element, str, str], int] = {}
        self._visits = 0
        # Many files define one format and never refer to it.
        first = next(self._named(root, "inkSource"), None)
        self._walk(root, self._format(root if first is None else first, _Format()), 0)

    def _walk(self, parent: Element, form: _Format, depth: int) -> list[int]:
        found: list[int] = []
        for element in parent:
            if name_of(element) in ("context", "traceFormat"):
                form = self._format(element, form)
            else:
                found += self._show(element, form, depth + 1)
        return found

    def _show(
        self, element: Element, form: _Format, depth: int, span: tuple[str, str] = ("", "")
    ) -> list[int]:
        """The numbers of the strokes that an element stands for, adding any that are new."""
        self._visits += 1
        if depth > _MAX_DEPTH or self._visits > 2 * safe_xml.MAX_TAGS:
            raise InputError("its groups and views nest too deeply, or refer to themselves")
        kind, context = name_of(element), self._target(element, "contextRef")
        form = form if context is None else self._format(context, form)
        if kind == "trace":
            return self._trace(element, form, span)
        if kind == "traceView" and (target := self._target(element, "traceDataRef")) is not None:
            shown = target not in self._defined  # then it is ink in its own right, and whole
            span = ("", "") if shown else (element.get("from", ""), element.get("to", ""))
            return self._show(target, form, depth + 1, span)
        if kind not in ("traceGroup", "traceView"):
            return []
        members = Element("traceGroup")
        ink = [child for child in element if name_of(child).startswith("trace")]
        members.extend(ink[_between(span)] if any(span) else element)
        found = self._walk(members, form, depth)
        leaf = not any(name_of(child) == "traceGroup" for child in element)
        if leaf and found and (label := _label(element)):
            symbol = Marked(label, list(dict.fromkeys(found)))
            self.symbols += [symbol] * (symbol not in self.symbols[-50:])
        return found

    def _trace(self, trace: Element, form: _Format, span: tuple[str, str]) -> list[int]:
        if (key := (trace, *span)) not in self._stroke_of:
            try:
                points = _points(trace.text or "", form)[_between(span)]
            except (IndexError, ValueError):
                raise InputError(
                    f"trace {self._numbers[trace]}: a point lacks a number for X or Y"
                ) from None
            if trace.get("type") == "penUp" or not len(points):
                return []
            prior = self._stroke_of.get((self._target(trace, "priorRef"), "", ""))  # type: ignore[arg-type]
            if prior is not None and self.strokes[prior].shape[1] == points.shape[1]:
                self.strokes[prior] = np.vstack([self.strokes[prior], points])
            else:
                prior = len(self.strokes)
                self.strokes.append(points)
            self._stroke_of[key] = prior
        return [self._stroke_of[key]]

    def _format(self, holder: Element, inherited: _Format, depth: int = 0) -> _Format:
        """From a context, an ink source or a trace format, and whatever those refer to."""
        for link in ("contextRef", "inkSourceRef", "traceFormatRef"):
            if (target := self._target(holder, link)) is not None and depth < 8:
                inherited = self._format(target, inherited, depth + 1)
        channels = list(next(self._named(holder, "traceFormat"), Element("none")).iter())
        channels = [channel for channel in channels if name_of(channel) == "channel"]
        names = [channel.get("name", "").upper() for channel in channels]
        if not {"X", "Y"} <= set(names):
            return inherited
        columns = tuple(names.index(name) for name in "XYT" if name in names)
        factors = [-1.0 if channels[i].get("orientation") == "-ve" else 1.0 for i in columns]
        properties = self._named(holder, "channelProperty")
        resolutions = {
            p.get("channel"): p.get("value", "")
            for p in properties
            if p.get("name") == "resolution"
        }
        with suppress(KeyError, ValueError, ZeroDivisionError):  # Y is given in the units of X
            factors[1] *= float(resolutions["X"]) / float(resolutions["Y"]) or 1
        return _Format(columns, tuple(factors))

    def _target(self, element: Element, link: str) -> Element | None:
        return self._by_id.get(element.get(link, "").lstrip("#"))

    @staticmethod
    def _named(parent: Element, name: str) -> Iterator[Element]:
        return (element for element in parent.iter() if name_of(element) == name)


def _between(span: tuple[str, str]) -> slice:
    """A view's `from` and `to` count from 1 and are inclusive. Only their first level is read."""
    first, last = (part.partition(":")[0] for part in span)
    return slice(int(first or 1) - 1, int(last) if last else None)


def _points(text: str, form: _Format) -> Floats:
    points = [_VALUE.findall(point) for point in text.split(",") if point.strip()]
    axes = [list(_channel(point[column] for point in points)) for column in form.columns[:2]]
    with suppress(IndexError, ValueError):  # times may be missing from some points
        axes += [list(_channel(point[column] for point in points)) for column in form.columns[2:]]
    return np.array(axes).T * form.factors[: len(axes)] + 0.0


def _channel(values: Iterable[tuple[str, str]]) -> Iterator[float]:
    mode, given, position, velocity = "!", 0.0, 0.0, 0.0
    for mark, text in values:
        mode = mark or mode
        if text != "*":
            given = int(text.replace("#", ""), 16) if "#" in text else float(text)
        velocity = {"!": given - position, "'": given, '"': velocity + given}[mode]
        position = given if mode == "!" else position + velocity
        yield position


def _annotation(element: Element, kind: str) -> str | None:
    notes = (e for e in element if name_of(e) == "annotation" and e.get("type") == kind)
    return next(((note.text or "").strip() or None for note in notes), None)


def _label(element: Element) -> str | None:
    """CROHME's collections call it the truth, and MathWriting the label."""
    return (_annotation(element, "truth") or _annotation(element, "label") or "").strip('"') or None
