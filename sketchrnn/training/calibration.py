"""Weighing the recogniser's two branches on held-back drawings, so its probabilities are honest."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sketchrnn.inference.recognizer import Recognizer, softmax
from sketchrnn.sketch import augment
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.spec.model_file import Calibration
from sketchrnn.training.dataset import Dataset

_MOST = 20_000
_WHOLE_FOR_EACH_BEGUN = 3  # more beginnings would make it too modest about finished drawings
_UNKNOWN_SHARE = 0.09  # of finished drawings; a little under a tenth, so that others stay under it
_SURE_ENOUGH = 0.6  # with few categories nearly every guess is surer, and none should be unknown


def calibrate(recognizer: Recognizer, valid: Dataset) -> Calibration:
    """Fits on whole drawings and on beginnings, since a pad asks about both."""
    rng = np.random.default_rng(0)
    members = rng.permutation(valid.members)[:_MOST]
    # Each drawing whole, and then some of them again, cut short.
    shown = np.append(np.arange(len(members)), np.arange(0, len(members), _WHOLE_FOR_EACH_BEGUN))
    drawings, labels = valid.drawings.take(members[shown]), valid.labels[members[shown]]
    whole = np.arange(len(shown)) < len(members)
    counts = np.where(whole, drawings.lengths, augment.random_counts(drawings, rng))
    drawings = augment.cut(drawings, counts)
    strokes, image = recognizer.encoder.summarise(drawings), recognizer.classify_image(drawings)
    logits = np.array([strokes["logits"], image["logits"]])
    bias = recognizer.stage_bias(strokes["features"], logits.mean(axis=0))
    fused, alone = _fit(logits, labels, bias), _fit(logits[1:], labels, 0.0)
    confidence = softmax(np.tensordot(fused, logits, 1) + bias)[whole].max(axis=1)
    threshold = min(float(np.quantile(confidence, _UNKNOWN_SHARE)), _SURE_ENOUGH)
    return Calibration(float(fused[0]), float(fused[1]), float(alone[0]), threshold)


def _fit(logits: Floats, labels: Ints, bias: Floats | float) -> Floats:
    """The weights on (branches, B, categories) logits that make the labels likeliest."""
    each = np.arange(len(labels))

    def nats(weights: Floats) -> tuple[float, Floats]:
        log_p = log_softmax(np.tensordot(weights, logits, 1) + bias, axis=1)
        expected = np.einsum("bc,kbc->k", np.exp(log_p), logits) / len(labels)
        return -log_p[each, labels].mean(), expected - logits[:, each, labels].mean(axis=1)

    start = np.full(len(logits), 1 / len(logits))
    return minimize(nats, start, jac=True, bounds=[(0.1, 1.5)] * len(logits)).x
