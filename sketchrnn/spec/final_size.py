"""How large a drawing will be when it is finished, as classes that the encoder can predict.

Class 0 means finished. Class k > 0 means unfinished, with the longer side still to grow by a
factor of about 2 ** ((k - 1) / 4).
"""

import numpy as np

from sketchrnn.sketch.prepare import BOX
from sketchrnn.sketch.sketch import Bools, Floats, Ints

FINISHED = 0
CLASSES = 18  # up to sixteenfold growth
_PER_OCTAVE = 4
_FEW_POINTS = 3


def classify(growth: Floats, finished: Bools) -> Ints:
    steps = np.rint(np.log2(growth) * _PER_OCTAVE).clip(0, CLASSES - 2).astype(np.int32)
    return np.where(finished, FINISHED, steps + 1)


def growth_of(classes: Ints) -> Floats:
    return 2.0 ** (np.maximum(classes - 1, 0) / _PER_OCTAVE)


def scales(
    sizes: Floats, growths: Floats, final: float | None = None, points: Ints | int = _FEW_POINTS + 1
) -> Floats:
    """The caller's units in each of the decoder's pixels, for prefixes of these `sizes`.

    A few `points` close together are the first touch of a pen on a screen, and say nothing of the
    size to come; the drawing then gets the decoder's own. Less than a pixel apart, they are taken
    to be in other units.
    """
    if final is not None:
        return np.maximum(sizes, final) / BOX
    touch = (sizes == 0) | ((points <= _FEW_POINTS) & (sizes >= 1) & (sizes < BOX / 4))
    return np.where(touch, BOX, sizes * growths) / BOX
