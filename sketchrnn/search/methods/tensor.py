"""The structure tensor, or main direction, in each cell of a grid (Eitz and others, 2009).

Cells that the query leaves empty are ignored, so a drawing can match part of a busy picture.
"""

import numpy as np

from sketchrnn.search.methods.method import Matcher, Method, histograms, unit
from sketchrnn.search.outlines import SIDE, Outlines
from sketchrnn.sketch.sketch import Floats

_GRID = 10
_EDGELS = 512


class Tensor(Method):
    def describe(self, outlines: Outlines) -> Floats:
        """For each cell, xx, xy and yy, scaled so that their length is the Frobenius norm of 1."""
        x, y, angle = outlines.edgels(_EDGELS)
        cells = (y * _GRID // SIDE * _GRID + x * _GRID // SIDE).astype(np.intp)
        dx, dy = np.cos(angle * np.pi), np.sin(angle * np.pi)
        sums = [histograms(cells, _GRID**2, part) for part in (dx * dx, 2**0.5 * dx * dy, dy * dy)]
        return unit(np.stack(sums, axis=-1)).reshape(len(outlines), -1)

    def matcher(self, gallery: Floats) -> Matcher:
        def likeness(queries: Floats) -> Floats:
            inked = np.maximum((queries * queries).sum(axis=1, keepdims=True), 1)
            return np.clip(queries @ gallery.T / inked, 0, 1)  # the mean over the query's cells

        return likeness
