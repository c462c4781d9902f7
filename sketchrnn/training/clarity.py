"""Choosing the drawings that the decoder should imitate, since many of people's are unclear."""

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.batch import ranges
from sketchrnn.training.dataset import Dataset

_CHUNK = 8192
_LENGTH_COST = 0.003  # in probability, for each point; short drawings are learnt sooner and better


def clearest(dataset: Dataset, judge: Model, share: float, at_least: int = 0) -> Dataset:
    """The `share` of each category that `judge` is surest of. One that it lacks is kept whole."""
    labels = dataset.labels[dataset.members]
    known = labels < len(judge.categories)
    scores = -_LENGTH_COST * dataset.drawings.lengths[dataset.members]
    for start in range(0, len(dataset), _CHUNK):
        part = slice(start, start + _CHUNK)
        guesses = judge.probabilities_by_look(dataset.drawings.take(dataset.members[part]))
        scores[part] += guesses[np.arange(len(guesses)), labels[part] * known[part]]
    order = np.lexsort((-scores, labels))
    counts = np.bincount(labels)
    ranks = ranges(np.zeros_like(counts), counts)
    kept = (ranks < np.maximum(share * counts, at_least)[labels[order]]) | ~known[order]
    return dataset.only(np.sort(dataset.members[order[kept]]))
