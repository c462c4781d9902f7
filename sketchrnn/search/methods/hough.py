"""Straight segments, found by the probabilistic Hough transform: where they lie, and how."""

import cv2
import numpy as np

from sketchrnn.search.methods.method import Method, unit
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Floats

_SIDE = 100
_SHORTEST = 8  # px
_DIRECTIONS, _OFFSETS, _STRETCHES = 8, 10, 4


class Hough(Method):
    def describe(self, outlines: Outlines) -> Floats:
        roots = np.sqrt([_votes(image).ravel() for image in outlines.images(_SIDE)])
        return unit(roots - roots.mean(axis=1, keepdims=True))


def _votes(image: Pixels) -> Floats:
    """The length of segments by direction, offset from the centre, and stretch along that way."""
    found = cv2.HoughLinesP((image > 80).astype(np.uint8), 1, np.pi / 45, 6, None, _SHORTEST, 2)
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) / _SIDE - 0.5
    first, last = (ends @ (1, 1j)).T
    ways = np.exp(1j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)
    turned = (last - first)[:, None] / ways  # (segments, directions)
    lengths = np.abs(turned) * np.abs(turned.real / np.abs(turned)) ** 16
    middles = ((first + last) / 2)[:, None] / ways
    offsets = _nearness(middles.imag, _OFFSETS, 0)
    stretches = _nearness(middles.real, _STRETCHES, np.abs(turned)[..., None] / 4)
    return np.einsum("sd,sdo,sdt->dot", lengths, offsets, stretches)


def _nearness(places: Floats, bins: int, spread: Floats | float) -> Floats:
    centres = (np.arange(bins) + 0.5) / bins - 0.5
    weights = np.exp(-0.5 * (places[..., None] - centres) ** 2 / ((0.6 / bins) ** 2 + spread**2))
    return weights / (weights.sum(axis=-1, keepdims=True) + 1e-9)
