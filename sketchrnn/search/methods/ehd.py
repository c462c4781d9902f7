"""MPEG-7's edge histogram: the share of blocks with each of five kinds of edge, in 4 x 4 parts."""

import numpy as np
from scipy.spatial.distance import cdist

from sketchrnn.search.methods.method import Matcher, Method
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats

_PARTS, _BLOCKS = 4, 12  # along a side; blocks of 2 x 2 px in each part
_ROOT_2 = 2**0.5
_FILTERS = np.array(  # vertical, horizontal, the two diagonals, and no direction
    [
        [1, -1, 1, -1],
        [1, 1, -1, -1],
        [_ROOT_2, 0, 0, -_ROOT_2],
        [0, _ROOT_2, -_ROOT_2, 0],
        [2, -2, -2, 2],
    ],
    np.float32,
)
_THRESHOLD = 11


class Ehd(Method):
    def describe(self, outlines: Outlines) -> Floats:
        """The 80 local bins, then their means over rows, columns, quarters and the whole."""
        count, across = len(outlines), _PARTS * _BLOCKS
        blocks = outlines.images(2 * across).reshape(count, across, 2, across, 2).swapaxes(2, 3)
        responses = np.abs(blocks.reshape(count, across, across, 4) @ _FILTERS.T)
        kinds = (responses == responses.max(axis=-1, keepdims=True)) & (responses > _THRESHOLD)
        local = kinds.reshape(count, _PARTS, _BLOCKS, _PARTS, _BLOCKS, -1).mean(axis=(2, 4))
        local /= np.maximum(local.sum(axis=(1, 2, 3), keepdims=True), 1e-9)  # photos have more ink
        quarters = local.reshape(count, 2, 2, 2, 2, -1).mean(axis=(2, 4))
        groups = [local, local.mean(1), local.mean(2), quarters, 5 * local.mean(axis=(1, 2))]
        return np.hstack([group.reshape(count, -1) for group in groups])

    def matcher(self, gallery: Floats) -> Matcher:
        return lambda queries: np.exp(-cdist(queries, gallery, "cityblock"))
