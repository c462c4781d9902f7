"""Choosing the drawings that the decoder should imitate, since many of people's are unclear."""

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.batch import ranges
from sketchrnn.training.corpus import Corpus

_CHUNK = 8192
_LENGTH_COST = 0.003  # in probability, for each point; short drawings are learnt sooner and better


def clearest(corpus: Corpus, judge: Model, share: float, at_least: int = 0) -> Corpus:
    """The `share` of each category that `judge` is surest of. One that it lacks is kept whole."""
    labels = corpus.labels[corpus.members]
    known = labels < len(judge.categories)
    scores = -_LENGTH_COST * corpus.drawings.lengths[corpus.members]
    for start in range(0, len(corpus), _CHUNK):
        part = slice(start, start + _CHUNK)
        guesses = judge.probabilities_by_look(corpus.drawings.take(corpus.members[part]))
        scores[part] += guesses[np.arange(len(guesses)), labels[part] * known[part]]
    order = np.lexsort((-scores, labels))
    counts = np.bincount(labels)
    ranks = ranges(np.zeros_like(counts), counts)
    kept = (ranks < np.maximum(share * counts, at_least)[labels[order]]) | ~known[order]
    return corpus.only(np.sort(corpus.members[order[kept]]))
