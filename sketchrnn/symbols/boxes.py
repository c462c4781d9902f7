"""An SVG of diagrams with a labelled box around each symbol."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import SubElement

import numpy as np

from sketchrnn.files import replacing
from sketchrnn.formats import svg_writer
from sketchrnn.formats.page import PageOptions, hex_colour, lay_out
from sketchrnn.formats.safe_xml import as_xml_text
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.symbols.finding import Symbol

_CELL = 980  # px, unless a page is given
_COLOURS = ("#1f6feb", "#d1242f", "#1a7f37", "#bc4c00", "#8250df", "#0b8793", "#bf3989", "#6e7781")


def write_boxes(
    results: Sequence[tuple[Sketch, list[Symbol]]], path: Path, look: PageOptions
) -> None:
    """By default, one diagram under another."""
    columns = min(look.columns or 1, len(results))
    rows = -(-len(results) // columns)
    usual = f"{_CELL * columns}x{min(_CELL * rows, 20_000)}"
    grid = replace(look, page=look.page or usual, columns=columns, labels=False)
    layout = lay_out([sketch for sketch, _ in results], grid)
    page = svg_writer.blank_page(np.zeros(2), layout.size, 1, look.paper(), layout.is_paper)
    width, words = look.ink_width() or 1.5, sorted({s.word for _, own in results for s in own})
    style = {"stroke-width": f"{width:.3g}", "stroke": hex_colour(look.inks()[0])}
    for (sketch, symbols), (_, zoom, shift, *_) in zip(results, layout.cells):
        placed = sketch.with_points((sketch.points * zoom + shift).round(1), sketch.ends)
        SubElement(page, "g", svg_writer.ROUND_INK | style).extend(
            svg_writer.ink_paths(placed, width)
        )
        for symbol in symbols:
            colour = _COLOURS[words.index(symbol.word) % len(_COLOURS)]
            low, high = np.reshape(symbol.bbox, (2, 2)) * zoom + shift + [[-3], [3]]
            x, y, across, down = (f"{value:.1f}" for value in (*low, *(high - low)))
            SubElement(
                page, "rect", x=x, y=y, width=across, height=down, fill="none", stroke=colour
            )
            font = {"font-size": "12", "font-family": "sans-serif"}
            if look.labels:
                label = SubElement(page, "text", font, x=x, y=y, dy="-3", fill=colour)
                label.text = as_xml_text(f"{symbol.word} {symbol.p:.0%}")
    with replacing(path) as file:
        svg_writer.save_page(page, file)
