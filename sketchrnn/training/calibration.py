"""Weighing the recogniser's two branches on held-back drawings, so its probabilities are honest."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sketchrnn.inference.model_file import Calibration
from sketchrnn.inference.recognizer import Recognizer, softmax
from sketchrnn.sketch import alter
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.training.corpus import Corpus

_MOST = 20_000
_WHOLE_FOR_EACH_BEGUN = 3  # more beginnings would make it too modest about finished drawings
_UNKNOWN_SHARE = 0.09  # of finished drawings; a little under a tenth, so that others stay under it
_SURE_ENOUGH = 0.6  # with few categories nearly every guess is surer, and none should be unknown


def calibrate(recognizer: Recognizer, valid: Corpus) -> Calibration:
    """Fits on whole drawings and on beginnings, since a pad asks about both."""
    rng = np.random.default_rng(0)
    members = rng.permutation(valid.members)[:_MOST]
    whole, labels = valid.drawings.take(members), valid.labels[members]
    some = np.arange(0, len(whole), _WHOLE_FOR_EACH_BEGUN)
    begun = alter.cut(whole, alter.random_counts(whole, rng)).take(some)
    logits = np.array(
        [
            np.concatenate([branch(whole)["logits"], branch(begun)["logits"]])
            for branch in (recognizer.encode, recognizer.look)
        ]
    )
    labels = np.append(labels, labels[some])
    fused, alone = _fit(logits, labels), _fit(logits[1:], labels)
    confidence = softmax(np.tensordot(fused, logits[:, : len(whole)], 1)).max(axis=1)
    threshold = min(float(np.quantile(confidence, _UNKNOWN_SHARE)), _SURE_ENOUGH)
    return Calibration(float(fused[0]), float(fused[1]), float(alone[0]), threshold)


def _fit(logits: Floats, labels: Ints) -> Floats:
    """The weights on (branches, B, categories) logits that make the labels likeliest."""
    each = np.arange(len(labels))

    def nats(weights: Floats) -> tuple[float, Floats]:
        log_p = log_softmax(np.tensordot(weights, logits, 1), axis=1)
        expected = np.einsum("bc,kbc->k", np.exp(log_p), logits) / len(labels)
        return -log_p[each, labels].mean(), expected - logits[:, each, labels].mean(axis=1)

    start = np.full(len(logits), 1 / len(logits))
    return minimize(nats, start, jac=True, bounds=[(0.1, 1.5)] * len(logits)).x
