"""A bag of visual words: local descriptors, counted by their nearest entries in a vocabulary."""

import warnings

import numpy as np

from sketchrnn.search.methods.method import Method, unit
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats

_WORDS = 128
_SAMPLE = 20_000  # local descriptors that the vocabulary is learnt from
_PARTS = 3  # words are counted apart in each of 3 x 3 regions, which overlap
_SOFTNESS = 0.1  # in squared distance; a descriptor between words counts for each


class Words(Method):
    def local(self, outlines: Outlines) -> tuple[Floats, Floats]:
        """(B, K, D) descriptors, zero where there is no ink, and their (B, K, 2) places, 0 to 1."""
        raise NotImplementedError

    def fit(self, sample: Outlines) -> None:
        from sklearn.cluster import MiniBatchKMeans  # slow to import

        local = unit(np.sqrt(np.concatenate(self.local(sample)[0])))
        local = np.random.default_rng(0).permutation(local)
        local = local[np.argsort(~local.any(axis=1), kind="stable")][:_SAMPLE]
        with warnings.catch_warnings(action="ignore"):  # that a tiny gallery has few distinct words
            means = MiniBatchKMeans(min(_WORDS, len(local)), max_iter=10, random_state=0).fit(local)
        self.arrays["vocabulary"] = means.cluster_centers_

    def describe(self, outlines: Outlines) -> Floats:
        (local, places), words = self.local(outlines), self.arrays["vocabulary"]
        nearness = (2 * unit(np.sqrt(local)) @ words.T - (words * words).sum(axis=1)) / _SOFTNESS
        shares = np.exp(nearness - nearness.max(axis=-1, keepdims=True))
        shares *= local.any(axis=-1, keepdims=True) / shares.sum(axis=-1, keepdims=True)
        offsets = places[..., None] * _PARTS - 0.5 - np.arange(_PARTS)
        across, down = np.exp(-2 * offsets**2).transpose(2, 0, 3, 1)  # (B, parts, K)
        regions = (down[:, :, None] * across[:, None]).reshape(len(outlines), _PARTS**2, -1)
        return unit(np.sqrt(regions @ shares).reshape(len(outlines), -1))
