"""Reading drawings: the stroke encoder, the image branch, and their fused guess."""

from typing import NamedTuple

import numpy as np

from sketchrnn.inference.encoding import Encoder
from sketchrnn.inference.runtime import Arrays, Runtime, in_batches
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import TOLERANCE, normalise, rdp
from sketchrnn.sketch.render import render
from sketchrnn.sketch.sketch import Bools, Floats, Ints
from sketchrnn.spec import final_size

# Factors on training's prior odds that a drawing is finished: for a file, and if `unfinished`.
_FINISHED_ODDS = {False: 2.0, True: 0.5}
_WEIGHED = 12  # categories; the rest are too unlikely for their stage to matter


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
        self.encoder = Encoder(runtime)
        self.unknown_below = runtime.manifest.calibration.unknown_below

    def classify_image(self, batch: Batch) -> Arrays:
        """The image branch's `features` and `logits`."""

        def run(group: Ints) -> Arrays:
            # As `prepare` does, but with no limit on the length.
            simplified = rdp(normalise(batch.take(group)), TOLERANCE)
            image = render(simplified, self._manifest.sizes.image_side)
            return self._runtime.run("classify_image", image=image)

        return in_batches(run, batch.lengths)

    def probabilities(
        self,
        batch: Batch,
        traced: Bools | bool = False,
        unfinished: bool = False,
        strokes: Arrays | None = None,
    ) -> Floats:
        """(B, categories). A `traced` drawing's stroke order is made up: only its look counts.

        `strokes` is the encoder's summary of the batch, if the caller has it already.
        """
        weights = self._manifest.calibration
        image = self.classify_image(batch)["logits"]
        if np.all(traced):
            return softmax(weights.image_alone * image)
        strokes = strokes or self.encoder.summarise(batch)
        fused = weights.strokes * strokes["logits"] + weights.image * image
        fused += self.stage_bias(strokes["features"], fused, unfinished)
        return softmax(np.where(np.reshape(traced, (-1, 1)), weights.image_alone * image, fused))

    def stage_bias(self, features: Floats, logits: Floats, unfinished: bool = False) -> Floats:
        """What to add to `logits` for expecting a finished drawing, or else an `unfinished` one.

        A ring is a finished circle or an unfinished face. Scaling the prior odds of "finished" by
        w scales each category by 1 + (w - 1) P(finished | drawing, category).
        """
        likeliest = np.argsort(-logits, axis=1)[:, :_WEIGHED]
        sizes = self.encoder.size_logits(features, likeliest)
        finished = np.full_like(logits, 0.5)
        np.put_along_axis(finished, likeliest, softmax(sizes)[..., final_size.FINISHED], axis=1)
        return np.log1p((_FINISHED_ODDS[unfinished] - 1) * finished)


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
