"""Visual words of histograms of oriented gradients, one for each block of a grid."""

import cv2
import numpy as np
from skimage.feature import hog

from sketchrnn.search.methods.words import Words
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats

_CELL, _CELLS, _BLOCK = 6, 12, 4  # px in a cell; cells along the frame, and along a block
_DIRECTIONS = 6


class Hog(Words):
    def local(self, outlines: Outlines) -> tuple[Floats, Floats]:
        settings = (_DIRECTIONS, (_CELL, _CELL), (_BLOCK, _BLOCK), "L2")
        blocks = [
            hog(cv2.GaussianBlur(image, (0, 0), 1), *settings, feature_vector=False)
            for image in outlines.images(_CELL * _CELLS)
        ]
        across = _CELLS - _BLOCK + 1
        places = (np.indices((across, across))[::-1].reshape(2, -1).T + 0.5) / across
        local = np.array(blocks, np.float32).reshape(len(outlines), across**2, -1)
        return local, np.broadcast_to(places, (len(outlines), *places.shape))
