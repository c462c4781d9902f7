"""Rating each drawing, so that the decoder can learn from all of them and be asked for the best."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import rankdata

from sketchrnn.inference.model import Model
from sketchrnn.inference.selection import silhouettes
from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.measure import crossings, ink_lengths, wobbles
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.spec.conditioning import Quality
from sketchrnn.training.dataset import Dataset

_CHUNK = 8192
_SIDE = 64  # pixels, in which ink on other ink is measured


def rate(dataset: Dataset, judge: Model) -> Floats:
    """(drawings, aspects of `Quality`): each drawing's ranks within its category.

    Clarity is NaN for a category that `judge` does not know.
    """
    found = [judge.categories.place(name) for name in dataset.categories]
    judged = np.array([-1 if index is None else index for index in found])[dataset.labels]
    every = np.arange(len(dataset.labels))
    measures = np.concatenate(
        [
            _measure(prepare(dataset.drawings.take(chunk)), judged[chunk], judge)
            for chunk in np.split(every, every[_CHUNK::_CHUNK])
        ]
    )
    quality = np.empty((len(every), len(Quality._fields)), np.float32)
    order = np.argsort(dataset.labels, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(dataset.labels[order])) + 1):
        odds, crossed, overdrawn, wobbly, mirrored, strokes, ink = rankdata(measures[own].T, axis=1)
        scores = [odds, -crossed - overdrawn, -wobbly, mirrored, strokes + ink]
        quality[own] = (rankdata(scores, axis=1).T - 0.5) / len(own)
    return quality


def clearest(dataset: Dataset, share: float, at_least: int = 0) -> Dataset:
    """The clearest `share` of each category of a rated dataset. One with no clarity is all kept."""
    labels, clarity = dataset.labels[dataset.members], dataset.quality[dataset.members, 0]
    order = np.lexsort((-clarity, labels))
    counts = np.bincount(labels)
    kept = (
        ranges(np.zeros_like(counts), counts) < np.maximum(share * counts, at_least)[labels[order]]
    )
    return dataset.only(np.sort(dataset.members[order[kept | np.isnan(clarity[order])]]))


def _measure(batch: Batch, judged: Ints, judge: Model) -> Floats:
    log_odds = np.full(len(batch), np.nan)
    if len(known := np.flatnonzero(judged >= 0)):
        logits = judge.recognizer.classify_image(batch.take(known))["logits"]
        own = np.arange(len(known)), judged[known]
        right, logits[own] = logits[own], -np.inf
        log_odds[known] = right - logsumexp(logits, axis=1)
    ink = ink_lengths(batch) + 1
    covered = render(batch, _SIDE).sum(axis=(1, 2))
    looks = silhouettes(batch)
    mirrored = looks.reshape(len(batch), -1, round(looks.shape[1] ** 0.5))[..., ::-1]
    return np.column_stack(
        [
            log_odds,
            crossings(batch) / ink,
            ink / covered,
            (wobbles(batch) + 1) / ink,
            (looks * mirrored.reshape(looks.shape)).sum(axis=1),
            np.add.reduceat(batch.lifts, batch.starts, dtype=np.intp),
            ink,
        ]
    )
