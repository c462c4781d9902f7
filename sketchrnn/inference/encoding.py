"""What the encoders make of a drawing: its features, its final size and the posterior over z."""

from typing import NamedTuple

import numpy as np

from sketchrnn.inference.runtime import Arrays, Runtime, in_batches
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.sketch.stroke5 import to_stroke5


class Posterior(NamedTuple):
    """A diagonal normal distribution over z for each drawing."""

    mean: Floats  # (B, Z)
    deviation: Floats  # (B, Z)

    def sample(self, drawings: Ints, temperature: float, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal(self.mean[drawings].shape) * np.sqrt(min(temperature, 1))
        return self.mean[drawings] + self.deviation[drawings] * noise


class Encoder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.latent = runtime.manifest.sizes.latent
        self._tolerance = runtime.manifest.units.encoder_tolerance
        # The paper's network reads z from the recogniser's features, and takes a prefix's z too.
        self.reads_prefixes = not runtime.manifest.sizes.posterior

    def summarise(self, batch: Batch) -> Arrays:
        """The stroke branch's `features` and, if the model recognises, its `logits`."""

        def run(group: Ints) -> Arrays:
            return self._runtime.run("encode", rows=self._rows(batch.take(group)))

        return in_batches(run, batch.lengths)

    def size_logits(self, features: Floats, categories: Ints) -> Floats:
        """(B, n, classes of `final_size`) for each drawing as each of its (B, n) categories."""
        asked = categories.astype(np.int32)
        return self._runtime.run("predict_size", features=features, categories=asked)["logits"]

    def posterior(self, batch: Batch, features: Floats | None = None) -> Posterior:
        """`features` saves work, where `summarise` has already run."""
        shared = {}
        if self.reads_prefixes:
            shared["features"] = self.summarise(batch)["features"] if features is None else features

        def run(group: Ints) -> Arrays:
            inputs = {name: array[group] for name, array in shared.items()}
            return self._runtime.run("posterior", rows=self._rows(batch.take(group)), **inputs)

        result = in_batches(run, batch.lengths)
        return Posterior(result["mean"], np.exp(result["log_variance"] / 2))

    def _rows(self, batch: Batch) -> Floats:
        return to_stroke5(prepare(batch, self._tolerance))
