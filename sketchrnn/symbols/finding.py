"""Locating and naming every symbol in a whole sketch."""

from typing import NamedTuple

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.symbols.diagram import check_stroke_count
from sketchrnn.symbols.scene import separate
from sketchrnn.symbols.taught import TaughtModel


class Symbol(NamedTuple):
    word: str
    p: float
    strokes: list[int]  # counted from 0
    bbox: list[float]  # left, top, right, bottom


def find(model: Model, sketch: Sketch) -> list[Symbol]:
    """The symbols in the order that they were begun. No stroke belongs to two.

    A model taught from labelled diagrams can part symbols that touch; any other needs gaps.
    """
    check_stroke_count(sketch)
    strokes = sketch.strokes

    def part(group: tuple[int, ...]) -> Sketch:
        symbol = Sketch([strokes[index] for index in group])
        symbol.traced = sketch.traced
        return symbol

    if isinstance(model, TaughtModel) and model.spotter:
        named = [(g, model.categories[label], p) for g, label, p in model.spotter.spot(sketch)]
    else:
        groups = separate(sketch, model)
        guessed = model.recognize_all(map(part, groups), top=1)
        named = [(group, *guesses[0]) for group, (_, guesses) in zip(groups, guessed)]
    return [
        Symbol(word, p, list(g), np.concatenate(part(g).bounds).tolist()) for g, word, p in named
    ]
