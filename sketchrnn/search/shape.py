"""Oriented edges: where a picture or a sketch has edges, and which way they run.

Both are cropped to their subject and described in the same way, as unit vectors, so a dot product
compares them. The description is not symmetric: a cat facing left differs from its mirror image.
"""

import cv2
import numpy as np
from PIL import Image

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Floats

_SIDE, _GRID, _DIRECTIONS = 96, 8, 6
LENGTH = _GRID * _GRID * _DIRECTIONS
_TRIM = 0.02  # of the edges, on each side, that a crop may lose


def describe_picture(picture: Image.Image) -> Floats:
    rgb = np.asarray(picture)
    scale = 2 * _SIDE / max(rgb.shape)
    size = [max(4, round(side * scale)) for side in picture.size]
    smooth = cv2.GaussianBlur(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), (0, 0), 1.6)
    return _describe(cv2.Canny(smooth, 40, 90, L2gradient=True))


def describe_sketches(batch: Batch) -> Floats:
    return np.array([_describe(image) for image in render(batch, 2 * _SIDE)])


def _describe(lines: np.ndarray) -> Floats:
    """From an image of thin white lines on black."""
    if not lines.any():
        return np.zeros(LENGTH, np.float32)
    (left, right), (top, bottom) = (_span(lines.sum(axis=axis)) for axis in (0, 1))
    longer = max(right - left, bottom - top, 8)
    # Half-way between keeping the proportions and filling the square: people only estimate them.
    zoom = 0.85 * _SIDE / np.sqrt(longer * np.maximum([right - left, bottom - top], longer / 4))
    shift = _SIDE / 2 - zoom * [(left + right) / 2, (top + bottom) / 2]
    blurred = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 1.0 / zoom.min())
    square = cv2.warpAffine(blurred, np.column_stack([np.diag(zoom), shift]), (_SIDE, _SIDE))
    dx, dy = (cv2.Sobel(square, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(dx, dy)
    turns = (angle * (_DIRECTIONS / np.pi))[..., None] - np.arange(_DIRECTIONS, dtype=np.float32)
    nearness = np.maximum(0, np.abs(turns % _DIRECTIONS - _DIRECTIONS / 2) - _DIRECTIONS / 2 + 1)
    votes = (strength[..., None] * nearness).reshape(
        _GRID * 2, -1, _GRID * 2, _SIDE // _GRID // 2, _DIRECTIONS
    )
    fine = cv2.GaussianBlur(votes.sum(axis=(1, 3)), (0, 0), 0.9)
    vector = np.sqrt(fine.reshape(_GRID, 2, _GRID, 2, -1).sum(axis=(1, 3))).ravel()
    vector -= vector.mean()
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def _span(profile: np.ndarray) -> tuple[int, int]:
    first, last = np.searchsorted(np.cumsum(profile) / profile.sum(), [_TRIM, 1 - _TRIM])
    return int(first), int(last)
