"""What a taught model sees of a drawing. Stroke order, count and direction play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats, Sketch
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.symbols import parts

METHODS = ("both", "embedding", "parts")

_TURNS = 12  # views of a drawing that are averaged when its orientation must not matter


@cache
def bundled_file() -> ModelFile:
    return ModelFile.load(model_path(None))


@cache
def _bundled() -> Model:
    return Model.from_file(bundled_file())


@dataclass(frozen=True)
class Describer:
    method: str
    any_rotation: bool
    codebook: Floats  # empty for the method "embedding"

    def blocks(self, sketches: Sequence[Sketch]) -> list[Floats]:
        """One (sketches, D) array for each kind of feature in use."""
        found = []
        if self.method != "parts":
            found.append(self._embed(Batch.of(sketches)))
        if self.method != "embedding":
            each = (parts.bullseyes(sketch, self.any_rotation) for sketch in sketches)
            found.append(np.array([parts.match_vector(own, self.codebook) for own in each]))
        return found

    def _embed(self, batch: Batch) -> Floats:
        """From the bundled model's image branch."""
        turns = np.exp(2j * np.pi * np.arange(_TURNS) / _TURNS) if self.any_rotation else [1]
        views = (batch.points @ (1, 1j) * turn for turn in turns)
        turned = (batch.with_points(np.column_stack([view.real, view.imag])) for view in views)
        return np.mean(
            [_bundled().recognizer.classify_image(view)["features"] for view in turned], axis=0
        )


def joined(blocks: list[Floats], means: Floats) -> Floats:
    """Unit vectors about the examples' `means`, in which each kind of feature counts equally."""
    centred = np.split(
        np.hstack(blocks) - means, np.cumsum([b.shape[1] for b in blocks[:-1]], dtype=int), axis=1
    )
    units = [block / (np.linalg.norm(block, axis=1, keepdims=True) + 1e-9) for block in centred]
    return np.hstack(units, dtype=np.float32) / np.float32(len(units) ** 0.5)
