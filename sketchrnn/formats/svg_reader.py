"""SVG in: our own files exactly, and any other as the ink that a viewer shows."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import record, safe_xml
from sketchrnn.formats.safe_xml import name_of
from sketchrnn.formats.svg_writer import FIELDS_MARK, NUMBER_MARK
from sketchrnn.sketch.measure import stroke_lengths
from sketchrnn.sketch.sketch import Floats, Sketch, check_point_count

_WORD_MARK = "data-sketchrnn-word"  # on each drawing of a grid that version 0.1 wrote
_OWN_PATH = re.compile(r"M([-+.,\de]+)(?:([LC])([-+.,\de ]+))?(?:h[-+.\de]+)?")
_OWN_ATTRIBUTES = {"d", "pathLength", "stroke-dasharray"}
_OWN_TAGS = {"svg", "g", "path", "title", "text", "animate"}
_FIRST_STYLE = {"fill": "none", "stroke": "black", "stroke-linecap": "round"}


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    root = safe_xml.parse(file, "svg")
    yield from _own_drawings(root) or _visible_drawings(root)


def _own_drawings(root: Element) -> list[Sketch]:
    """Nothing, unless the file is just as we wrote it."""
    first_version = _is_of_first_version(root)
    others = [name_of(e) for e in root.iter() if name_of(e) not in _OWN_TAGS]
    if others != ["defs", "rect"] * first_version:
        return []
    drawings: dict[object, tuple[Element, list[Floats]]] = {}
    for group in root.iter():
        paths = [child for child in group if name_of(child) == "path"]
        if paths and not (
            NUMBER_MARK in group.attrib
            or (first_version and _FIRST_STYLE.items() <= group.attrib.items())
        ):
            return []
        for path in paths:
            if (points := _own_points(path, first_version)) is None:
                return []
            key = group.get(NUMBER_MARK, group if _WORD_MARK in group.attrib else None)
            drawings.setdefault(key, (group, []))[1].append(points)
    return [_described(Sketch(strokes), group, root) for group, strokes in drawings.values()]


def _is_of_first_version(root: Element) -> bool:
    return root.get("baseProfile") == "full" and any(
        name_of(child) == "rect" and child.get("fill") == "white" for child in root
    )


def _own_points(path: Element, first_version: bool) -> Floats | None:
    found = _OWN_PATH.fullmatch(data := path.get("d", ""))
    if not found or path.attrib.keys() - _OWN_ATTRIBUTES:
        return None
    check_point_count(data.count(",") // (3 if found[2] == "C" else 1))
    pairs = (found[3] or "").split()
    pairs = [found[1], *(pairs[2::3] if found[2] == "C" else pairs)]
    if first_version and pairs == [found[1]] * 2:  # a dot
        pairs.pop()
    try:
        return np.array(",".join(pairs).split(","), np.float64).reshape(len(pairs), 2)
    except ValueError:
        return None


def _visible_drawings(root: Element) -> Iterator[Sketch]:
    from sketchrnn.formats.svg_ink import Line, visible_lines  # svgelements is slow to import
    from sketchrnn.formats.svg_shapes import Document

    lines = visible_lines(root, Document(root).shapes())
    if not lines:
        raise InputError("has no visible lines or shapes (text and embedded pictures are not read)")
    drawings: dict[object, tuple[Element, list[Line]]] = {}
    for line in lines:  # a grid of ours that was edited is still its separate drawings
        marked = (g for g in line.shape.groups if g.attrib.keys() & {NUMBER_MARK, _WORD_MARK})
        group = next(marked, root)
        drawings.setdefault(group.get(NUMBER_MARK, group), (group, []))[1].append(line)
    if len(drawings.keys() - {root}) == 1:  # and what was added to a lone drawing is part of it
        drawings = {None: (next(g for g, _ in drawings.values() if g is not root), lines)}
    for group, own in drawings.values():
        sketch = _described(Sketch(line.points for line in own), group, root, edited=True)
        ink = stroke_lengths(sketch)
        sketch.traced |= bool(ink[[not line.by_pen for line in own]].sum() > 0.3 * ink.sum())
        yield sketch


def _described(sketch: Sketch, group: Element, root: Element, edited: bool = False) -> Sketch:
    fields: Any = record.decode(group.get(FIELDS_MARK, "{}"))
    if not isinstance(fields, dict):
        raise InputError(f"{FIELDS_MARK} must be a JSON object")
    if _is_of_first_version(root):  # anybody else's title is more often "Artboard" than a label
        fields["word"] = group.get(_WORD_MARK) or root.findtext("{*}title")
    for name in ("generated", "symbols") * edited:  # these count strokes
        fields.pop(name, None)
    return record.with_fields(sketch, fields)
