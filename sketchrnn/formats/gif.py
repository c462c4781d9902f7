"""GIF out: drawings that draw themselves."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from PIL import Image

from sketchrnn.formats.png import paper
from sketchrnn.formats.sheet import lay_out
from sketchrnn.sketch import alter
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import resample
from sketchrnn.sketch.render import draw
from sketchrnn.sketch.sketch import Sketch

_FRAMES = 50
_FRAME_MS, _HOLD_MS = 60, 1500
_SPACING = 2.0  # px; even points make the pen move at an even pace


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    sheet = lay_out(sketches)
    drawings = Batch.of([resample(cell.sketch, _SPACING) for cell in sheet.cells])
    blank, frames = paper(sheet), []
    for share in np.linspace(0, 1, _FRAMES + 1)[1:]:
        page, so_far = blank.copy(), alter.first_share(drawings, share)
        draw(page, np.split(so_far.points, so_far.stroke_edges[1:-1]), (0,), sheet.ink_width)
        frames.append(Image.fromarray(page))
    durations = [_FRAME_MS] * (_FRAMES - 1) + [_HOLD_MS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
