"""Where a drawing's ink is, computed rather than learnt, so that z carries pose and proportions.

The constants only bring each feature to about zero mean and unit spread.
"""

import numpy as np
from keras import ops

from sketchrnn.network.features import HALF_BOX
from sketchrnn.sketch.stroke5 import DOWN, END
from sketchrnn.spec.config import Tensor

_GRID, _WAYPOINTS = 8, 12


def spatial_features(rows: Tensor) -> Tensor:
    """(B, T, 5) to (B, 90): a coarse picture, the pen's route, and the box's shape."""
    position = ops.cumsum(rows[..., :2], axis=1) / HALF_BOX
    low, high = ops.min(position, 1, keepdims=True), ops.max(position, 1, keepdims=True)
    position -= (low + high) / 2  # from -1 to 1
    moves = position[:, 1:] - position[:, :-1]
    ink = ops.sqrt(ops.sum(moves * moves, axis=-1, keepdims=True)) * rows[:, :-1, DOWN : DOWN + 1]
    centres = np.linspace(-0.9, 0.9, _GRID, dtype=np.float32)
    picture = 1e-4
    for along in (1 / 8, 3 / 8, 5 / 8, 7 / 8):
        x, y = ops.split(position[:, :-1] + along * moves, 2, axis=-1)
        across, down = (ops.exp(-ops.square((axis - centres) * _GRID / 2)) for axis in (x, y))
        picture += ops.matmul(ops.transpose(down * ink, (0, 2, 1)), across)
    picture = ops.reshape(picture, (-1, _GRID * _GRID))
    picture = ops.sqrt(picture / ops.mean(picture, axis=1, keepdims=True)) - 0.8

    real = 1 - rows[..., END:]
    progress = (ops.cumsum(real, axis=1) - 1) / ops.sum(real, axis=1, keepdims=True)
    marks = np.arange(_WAYPOINTS, dtype=np.float32) / _WAYPOINTS
    nearness = ops.softmax(-ops.square((progress - marks) * 2 * _WAYPOINTS) - 1e4 * (1 - real), 1)
    route = ops.matmul(ops.transpose(nearness, (0, 2, 1)), position)
    parts = [picture, ops.reshape(route, (-1, 2 * _WAYPOINTS)), (high - low)[:, 0] - 1.5]
    return 2 * ops.concatenate(parts, axis=-1)
