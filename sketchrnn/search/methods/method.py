"""The interface of a shape method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats

# (queries, D) descriptors -> (queries, gallery) likeness, from 0 to 1
Matcher = Callable[[Floats], Floats]


@dataclass
class Method:
    """`arrays` holds whatever it has learnt, and is kept in the index."""

    arrays: dict[str, np.ndarray]

    def fit(self, sample: Outlines) -> None:
        """Learns from some of a gallery, before any of it is described. Most have no need to."""

    def describe(self, outlines: Outlines) -> Floats:
        """(B, D), in values that float16 holds well enough."""
        raise NotImplementedError

    def matcher(self, gallery: Floats) -> Matcher:
        """By default, descriptors are unit vectors and are compared by their angle."""
        return lambda queries: np.clip((1 + queries @ gallery.T) / 2, 0, 1)


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)


def histograms(places: np.ndarray, size: int, weights: Floats | None = None) -> Floats:
    """(B, K) places from 0 to `size` to (B, size) totals."""
    flat = (places + size * np.arange(len(places))[:, None]).ravel()
    totals = np.bincount(flat, None if weights is None else weights.ravel(), size * len(places))
    return totals.reshape(-1, size).astype(np.float32)
