"""An SVG of diagrams with a labelled box around each symbol."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sketchrnn.files import replacing
from sketchrnn.formats import svg_writer
from sketchrnn.formats.sheet import NOT_XML
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.symbols.finding import Symbol

_SIDE, _MARGIN = 900, 40  # px
_COLOURS = ("#1f6feb", "#d1242f", "#1a7f37", "#bc4c00", "#8250df", "#0b8793", "#bf3989", "#6e7781")


def write_boxes(results: Sequence[tuple[Sketch, list[Symbol]]], path: Path) -> None:
    """One diagram under another."""
    zooms = [_SIDE / (sketch.size or _SIDE) for sketch, _ in results]
    heights = [np.ptp(s.points[:, 1]) * zoom + 2 * _MARGIN for (s, _), zoom in zip(results, zooms)]
    page = svg_writer.blank_page(np.zeros(2), np.array([_SIDE + 2 * _MARGIN, sum(heights)]), 1)
    words = sorted({symbol.word for _, symbols in results for symbol in symbols})
    for (sketch, symbols), zoom, top in zip(results, zooms, np.cumsum([0, *heights])):
        shift = np.array([_MARGIN, top + _MARGIN]) - sketch.bounds[0] * zoom
        page.add(svg_writer.ink_group(page, sketch.transformed(zoom, shift), 1.5, 1))
        for symbol in symbols:
            colour = _COLOURS[words.index(symbol.word) % len(_COLOURS)]
            corners = np.reshape(symbol.bbox, (2, 2)) * zoom + shift + [[-3], [3]]
            (x, y), size = corners[0].round(1).tolist(), np.ptp(corners, axis=0).round(1).tolist()
            page.add(page.rect((x, y), size, fill="none", stroke=colour))
            label = NOT_XML.sub("\ufffd", f"{symbol.word} {symbol.p:.0%}")
            page.add(
                page.text(label, (x, y - 3), fill=colour, font_size=12, font_family="sans-serif")
            )
    with replacing(path) as file:
        svg_writer.save_page(page, file)
