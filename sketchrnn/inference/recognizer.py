"""Reading drawings: the stroke encoder, the image branch, and their fused guess."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sketchrnn.inference.runtime import Runtime, by_length, in_parallel
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import ENCODER_TOLERANCE, TOLERANCE, normalise, prepare, rdp
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Bools, Floats
from sketchrnn.sketch.stroke5 import to_stroke5

_BATCH = 64


class Guess(NamedTuple):
    word: str
    p: float


class Guesses(list[Guess]):
    """Best first. `unknown` is set when the drawing is probably none of the model's categories."""

    unknown: bool = False


class Recognizer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._manifest = runtime.manifest
        self.unknown_below = runtime.manifest.calibration.unknown_below

    def encode(self, batch: Batch) -> dict[str, Floats]:
        """The stroke branch's `features` and, if the model recognises, its `logits`."""
        return _in_batches(lambda part: self._runtime.run("encode", rows=encoder_rows(part)), batch)

    def look(self, batch: Batch) -> dict[str, Floats]:
        """The image branch's `features` and `logits`."""

        def run(part: Batch) -> dict[str, Floats]:
            simplified = rdp(normalise(part), TOLERANCE)  # `prepare`, with no limit on the length
            return self._runtime.run(
                "look", image=render(simplified, self._manifest.sizes.image_side)
            )

        return _in_batches(run, batch)

    def probabilities(self, batch: Batch, traced: Bools | bool = False) -> Floats:
        """(B, categories). A `traced` drawing's stroke order is made up: only its look counts."""
        weights = self._manifest.calibration
        image = self.look(batch)["logits"]
        if np.all(traced):
            return softmax(weights.image_alone * image)
        fused = weights.strokes * self.encode(batch)["logits"] + weights.image * image
        return softmax(np.where(np.reshape(traced, (-1, 1)), weights.image_alone * image, fused))


def encoder_rows(batch: Batch) -> Floats:
    return to_stroke5(prepare(batch, ENCODER_TOLERANCE))


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _in_batches(run: Callable[[Batch], dict[str, Floats]], batch: Batch) -> dict[str, Floats]:
    groups = by_length(batch.lengths, _BATCH)
    results = in_parallel(lambda group: run(batch.take(group)), groups)
    order = np.argsort(np.concatenate(groups))
    return {name: np.concatenate([r[name] for r in results])[order] for name in results[0]}
