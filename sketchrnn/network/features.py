"""What the encoder and the decoder are told about each move of the pen."""

from keras import ops

from sketchrnn.sketch.prepare import BOX
from sketchrnn.sketch.stroke5 import DOWN, END
from sketchrnn.spec.mixture import UNIT, Tensor

MOVE_FEATURES = 7
HALF_BOX = BOX / 2  # positions are given in this unit


def move_features(rows: Tensor) -> Tensor:
    """(..., 5) stroke-5 to (..., 7): offset, direction, log length and pen.

    Offsets span two orders of magnitude, so alone they would hide the direction of a short move.
    """
    offset = rows[..., :2]
    length = ops.sqrt(ops.sum(offset * offset, axis=-1, keepdims=True) + 1)
    return ops.concatenate(
        [offset / UNIT, offset / length, ops.log(length) - 3, rows[..., DOWN:END]], axis=-1
    )
