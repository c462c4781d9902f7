"""Visual words of SIFT descriptors, taken upright at points along the lines."""

import cv2
import numpy as np

from sketchrnn.search.methods.words import Words
from sketchrnn.search.outlines import SIDE, Outlines
from sketchrnn.sketch.sketch import Floats

_SIDE = 64
_POINTS = 96
_DIAMETER = 4  # px; OpenCV describes a patch six times as wide


class Sift(Words):
    def local(self, outlines: Outlines) -> tuple[Floats, Floats]:
        places = np.stack(outlines.edgels(_POINTS)[:2], axis=-1) / SIDE
        sift = cv2.SIFT.create(sigma=1.0)
        described = [
            sift.compute(image, [cv2.KeyPoint(x, y, _DIAMETER, 0) for x, y in own.tolist()])[1]
            for image, own in zip(outlines.images(_SIDE), places * _SIDE)
        ]
        return np.array(described), places
