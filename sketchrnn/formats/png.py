"""PNG out: black ink on white, one drawing or a labelled grid."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketchrnn.formats.sheet import LABEL_SIZE, Sheet, lay_out
from sketchrnn.sketch.render import Pixels, draw
from sketchrnn.sketch.sketch import Sketch


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    sheet = lay_out(sketches)
    page = paper(sheet)
    for cell in sheet.cells:
        draw(page, cell.sketch.strokes, (0,), sheet.ink_width)
    Image.fromarray(page).save(file, "PNG")


def paper(sheet: Sheet) -> Pixels:
    """The page with its labels, and no ink yet."""
    page = Image.new("L", (sheet.width, sheet.height), 255)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(LABEL_SIZE)
    for cell in sheet.cells:
        pen.text(cell.label_at, " ".join(cell.label.split())[:26], 85, font, anchor="ms")
    return np.array(page)
