"""A one-against-one support vector machine, as plain arrays that predict without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from sketchrnn.inference.recognizer import softmax
from sketchrnn.sketch.sketch import Floats, Ints

_SHARPNESS = 4.0  # nats for each unit of margin
_NEIGHBOURS = 3
_NEARNESS_WEIGHT = 2.0


def kernel(a: Floats, b: Floats) -> Floats:
    """The Gaussian kernel, for unit vectors."""
    return np.exp(a @ b.T - 1)


@dataclass(frozen=True)
class Svm:
    vectors: Floats  # (N, D), sorted by label
    labels: Ints  # (N,)
    weights: Floats  # (N, C): each vector's say in its own category's contest with each other
    biases: Floats  # (C, C)

    @classmethod
    def fit(cls, vectors: Floats, labels: Ints) -> "Svm":
        """`labels` must be sorted, and have every number from 0 to C - 1."""
        from sklearn.svm import SVC  # slow to import, and only teaching needs it

        count = int(labels.max()) + 1
        fitted = SVC(C=10, kernel="precomputed").fit(kernel(vectors, vectors), labels)
        # libsvm leaves a vector's own category out of its row, and signs it by which comes first.
        weights = np.zeros((len(labels), count), np.float32)
        rivals = np.arange(count - 1) + (np.arange(count - 1) >= labels[fitted.support_, None])
        weights[fitted.support_[:, None], rivals] = np.abs(fitted.dual_coef_.T)
        biases = np.zeros((count, count), np.float32)
        biases[np.triu_indices(count, 1)] = fitted.intercept_ * (-1 if count == 2 else 1)
        return cls(vectors, labels, weights, biases - biases.T)

    def judge(self, vectors: Floats, barred: Ints | None = None) -> tuple[Floats, Floats]:
        """Probabilities, and how familiar each vector is: its mean margin and its nearest examples.

        `barred` names a category for each vector to do without, as if it had never been taught.
        """
        count, each = len(self.biases), np.arange(len(vectors))
        edges = np.searchsorted(self.labels, np.arange(1, count))
        similar = np.split(kernel(vectors, self.vectors), edges, axis=1)
        support = np.stack([k @ w for k, w in zip(similar, np.split(self.weights, edges))], axis=1)
        margins = support - support.transpose(0, 2, 1) + self.biases  # (B, for, against)
        present = np.ones((len(vectors), count), bool)
        if barred is not None:
            present[each, barred] = False
        contests = present[:, None] & ~np.eye(count, dtype=bool)
        worst = np.where(contests, margins, 10).min(axis=2)
        probabilities = softmax(np.where(present, _SHARPNESS / 2 * worst, -np.inf))
        best = probabilities.argmax(axis=1)
        fought = contests[each, best]
        margin = (margins[each, best] * fought).sum(axis=1) / np.maximum(fought.sum(axis=1), 1)
        near = [np.sort(similar[c][row])[-_NEIGHBOURS:].mean() for row, c in enumerate(best)]
        return probabilities, margin + _NEARNESS_WEIGHT * np.array(near)
