"""Oriented edges: how much ink there is near each place, running each way.

The description is not symmetric: a cat facing left differs from its mirror image.
"""

import numpy as np

from sketchrnn.search.methods.method import Method, histograms, unit
from sketchrnn.search.outlines import SIDE, Outlines
from sketchrnn.sketch.sketch import Floats

GRID, DIRECTIONS = 8, 6

_FINE = 24  # cells along a side that ink is counted in, before it is blurred into GRID
_BLUR = 0.5  # in cells of GRID
_EDGELS = 256


def _pooling() -> Floats:
    fine, coarse = ((np.arange(n) + 0.5) * GRID / n for n in (_FINE, GRID))
    return np.exp(-0.5 * ((fine - coarse[:, None]) / _BLUR) ** 2).astype(np.float32)


class Edges(Method):
    def describe(self, outlines: Outlines) -> Floats:
        x, y, angle = outlines.edgels(_EDGELS)
        cells = (y * (_FINE / SIDE)).astype(np.intp) * _FINE + (x * (_FINE / SIDE)).astype(np.intp)
        past, lower = np.modf(angle * DIRECTIONS)
        sides = np.hstack([lower, lower + 1]).astype(np.intp) % DIRECTIONS
        places = sides * _FINE**2 + np.tile(cells, 2)
        votes = histograms(places, DIRECTIONS * _FINE**2, np.hstack([1 - past, past]))
        pooling = _pooling()
        pooled = pooling @ (votes.reshape(-1, _FINE) @ pooling.T).reshape(-1, _FINE, GRID)
        roots = np.sqrt(pooled.reshape(len(outlines), -1))
        return unit(roots - roots.mean(axis=1, keepdims=True))
