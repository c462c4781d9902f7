"""Asking the model, on a thread of its own, about the newest state of the drawing only."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from sketchrnn import Gallery, Item, Model, Sketch
from sketchrnn.inference.completion import Pen

from .scene import Point
from .suggestion import Suggestion

ENDINGS = 9
PICTURES = 9


@dataclass(frozen=True)
class Question:
    ticket: int  # changes whenever earlier answers stop being true; a growing stroke keeps it
    model: Model
    sketch: Sketch | None  # None: make something up
    drawing: bool  # whether the pen is down
    category: str | None
    temperature: float
    seed: int
    canvas: Point
    method: str | None  # of searching the gallery
    variations: bool = False


class Answer(NamedTuple):
    ticket: int
    topic: str  # "guesses", "ghost", "pictures", "endings" or "error"
    value: Any


class Picture(NamedTuple):
    item: Item
    thumbnail: Image.Image


class _Superseded(Exception):
    pass


class Assistant:
    """Answers arrive in `answers`, the quickest first, and `wake` is called after each."""

    def __init__(self, gallery: Gallery | None, wake: Callable[[], object]) -> None:
        self.answers: SimpleQueue[Answer] = SimpleQueue()
        self._gallery = gallery
        self._thumbnail = lru_cache(256)(gallery.picture) if gallery else None
        self._wake = wake
        self._changed = threading.Condition()
        self._waiting: Question | None = None
        self._ticket = -1
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="assistant", daemon=True)
        self._thread.start()

    def ask(self, ticket: int, question: Question | None) -> None:
        """Drops any question still waiting, and abandons the one in hand if its ticket is old."""
        with self._changed:
            self._ticket, self._waiting = ticket, question
            self._changed.notify()

    def close(self) -> None:
        self._closed = True
        self.ask(-1, None)
        self._thread.join()

    def _serve(self) -> None:
        if sys.platform == "linux":  # where this affects one thread: ink goes before predictions
            os.nice(5)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                question, self._waiting = self._waiting, None
            if question is None:
                return
            try:
                for topic, value in self._consider(question):
                    self._tell(Answer(question.ticket, topic, value))
                    self._check(question)
            except _Superseded:
                pass
            except Exception as error:  # whatever the model does, the pad must go on taking ink
                self._tell(Answer(question.ticket, "error", str(error) or type(error).__name__))

    def _tell(self, answer: Answer) -> None:
        self.answers.put(answer)
        self._wake()

    def _check(self, question: Question) -> None:
        if question.ticket != self._ticket:
            raise _Superseded

    def _consider(self, question: Question) -> Iterator[tuple[str, Any]]:
        model = question.model.interruptible(lambda: self._check(question))
        sketch, canvas, category = question.sketch, question.canvas, question.category
        style: dict[str, Any] = {"temperature": question.temperature, "seed": question.seed}
        if sketch is None:
            yield "endings", _inventions(model, question)
            return
        if "recognize" in model.abilities:
            yield "guesses", model.recognize(sketch, unfinished=True)
        draws = "draw" in model.abilities
        pen: Pen = "down" if question.drawing else "up"
        if draws and not question.variations:
            (ending,) = model.complete(sketch, category=category, pen=pen, **style)
            yield "ghost", Suggestion.ending(ending, sketch, canvas)
        if self._gallery and self._thumbnail:
            matches = self._gallery.search(model, sketch, PICTURES, method=question.method)
            pictures = [Picture(item, self._thumbnail(item)) for item, _ in matches]
            yield "pictures", (pictures, matches.by_shape)
        if question.variations:
            centre = np.mean(sketch.bounds, axis=0)
            drawn = model.vary(sketch, ENDINGS, category=category, **style)
            yield "endings", [Suggestion.whole(s, centre, sketch.size, canvas) for s in drawn]
        elif draws and not question.drawing:
            drawn = model.complete(
                sketch, ENDINGS, category=category, insist=True, pen=pen, **style
            )
            yield "endings", [Suggestion.ending(ending, sketch, canvas) for ending in drawn]


def _inventions(model: Model, question: Question) -> list[Suggestion]:
    rng, canvas = np.random.default_rng(question.seed), question.canvas
    names = [question.category] if question.category else list(model.categories)
    chosen = rng.choice(names, ENDINGS, replace=len(names) < ENDINGS).tolist()
    # Those of one category are drawn together, which keeps them unlike each other.
    words, n = (names, ENDINGS) if len(names) == 1 else (chosen, 1)
    drawn = model.generate(words, n, temperature=question.temperature, seed=question.seed)
    return [Suggestion.whole(s, np.divide(canvas, 2), 0.6 * min(canvas), canvas) for s in drawn]
