"""Drawings as pixels."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.curves import shown_strokes
from sketchrnn.sketch.prepare import BOX, normalise
from sketchrnn.sketch.sketch import Floats, Sketch

Pixels = NDArray[np.uint8]

_SHIFT = 4  # OpenCV takes sub-pixel coordinates as integers with this many binary places
_DOT = np.array([[-8, 0], [8, 0]], np.int32)  # a pixel long, since a line of no length is invisible


def draw(
    canvas: Pixels, strokes: Iterable[Floats], colour: tuple[int, ...], width: float = 1
) -> None:
    """Paints smooth strokes with round ends and joins on `canvas`; `colour` has a level a channel.

    OpenCV's own anti-aliasing frays where short lines overlap, so they are drawn double and halved.
    """
    if not (lines := list(strokes)):
        return
    points, size = np.concatenate(lines), canvas.shape[1::-1]
    left, top = corner = np.clip(points.min(axis=0) - width - 1, 0, size).astype(int)
    right, bottom = np.clip(points.max(axis=0) + width + 2, 0, size).astype(int)
    patch = canvas[top:bottom, left:right]
    if not patch.size:
        return
    mask = np.zeros((2 * patch.shape[0], 2 * patch.shape[1]), np.uint8)
    doubled = [_fixed_point(2 * (line - corner) + 0.5) for line in lines]
    _ink(mask, doubled, max(2, round(2 * width - 1.5)))
    cover = cv2.resize(mask, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
    blend(patch, cover, colour)


def blend(patch: Pixels, cover: np.ndarray, colour: tuple[int, ...]) -> None:
    """Moves each pixel towards `colour` by its (H, W) `cover`, from 0 to 255."""
    kept = cv2.multiply(patch, cv2.merge([255 - cover] * len(colour)), scale=1 / 255)
    added = cv2.merge([cv2.convertScaleAbs(cover, None, level / 255) for level in colour])
    patch[:] = cv2.add(kept, added).reshape(patch.shape)


def fit(batch: Batch, side: float, margin: float) -> Batch:
    """Centres each drawing in a square of `side`, as large as `margin` allows."""
    batch = normalise(batch)
    centred = batch.points - batch.spread(batch.extents) / 2
    return batch.with_points(centred * ((side - 2 * margin) / BOX) + side / 2)


def portrait(
    sketch: Sketch,
    side: int,
    ink: tuple[int, ...] = (0, 0, 0),
    paper: tuple[int, ...] | None = None,
    width: float | None = None,
) -> Image.Image:
    """A square RGB picture for people to look at; by default, black on white."""
    page = np.full((side, side, 3), paper or 255, np.uint8)
    placed = sketch.with_points(fit(Batch.of([sketch]), side, side / 14).points, sketch.ends)
    draw(page, shown_strokes(placed), ink, width or side / 70)
    return Image.fromarray(page)


def render(batch: Batch, side: int) -> Pixels:
    """Returns (B, side, side): thin white lines on black, each drawing filling its square."""
    return rasterise(fit(batch, side - 1, margin=1.5), side)


def rasterise(batch: Batch, side: int) -> Pixels:
    """Like `render`, for drawings that are already in its pixels."""
    points = _fixed_point(batch.points)
    strokes = [points[a:b] for a, b in pairwise(batch.stroke_edges.tolist())]
    firsts = np.searchsorted(batch.stroke_edges, batch.starts).tolist()
    images = np.zeros((len(batch), side, side), dtype=np.uint8)
    for image, (first, last) in zip(images, pairwise([*firsts, len(strokes)])):
        _ink(image, strokes[first:last], 1)
    return images


def _fixed_point(points: Floats) -> NDArray[np.int32]:
    return np.rint(points * (1 << _SHIFT)).astype(np.int32, order="C")


def _ink(canvas: Pixels, strokes: list[NDArray[np.int32]], width: int) -> None:
    lines = [
        stroke[0] + _DOT
        if len(stroke) < 3 and stroke[0].tolist() == stroke[-1].tolist()
        else stroke
        for stroke in strokes
    ]
    cv2.polylines(canvas, lines, False, (255,), width, cv2.LINE_AA, _SHIFT)
