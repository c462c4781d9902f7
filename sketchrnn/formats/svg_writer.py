"""SVG out: one drawing in its own coordinates or a labelled grid, still or drawing itself."""

import math
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import svgwrite

from sketchrnn.formats.sheet import DRAWING_MARK, LABEL_SIZE, NOT_XML, lay_out
from sketchrnn.sketch.measure import stroke_lengths
from sketchrnn.sketch.sketch import Floats, Sketch

_SECONDS = 3.0  # for a drawing to draw itself
_SHOWN_SIZE = 512  # px
_INK = {"fill": "none", "stroke": "black", "stroke_linecap": "round", "stroke_linejoin": "round"}


def write(sketches: Iterable[Sketch], file: BinaryIO, animated: bool = False) -> None:
    first, *rest = sketches
    save_page(_grid([first, *rest], animated) if rest else _single(first, animated), file)


def save_page(page: Any, file: BinaryIO) -> None:
    file.write(b'<?xml version="1.0" encoding="utf-8"?>\n' + page.tostring().encode() + b"\n")


def write_animated(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    write(sketches, file, animated=True)


def _single(sketch: Sketch, animated: bool) -> Any:
    size = sketch.size or 16.0
    low, high = sketch.bounds
    corner, extent = low - size / 16, high - low + size / 8
    page = blank_page(corner, extent, _SHOWN_SIZE / extent.max())
    if sketch.word:
        page.set_desc(title=NOT_XML.sub("\ufffd", sketch.word))
    places = max(2, 4 - math.floor(math.log10(size)))
    page.add(ink_group(page, sketch, size / 128, places, animated))
    return page


def _grid(sketches: Iterable[Sketch], animated: bool) -> Any:
    sheet = lay_out(sketches)
    page = blank_page(np.zeros(2), np.array([sheet.width, sheet.height]), 1)
    labels = page.g(
        font_family="sans-serif", font_size=LABEL_SIZE, text_anchor="middle", fill="#555"
    )
    for cell in sheet.cells:
        ink = page.add(ink_group(page, cell.sketch, sheet.ink_width, 2, animated))
        ink[DRAWING_MARK] = cell.label or " "  # svgwrite leaves out an empty attribute
        if cell.label:
            labels.add(page.text(cell.label, insert=[round(x) for x in cell.label_at]))
    page.add(labels)
    return page


def blank_page(corner: Floats, extent: Floats, zoom: float) -> Any:
    page = svgwrite.Drawing(size=(extent * zoom).round(2).tolist(), debug=False)
    page.viewbox(*corner.tolist(), *extent.tolist())
    page.add(page.rect(corner.tolist(), extent.tolist(), fill="white"))
    return page


def ink_group(page: Any, sketch: Sketch, width: float, places: int, animated: bool = False) -> Any:
    group = page.g(stroke_width=f"{width:.3g}", **_INK)
    pairs = [f"{x},{y}" for x, y in sketch.points.round(places).tolist()]
    paths = [
        # A dot is a line of no length, which round caps make visible.
        page.path(f"M{pairs[a]}L{' '.join(pairs[a + 1 : b]) or pairs[a]}")
        for a, b in zip((0, *sketch.ends), sketch.ends)
    ]
    if animated:
        effort = stroke_lengths(sketch) + 4 * width  # so that a dot takes a moment too
        times = np.concatenate([[0], np.cumsum(effort)]) / effort.sum()
        for path, begin, end in zip(paths, times, times[1:]):
            _animate(page, path, begin, end)
    for path in paths:
        group.add(path)
    return group


def _animate(page: Any, path: Any, begin: float, end: float) -> None:
    """Only the animation hides the stroke, so a viewer that plays none shows the whole drawing."""
    path["pathLength"] = 1
    path["stroke-dasharray"] = "1 2"
    when = f"0;{begin:.4f};{end:.4f};1"
    path.add(
        page.animate("stroke-dashoffset", [1.01, 1.01, 0, 0], keyTimes=when, dur=f"{_SECONDS}s")
    )
