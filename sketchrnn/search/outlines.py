"""What every shape method starts from: the lines of drawings and pictures, in one frame."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np
from PIL import Image

from sketchrnn.raster import edges
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import normalise
from sketchrnn.sketch.render import Pixels, rasterise
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch

SIDE = 200  # px of the frame
COLOURS = 64  # four levels of each channel

_PROBES = 96  # points along the ink, of which the outermost on each side may be a stray
_FILLED = 0.83  # of the frame
_FLATTEST = 0.2  # a drawing is taken to be at least this tall for its width
_EDGELS = 192


class Edgels(NamedTuple):
    """(B, K) points spread evenly along each outline's ink."""

    x: Floats
    y: Floats
    angle: Floats  # of the line there, from 0 to 1 for half a turn


@dataclass(frozen=True, eq=False)
class Outlines:
    lines: Batch  # in any coordinates
    colours: Floats  # (B, COLOURS) the share of each in a picture; zeros for a drawing

    @classmethod
    def of_lines(cls, lines: Batch) -> Outlines:
        return cls(lines, np.zeros((len(lines), COLOURS), np.float32))

    @classmethod
    def of(cls, subjects: Iterable[Sketch | Image.Image]) -> Outlines:
        """Pictures are RGB. A sketch that was read from a photo stands for that photo."""
        lines, colours = zip(*map(_outline, subjects))
        return cls(Batch.of(lines), np.array(colours, np.float32))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, members: Ints) -> Outlines:
        return Outlines(self.lines.take(members), self.colours[members])

    @cached_property
    def framed(self) -> Batch:
        """Centred and scaled by the box around nearly all of the ink."""
        lines = normalise(self.lines)
        ink = np.sort(np.stack(_edgels(lines, _PROBES)[:2], axis=-1), axis=1)
        low, high = ink[:, 1], ink[:, -2]
        longer = np.maximum(high - low, 1).max(axis=1, keepdims=True)
        # Half-way between keeping the proportions and filling the square: people only guess them.
        spans = np.sqrt(longer * np.maximum(high - low, _FLATTEST * longer))
        centred = lines.points - lines.spread(low + high) / 2
        return lines.with_points(centred * lines.spread(_FILLED * SIDE / spans) + SIDE / 2)

    def edgels(self, count: int = _EDGELS) -> Edgels:
        x, y, angle = _edgels(self.framed, count)
        return Edgels(x.clip(0, SIDE - 1), y.clip(0, SIDE - 1), angle)

    def images(self, side: int = SIDE) -> Pixels:
        """(B, side, side) thin white lines on black."""
        return rasterise(self.framed.with_points(self.framed.points * (side / SIDE) - 0.5), side)


def _outline(subject: Sketch | Image.Image) -> tuple[Sketch, Floats]:
    if isinstance(subject, Sketch) and subject.photo is None:
        return subject, np.zeros(COLOURS)
    picture = cast(Image.Image, subject.photo) if isinstance(subject, Sketch) else subject
    # All of the edges match sketches better than the salient ones do, in a tenth of the time.
    return _contours(edges.canny(np.asarray(picture))), _colours(picture)


def _contours(found: Bools) -> Sketch:
    """Thin lines as strokes, in no order. A blank page gives a dot."""
    # A contour runs along both sides of a thin line, and is far quicker to find than `trace`.
    contours, _ = cv2.findContours(found.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    rings = (cv2.approxPolyDP(contour, 1.2, True)[:, 0] for contour in contours)
    return Sketch([np.vstack([ring, ring[0]]) for ring in rings] or [np.zeros((1, 2))])


def _colours(picture: Image.Image) -> Floats:
    levels = np.asarray(picture.resize((48, 48))) // 64
    return np.bincount((levels @ (16, 4, 1)).ravel(), minlength=COLOURS) / 48**2


def _edgels(lines: Batch, count: int) -> Edgels:
    steps = np.diff(lines.points, axis=0, append=lines.points[-1:])
    steps[lines.lifts] = 0
    lengths = np.hypot(*steps.T) + 1e-6  # so that a drawing of dots has places too
    before = np.cumsum(lengths) - lengths
    totals = np.add.reduceat(lengths, lines.starts)
    along = before[lines.starts, None] + totals[:, None] * ((np.arange(count) + 0.5) / count)
    index = np.searchsorted(before, along) - 1
    share = (along - before[index]) / lengths[index]
    x, y = (lines.points[:, i][index] + steps[:, i][index] * share for i in range(2))
    return Edgels(x, y, (np.arctan2(steps[:, 1], steps[:, 0]) / np.pi % 1)[index])
