"""Choosing a few good, different drawings out of many candidates."""

import cv2
import numpy as np

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Floats

_SIDE = 24
_SAMENESS_COST = 1.0  # in probability, for a copy of a drawing that is already chosen


def silhouettes(batch: Batch) -> Floats:
    """(B, D) unit vectors whose dot products say how much ink two drawings have in one place."""
    blurred = np.array([cv2.blur(image, (2, 2)) for image in render(batch, _SIDE)], np.float32)
    flat = blurred.reshape(len(batch), -1)
    flat -= flat.mean(axis=1, keepdims=True)
    return flat / np.linalg.norm(flat, axis=1, keepdims=True)


def pick(scores: Floats, looks: Floats, count: int) -> list[int]:
    """Takes the best, then each time the best with its likeness to those taken held against it."""
    chosen: list[int] = []
    sameness = np.zeros(len(scores))
    for _ in range(count):
        merit = scores - _SAMENESS_COST * sameness**2
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        sameness = np.maximum(sameness, looks @ looks[chosen[-1]])
    return chosen


def share_out(probabilities: Floats, count: int) -> list[int]:
    """A category for each of `count` endings, most deserving first.

    Each ending cuts its category's claim to a third, so a sure guess gets several and the
    plausible runners-up get one each.
    """
    claims = np.where(
        probabilities >= probabilities.max() / 200, np.log(probabilities + 1e-30), -np.inf
    )
    places = []
    for _ in range(count):
        places.append(int(claims.argmax()))
        claims[places[-1]] -= np.log(3)
    return places
