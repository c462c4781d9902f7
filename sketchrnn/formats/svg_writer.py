"""SVG out: one drawing, a scene or a labelled grid, still or drawing itself.

A plotter must find the ink alone, so the background is a style and not a shape, and each colour is
a layer. Every drawing keeps its own coordinates and its record, so that it reads back exactly.
"""

import json
import math
import re
from collections.abc import Iterable
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import record, safe_xml
from sketchrnn.formats.page import PX_PER_MM, Cell, Colour, PageOptions, hex_colour, lay_out
from sketchrnn.formats.safe_xml import as_xml_text
from sketchrnn.sketch.curves import control_points
from sketchrnn.sketch.measure import stroke_lengths
from sketchrnn.sketch.sketch import Floats, Sketch

# On each of a drawing's groups: its number; on the first, its record as JSON.
NUMBER_MARK, FIELDS_MARK = "data-sketchrnn-drawing", "data-sketchrnn-fields"
ROUND_INK = {"fill": "none", "stroke-linecap": "round", "stroke-linejoin": "round"}

_SECONDS = 3.0  # for a drawing to draw itself
_DOT = 0.1  # of the ink's width; plotters drop a line of no length
_POINT_ZERO = re.compile(r"\.0\b")


def write(sketches: Iterable[Sketch], file: BinaryIO, options: PageOptions) -> None:
    page = lay_out(list(sketches), options)
    first = page.cells[0]
    # One drawing or a scene is in the viewBox's own units.
    scale, corner = (1.0, np.zeros(2)) if page.apart else (first.scale, -first.shift / first.scale)
    root = blank_page(corner, page.size / scale, scale, options.paper(), page.is_paper)
    if len(page.cells) == 1 and first.sketch.word:
        SubElement(root, "title").text = as_xml_text(first.sketch.word)
    layers: dict[Colour, Element] = {}
    for number, cell in enumerate(page.cells, 1):
        width, given = page.ink_width / cell.scale, cell.given_strokes()
        paths = ink_paths(cell.sketch, width, bool(options.animate))
        marks = {NUMBER_MARK: str(number), FIELDS_MARK: fields_text(cell.sketch)}
        for colour, own in zip(options.inks(), (paths[:given], paths[given:])):
            if own:
                if colour not in layers:
                    layers[colour] = _layer(root, colour, len(layers) + 1)
                placing = _placing(cell) if page.apart else {}
                group = SubElement(layers[colour], "g", marks | placing)
                group.set("stroke-width", f"{width:.4g}")
                group.extend(own)
                marks.pop(FIELDS_MARK, None)
    if labelled := [cell for cell in page.cells if cell.label]:
        style = {"font-family": "sans-serif", "font-size": f"{page.label_size:.3g}"}
        style |= {"text-anchor": "middle", "fill": hex_colour(options.inks()[0]), "opacity": "0.67"}
        labels = SubElement(root, "g", style)
        for cell in labelled:
            x, y = (f"{value:.1f}" for value in cell.label_at)
            SubElement(labels, "text", x=x, y=y).text = as_xml_text(cell.label)
    save_page(root, file)


def blank_page(
    corner: Floats, extent: Floats, zoom: float = 1, paper: Colour = (255,) * 4, in_mm: bool = False
) -> Element:
    sides = extent * zoom / (PX_PER_MM if in_mm else 1)
    width, height = (f"{side:.6g}{'mm' * in_mm}" for side in sides)
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.set("xmlns:inkscape", "http://www.inkscape.org/namespaces/inkscape")
    root.set("viewBox", " ".join(f"{value:.10g}" for value in (*corner, *extent)))
    if paper[3]:
        alpha = f"{paper[3]:02x}" * (paper[3] < 255)
        root.set("style", f"background-color:{hex_colour(paper)}{alpha}")
    return root


def save_page(root: Element, file: BinaryIO) -> None:
    for element in root.iter():
        element.tail = "\n"
    data = tostring(root, "utf-8", xml_declaration=True)
    if len(data) > safe_xml.MAX_BYTES or data.count(b"<") > safe_xml.MAX_TAGS:
        raise InputError(
            "these drawings are too much for one SVG to be read back; write to a folder"
        )
    file.write(data)


def fields_text(sketch: Sketch, **more: Any) -> str:
    """The record without its strokes, as JSON in which nothing is a control character to XML."""
    fields = msgspec.json.decode(record.encode(record.fields_of(sketch) | more))
    return json.dumps(fields, separators=(",", ":"))


def ink_paths(sketch: Sketch, width: float, animated: bool = False) -> list[Element]:
    """A path for each stroke: a person's as lines, a model's as curves through the same points."""
    pairs = _pairs(sketch.points)
    decimals = 3 - math.floor(math.log10(width))
    controls = _pairs(control_points(sketch).round(decimals - 1)) if sketch.generated else []
    paths = []
    for index, (start, end) in enumerate(zip((0, *sketch.ends), sketch.ends)):
        if end - start > 2 and index >= len(sketch.ends) - sketch.generated:
            curves = (
                f"{controls[2 * i]} {controls[2 * i + 1]} {pairs[i + 1]}"
                for i in range(start, end - 1)
            )
            rest = "C" + " ".join(curves)
        else:
            rest = "L" * (end - start > 1) + " ".join(pairs[start + 1 : end])
        dot = f"h{_DOT * width:.2g}" * all(pair == pairs[start] for pair in pairs[start:end])
        paths.append(Element("path", d=f"M{pairs[start]}{rest}{dot}"))
    if animated:
        effort = stroke_lengths(sketch) + 4 * width  # so that a dot takes a moment too
        times = np.concatenate([[0], np.cumsum(effort)]) / effort.sum()
        for path, begin, until in zip(paths, times, times[1:]):
            _animate(path, begin, until)
    return paths


def _pairs(points: Floats) -> list[str]:
    text = " ".join(f"{x},{y}" for x, y in points.reshape(-1, 2).tolist())
    return _POINT_ZERO.sub("", text).split()


def _layer(root: Element, colour: Colour, number: int) -> Element:
    names = {"id": f"layer{number}", "inkscape:groupmode": "layer", "inkscape:label": str(number)}
    faded = {"stroke-opacity": f"{colour[3] / 255:.3g}"} if colour[3] < 255 else {}
    return SubElement(root, "g", names | ROUND_INK | faded, stroke=hex_colour(colour))


def _placing(cell: Cell) -> dict[str, str]:
    x, y = cell.shift
    return {"transform": f"translate({x:.9g} {y:.9g}) scale({cell.scale:.9g})"}


def _animate(path: Element, begin: float, end: float) -> None:
    """Only the animation hides the stroke, so a viewer that plays none shows the whole drawing."""
    path.attrib |= {"pathLength": "1", "stroke-dasharray": "1 2"}
    steps = {"values": "1.01;1.01;0;0", "keyTimes": f"0;{begin:.4f};{end:.4f};1"}
    SubElement(path, "animate", steps, attributeName="stroke-dashoffset", dur=f"{_SECONDS}s")
