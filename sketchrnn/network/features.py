"""What the networks are told about each move of the pen, and about the ink before it."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from sketchrnn.sketch.prepare import BOX
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT
from sketchrnn.spec.config import Tensor
from sketchrnn.spec.mixture import UNIT

MOVE_FEATURES = 7
TRAIL = 8  # the way from the pen to the first point, the stroke's start, and the box's two corners
PEN_FEATURES = MOVE_FEATURES + TRAIL
HALF_BOX = BOX / 2  # positions are given in this unit

_WAVELENGTHS = (600.0, 28.0)  # px
_TOUCH = 16.0  # px of ink for putting the pen down, so that a dot can be seen
_TYPICAL_INK = 800.0  # px


def move_features(rows: Tensor) -> Tensor:
    """(..., 5) stroke-5 to (..., 7): offset, direction, log length and pen.

    Offsets span two orders of magnitude, so alone they would hide the direction of a short move.
    """
    offset = rows[..., :2]
    length = ops.sqrt(ops.sum(offset * offset, axis=-1, keepdims=True) + 1)
    return ops.concatenate(
        [offset / UNIT, offset / length, ops.log(length) - 3, rows[..., DOWN:END]], axis=-1
    )


class PenTracker:
    """Keeps track of the pen and the ink, so that the LSTM need not add up offsets.

    The ink is kept as its Fourier transform about the pen, at a fixed set of wave vectors. That
    shows the page whatever the order of the strokes, and costs the same for every point. The state
    starts as zeros: the trail, whether the pen is down, and the transform's two parts.
    """

    def __init__(self, waves: int) -> None:
        self.state_widths = (TRAIL, 1, waves, waves) if waves else (TRAIL, 1)
        # A sunflower spiral spreads them evenly over a half plane, more densely at long waves.
        low, high = np.reciprocal(_WAVELENGTHS) ** 0.3
        frequencies = np.linspace(low, high, waves) ** (1 / 0.3)
        angles = np.arange(waves) * np.pi * (5**0.5 - 1) / 2
        vectors = 2 * np.pi * frequencies * np.array([np.cos(angles), np.sin(angles)])
        self._vectors = vectors.astype(np.float32)  # (2, waves), in radians a pixel
        self._gains = np.sqrt(frequencies / _TYPICAL_INK).astype(np.float32)  # to about 1

    def step(self, row: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Reads one (B, 5) row. Returns its (B, PEN_FEATURES) features and the new state."""
        trail, down, *ink = state
        offset = row[:, :2]
        moved = trail - ops.tile(offset / HALF_BOX, (1, TRAIL // 2))
        first, stroke, low, high = ops.split(moved, 4, axis=-1)
        parts = [first, stroke * down, ops.minimum(low, 0), ops.maximum(high, 0)]
        trail = ops.concatenate(parts, axis=-1)
        if ink:
            # The line's own transform about its middle is its length times sinc(k·d / 2).
            angle = ops.matmul(offset, self._vectors / 2) + 1e-5
            cos, sin = ops.cos(angle), ops.sin(angle)
            length = ops.sqrt(ops.sum(offset * offset, axis=-1, keepdims=True))
            real, imaginary = _rotated(ink[0], ink[1], cos, sin)
            real, imaginary = _rotated(real + length * down * sin / angle, imaginary, cos, sin)
            ink = [real + _TOUCH * (1 - down), imaginary]
        features = ops.concatenate([move_features(row), 2 * trail], axis=-1)
        return features, [trail, row[:, DOWN:LIFT], *ink]

    def view(self, state: Sequence[Tensor]) -> Tensor:
        """(B, 5 * waves): the ink about the pen and about its box's centre, and the way between."""
        trail, _, real, imaginary = state
        real, imaginary = real * self._gains, imaginary * self._gains
        # Dense scribble is scaled down, and sparse ink is left as it is.
        power = ops.mean(real * real + imaginary * imaginary, axis=-1, keepdims=True)
        scale = ops.rsqrt(0.25 + 0.25 * power)
        real, imaginary = real * scale, imaginary * scale
        angle = ops.matmul(trail[:, 4:], np.vstack([self._vectors] * 2) * np.float32(HALF_BOX / 2))
        cos, sin = ops.cos(angle), ops.sin(angle)
        centred = _rotated(real, imaginary, cos, sin)
        return ops.concatenate([real, imaginary, *centred, cos + sin], axis=-1)


def _rotated(real: Tensor, imaginary: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    """Multiplies by exp(-i angle), which moves the transform's origin."""
    return [real * cos + imaginary * sin, imaginary * cos - real * sin]
