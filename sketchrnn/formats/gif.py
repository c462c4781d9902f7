"""GIF out: drawings that draw themselves."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from sketchrnn.formats.png import paper
from sketchrnn.formats.sheet import Sheet, lay_out
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import resample
from sketchrnn.sketch.render import draw
from sketchrnn.sketch.sketch import Sketch

_FRAMES = 50
_FRAME_MS, _HOLD_MS = 60, 1500
_SPACING = 2.0  # px; even points make the pen move at an even pace


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    frames = _frames(lay_out(sketches))
    durations = [_FRAME_MS] * (_FRAMES - 1) + [_HOLD_MS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)


def _frames(sheet: Sheet) -> Iterator[Image.Image]:
    """Each adds its share of every drawing's ink to the one before."""
    drawings = Batch.of([resample(cell.sketch, _SPACING) for cell in sheet.cells])
    page, lasts = paper(sheet), drawings.spread(drawings.lengths - 1)
    for frame in range(_FRAMES):
        first, last = (lasts * each // _FRAMES for each in (frame, frame + 1))
        new = drawings.keep((first <= drawings.ranks) & (drawings.ranks <= last))
        draw(page, np.split(new.points, new.stroke_edges[1:-1]), (0,), sheet.ink_width)
        yield Image.fromarray(page.copy())
