"""A sketching assistant: it guesses what a drawing is, and shows how it could go on."""

from sketchrnn.errors import InputError
from sketchrnn.formats.reading import read
from sketchrnn.formats.writing import write
from sketchrnn.inference.live import Density, LivePen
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
from sketchrnn.training.api import learn_pairs, train
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.reporting import Reporter

__all__ = [
    "Density",
    "Gallery",
    "Guess",
    "Guesses",
    "InputError",
    "Item",
    "LivePen",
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
    "learn_pairs",
    "load",
    "read",
    "simplify",
    "teach",
    "train",
    "write",
]
