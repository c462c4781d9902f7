"""Smooth ink on pygame surfaces."""

from collections.abc import Iterable

import numpy as np
import pygame

from sketchrnn.sketch.render import Pixels, draw
from sketchrnn.sketch.sketch import Floats

_CORNER = 0.6  # the cosine of the sharpest turn that is taken for a curve, not a corner


def sheet(size: tuple[int, int]) -> tuple[Pixels, pygame.Surface]:
    """White pixels, and a surface that shows those same pixels."""
    pixels = np.full((size[1], size[0], 4), 255, np.uint8)
    surface = pygame.image.frombuffer(pixels.data, size, "BGRA")
    surface.set_alpha(None)  # copy, rather than blend
    return pixels, surface


def paint(
    pixels: Pixels, strokes: Iterable[Floats], colour: tuple[int, int, int], width: float
) -> None:
    smooth = [_rounded(_rounded(stroke)) for stroke in strokes]
    draw(pixels, smooth, (*colour[::-1], 255), width)


def _rounded(stroke: Floats) -> Floats:
    """One round of Chaikin's corner cutting, on gentle bends only."""
    if len(stroke) < 3:
        return stroke
    steps = np.diff(stroke, axis=0)
    lengths = np.linalg.norm(steps, axis=1, keepdims=True) + 1e-9
    before, after = steps[:-1] / lengths[:-1], steps[1:] / lengths[1:]
    gentle = (before * after).sum(axis=1, keepdims=True) > _CORNER
    cut = gentle * np.minimum(lengths[:-1], lengths[1:]) / 4
    inner = np.stack([stroke[1:-1] - before * cut, stroke[1:-1] + after * cut], axis=1)
    return np.vstack([stroke[0], inner.reshape(-1, 2), stroke[-1]])
