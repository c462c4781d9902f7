"""The judge of drawings: an image classifier that is trained apart, and used for nothing else."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

import sketchrnn
from sketchrnn import Model, Recipe, Sketch
from sketchrnn.sketch.batch import Batch

from .common import SCRATCH, data

# Only the image branch learns: a narrower one than the bundled model's, from another seed.
_RECIPE = Recipe(
    size="small",
    minutes=5,
    seed=99,
    strokes_share=0,
    image_share=1,
    image_unfinished=0,
    recognizer_batch=512,
)


@cache
def judge() -> Model:
    """Takes six minutes to train, unless SKETCHRNN_JUDGE names the one from an earlier run."""
    path = Path(os.environ.get("SKETCHRNN_JUDGE") or SCRATCH / "judge.sketchrnn")
    if not path.exists():
        train, valid = (sketchrnn.read(data(f"quickdraw/{split}")) for split in ("train", "valid"))
        sketchrnn.train(train, path, _RECIPE, valid=valid)
    return sketchrnn.load(path)


def recognised(sketches: Sequence[Sketch]) -> np.ndarray:
    """For each sketch, whether the judge calls it by its `word`, out of 345."""
    guesses = judge().probabilities_by_look(Batch.of(sketches)).argmax(axis=1)
    return guesses == [judge().categories.require(sketch.word) for sketch in sketches]
