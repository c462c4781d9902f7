"""Oriented chamfer matching through an inverted index of edge pixels (Cao and others, 2011).

Each of 200 x 200 places in each of six directions is a word, and an outline is the words that its
lines pass through. A pixel is hit if the other outline has one nearby that runs the same way.
"""

import numpy as np
from scipy import sparse

from sketchrnn.search.methods.method import Matcher, Method
from sketchrnn.search.outlines import SIDE, Outlines
from sketchrnn.sketch.sketch import Floats, Ints

_DIRECTIONS = 6
_EDGELS = 256
_REACH = 12  # px
_WORDS = _DIRECTIONS * SIDE * SIDE


class Chamfer(Method):
    def describe(self, outlines: Outlines) -> Floats:
        """The x of each edge pixel, then each y, then each direction."""
        x, y, angle = outlines.edgels(_EDGELS)
        return np.hstack([x, y, np.rint(angle * _DIRECTIONS) % _DIRECTIONS]).round()

    def matcher(self, gallery: Floats) -> Matcher:
        owners = _rows(_words(*np.split(gallery.astype(np.intp), 3, axis=1))).T.tocsr()
        dy, dx = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
        dx, dy = (d[np.hypot(dx, dy) <= _REACH] for d in (dx, dy))

        def likeness(query: Floats) -> Floats:
            x, y, direction = np.split(query.astype(np.intp)[:, None], 3)
            near = _words((x + dx).clip(0, SIDE - 1), (y + dy).clip(0, SIDE - 1), direction)
            theirs_hit = owners[np.flatnonzero(np.bincount(near.ravel()))].sum(axis=0)
            # Every other pixel is enough for the way back, which costs far more.
            ours_hit = np.bincount((_rows(near[::2]) @ owners).indices, minlength=len(gallery))
            return np.sqrt(theirs_hit * ours_hit * 2) / _EDGELS

        return lambda queries: np.array([likeness(query) for query in queries])


def _words(x: Ints, y: Ints, direction: Ints) -> Ints:
    return (direction * SIDE + y) * SIDE + x


def _rows(words: Ints) -> sparse.csr_array:
    """(N, K) to (N, all words), counting each."""
    starts = np.arange(0, words.size + 1, words.shape[1])
    ones = np.ones(words.size, np.float32)
    return sparse.csr_array((ones, words.ravel(), starts), (len(words), _WORDS))
