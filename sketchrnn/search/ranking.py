"""Scoring pictures against a sketch: by category first, then by shape."""

from collections.abc import Sequence

import numpy as np

from sketchrnn.inference.recognizer import softmax
from sketchrnn.sketch.sketch import Floats

SHAPE_WEIGHT = 0.5  # nats for each unit of shape similarity, which runs from -1 to 1
LEAST_HELD = 0.02  # of the recogniser's belief, in what the gallery holds; under it, shape decides

_HELD_ABOVE = 0.25  # the gallery holds a category if some picture is at least this likely to be it
_BY_SHAPE = np.log(LEAST_HELD)  # so that a match by shape alone scores below one of the right kind
_PRIOR_ROUNDS = 3
_TEXT_WEIGHT = 0.5


class Ranker:
    """For one gallery and one list of a recogniser's categories."""

    def __init__(
        self, logits: Floats, shapes: Floats, names: Sequence[str], places: Sequence[int | None]
    ) -> None:
        """`places` gives each name's column in the (pictures, categories) `logits`, if any."""
        self._shapes, self._names = shapes, names
        padded = np.pad(beliefs(logits), [(0, 0), (0, 1)])
        self._beliefs = padded[:, [-1 if place is None else place for place in places]]
        self._held = self._beliefs.max(axis=0) > _HELD_ABOVE

    def rank(
        self, probabilities: Floats, shapes: Floats, least_held: float | None = None
    ) -> tuple[Floats, list[str | None]]:
        """(queries, pictures) log scores, and for each query why it went by shape alone."""
        likeness = SHAPE_WEIGHT * (shapes @ self._shapes.T - 1)
        least = LEAST_HELD if least_held is None else least_held
        lost = (probabilities * self._held).max(axis=1) < least
        same_category = np.log(probabilities @ self._beliefs.T + 1e-12)
        reasons = [self._why(row) if gone else None for row, gone in zip(probabilities, lost)]
        return likeness + np.where(lost[:, None], _BY_SHAPE, same_category), reasons

    def _why(self, probabilities: Floats) -> str:
        if probabilities.max() < 0.5:
            return "the drawing is not recognised as anything in the gallery"
        return f"the gallery has no {self._names[int(probabilities.argmax())]}"


def beliefs(logits: Floats) -> Floats:
    """Each picture's probabilities over the categories.

    A gallery holds few of the categories, and many pictures of each. Estimating which, and taking
    that as the prior, settles a picture that might be either of two.
    """
    likelihoods = softmax(logits)
    result = likelihoods
    for _ in range(_PRIOR_ROUNDS):
        result = likelihoods * (result.sum(axis=0) + 1)
        result /= result.sum(axis=1, keepdims=True)
    return result


def text_bias(logits: Floats) -> Floats:
    """What a text adds to each log score: enough to reorder a category, seldom to leave it."""
    return _TEXT_WEIGHT * (logits - logits.max()) / max(float(logits.std()), 1.0)
