"""What the decoder is told about a drawing besides its category, as one vector.

The vector is z, then two flags that say what z is of. A decoder with blocks also gets a flag for a
prefix in any order, and the drawing's quality. Whatever is not given is zeros.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchrnn.sketch.sketch import Floats
from sketchrnn.spec.config import Sizes

NO_CATEGORY = -1
NO_Z, WHOLE, PREFIX = range(3)  # what z was read from

_KNOTS = np.linspace(0, 1, 5)


class Quality(NamedTuple):
    """Where a drawing ranks within its category, from 0 to 1. NaN leaves an aspect open."""

    clarity: float = np.nan  # how surely a recogniser names it
    tidiness: float = np.nan  # few crossings, and little ink on other ink
    steadiness: float = np.nan  # few wobbles in its lines
    symmetry: float = np.nan  # left to right
    detail: float = np.nan  # many strokes, and much ink


def condition_width(sizes: Sizes) -> int:
    return conditions(sizes, 1).shape[1]


def conditions(
    sizes: Sizes,
    count: int,
    z: ArrayLike = 0.0,
    z_kind: ArrayLike = NO_Z,
    any_order: ArrayLike = False,
    quality: ArrayLike = np.nan,
) -> Floats:
    """Returns (count, width) float32. Each argument has a row for each drawing, or one for all."""
    kinds = np.broadcast_to(z_kind, count)[:, None]
    parts = [np.broadcast_to(z, (count, sizes.latent)), kinds == (WHOLE, PREFIX)]
    if sizes.blocks:
        # A rank is shared between its two nearest knots, so that its effect need not be linear.
        ranks = np.broadcast_to(quality, (count, len(Quality._fields)))[..., None]
        shares = np.fmax(0, 1 - np.abs(ranks - _KNOTS) / _KNOTS[1])
        parts += [np.broadcast_to(any_order, count)[:, None], shares.reshape(count, -1)]
    return np.hstack(parts, dtype=np.float32)
