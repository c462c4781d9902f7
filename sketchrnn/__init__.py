"""A sketching assistant: it guesses what a drawing is, and shows how it could go on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sketchrnn.errors import InputError
from sketchrnn.formats.reading import read
from sketchrnn.formats.writing import write
from sketchrnn.inference.model import Model
from sketchrnn.inference.recognizer import Guess, Guesses
from sketchrnn.loading import load
from sketchrnn.search.contents import Item
from sketchrnn.search.gallery import Gallery, Match, Matches
from sketchrnn.search.indexing import index
from sketchrnn.sketch.prepare import simplify
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.symbols.finding import Symbol, find
from sketchrnn.symbols.taught import TaughtModel, teach
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.reporting import Reporter

if TYPE_CHECKING:
    from sketchrnn.training.train import train as train
    from sketchrnn.training.triplet import learn_pairs as learn_pairs

__all__ = [
    "Gallery",
    "Guess",
    "Guesses",
    "InputError",
    "Item",
    "Match",
    "Matches",
    "Model",
    "Recipe",
    "Reporter",
    "Sketch",
    "Symbol",
    "TaughtModel",
    "find",
    "index",
    "load",
    "read",
    "simplify",
    "teach",
    "write",
]

_NEED_TENSORFLOW = {"train": "train", "learn_pairs": "triplet"}


def __getattr__(name: str) -> Any:
    """TensorFlow takes seconds to import, and is an extra, so it waits until it is wanted."""
    if name not in _NEED_TENSORFLOW:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module("sketchrnn.training.tf_setup").start_tensorflow("training")
    return getattr(import_module(f"sketchrnn.training.{_NEED_TENSORFLOW[name]}"), name)
