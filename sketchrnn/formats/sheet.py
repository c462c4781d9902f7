"""Laying drawings out on a page, for the formats that are pictures."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import fit
from sketchrnn.sketch.sketch import Sketch

DRAWING_MARK = "data-sketchrnn-word"  # on each drawing of an SVG grid, so that it reads back apart
LABEL_SIZE = 13  # px, like the rest
_ALONE, _CELL, _LABEL_ROOM = 512, 160, 20
_ONE_ROW_UP_TO = 12

NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Cell:
    sketch: Sketch  # in the page's coordinates
    label: str
    label_at: tuple[float, float]  # the middle of the baseline


@dataclass(frozen=True)
class Sheet:
    width: int
    height: int
    ink_width: int
    cells: list[Cell]


def lay_out(sketches: Iterable[Sketch]) -> Sheet:
    """One drawing fills a page, without a label; more make a labelled grid."""
    drawings = list(sketches)
    alone = len(drawings) == 1
    side, room = (_ALONE, 0) if alone else (_CELL, _LABEL_ROOM)
    columns = _columns(drawings)
    cells = []
    for index, fitted in enumerate(fit(Batch.of(drawings), side, side / 16).sketches()):
        left, top = index % columns * side, index // columns * (side + room)
        label = "" if alone else NOT_XML.sub("\ufffd", drawings[index].word or "")
        placed = fitted.transformed(shift=np.array([left, top]))
        cells.append(Cell(placed, label, (left + side / 2, top + side + room / 3)))
    rows = math.ceil(len(drawings) / columns)
    return Sheet(columns * side, rows * (side + room), 4 if alone else 2, cells)


def _columns(drawings: list[Sketch]) -> int:
    """A short series reads best as a row; so do equal runs of one category each."""
    if len(drawings) <= _ONE_ROW_UP_TO:
        return len(drawings)
    words = [sketch.word for sketch in drawings]
    run = next((i for i, word in enumerate(words) if word != words[0]), len(words))
    even = all(word == words[i - i % run] for i, word in enumerate(words))
    if even and 4 <= run <= _ONE_ROW_UP_TO and len(words) <= 3 * run * run:
        return run
    return math.ceil(math.sqrt(len(drawings)))
