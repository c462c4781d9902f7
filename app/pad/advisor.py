"""What the model has to say about a drawing. It runs on the worker's thread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sketchrnn import Guesses, Item, LivePen, Model, Sketch
from sketchrnn.sketch.render import portrait

from .finder import ROW, Finder, Offer
from .scene import Point
from .suggestion import Suggestion, distinct
from .symbols import Symbols
from .vocabulary import Vocabulary
from .worker import Check

ENDINGS = 9
SURE = 0.85  # the probability at which the pad will say what something is

_CANDIDATES = 3  # for each of the endings, which are for choosing between anyway
_SPARE = 3  # endings drawn in case some are empty or alike
_INVITING = ("cat", "owl", "sailboat", "flower", "ice cream", "butterfly", "castle", "snail", "bus")

Answers = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Request:
    model: Model
    sketch: Sketch | None
    pen_down: bool
    lock: str | None
    temperature: float
    seed: int
    canvas: Point
    method: str | None  # of searching the gallery
    typed: str
    ghost: Suggestion | None  # one that stands, and so must not be replaced
    offering: str  # "endings", "variations", "ideas", "pictures" or only "guesses"


class Advisor:
    def __init__(self, finder: Finder | None, symbols: Symbols, vocabulary: Vocabulary) -> None:
        self._finder, self._symbols, self._vocabulary = finder, symbols, vocabulary
        self._check: Check = lambda: None
        self._pen: tuple[object, LivePen] | None = None  # with what it was made for

    def consider(self, request: Request, check: Check) -> Answers:
        self._check = check
        model, sketch = request.model.interruptible(lambda: self._check()), request.sketch
        guesses, offered = Guesses(), self._vocabulary.offered(model.categories)
        if sketch is not None and "recognize" in model.abilities:
            guesses = model.recognize(sketch, unfinished=request.offering != "guesses")
            offered = self._vocabulary.offered(model.categories, guesses)
            if self._vocabulary.words or any(word not in offered for word, _ in guesses):
                guesses = model.limited_to(offered).recognize(sketch, unfinished=True)
            if not request.pen_down:
                guesses = self._symbols.merged(guesses, sketch)
            yield "guesses", guesses
        if request.offering == "guesses":
            return
        known = request.lock in model.categories
        offered = [request.lock] if request.lock and known else offered
        model, draws = model.limited_to(offered), "draw" in model.abilities
        taught = request.lock or (guesses[0].word if guesses else "")
        examples = self._symbols.of(taught)
        ghost = request.ghost
        if sketch and draws and request.offering == "endings" and not ghost:
            own = examples and taught not in model.categories  # which the decoder cannot finish
            ghost = Suggestion(taught, []) if own else self._ghost(model, request, sketch, offered)
            yield "ghost", (ghost, len(sketch.points))
        if not request.pen_down:
            yield "pictures", self._pictures(model, request, guesses, offered, examples)
            if draws and request.offering != "pictures":
                yield "endings", self._endings(model, request, offered, ghost)
        if sketch is None and self._finder:
            self._finder.warm_up(model)

    def _ghost(
        self, model: Model, request: Request, sketch: Sketch, offered: list[str]
    ) -> Suggestion:
        """One pen serves for as long as the sketch only grows."""
        made_for = (request.model, offered, request.temperature, request.seed)
        pen = self._pen[1] if self._pen and self._pen[0] == made_for else None
        if pen is None or not _grew_into(pen, sketch):
            name = offered[0] if len(offered) == 1 else None
            pen = model.live(name, temperature=request.temperature, seed=request.seed)
        self._pen = None  # in case this is abandoned half-way
        done, lifts = pen.count, set(sketch.ends[: len(sketch.ends) - request.pen_down])
        if pen.is_down and done in lifts:
            x, y = sketch.points[done - 1]
            pen.add(x, y, lift=True)
        for count, (x, y) in enumerate(sketch.points[done:].tolist(), done + 1):
            pen.add(x, y, lift=count in lifts)
        ghost = Suggestion.ending(pen.ending(), pen.sketch, request.canvas)
        self._pen = made_for, pen
        return replace(ghost, reach=max(pen.reach, 8))

    def _pictures(
        self,
        model: Model,
        request: Request,
        guesses: Guesses,
        offered: list[str],
        examples: list[Sketch],
    ) -> list[Offer]:
        typed = request.typed.strip()
        if typed:
            examples = [
                s
                for s in self._symbols.examples
                if (s.word or "").lower().startswith(typed.lower())
            ]
        own = [
            Offer(Item(Path(), self._symbols.examples.index(s) + 1, s.word), portrait(s, 160))
            for s in examples[: ROW // 2]
        ]
        if (finder := self._finder) is None:
            return own
        if typed or (request.lock and request.sketch is None):
            found = finder.named(
                typed or request.lock or "", self._vocabulary.offered(model.categories)
            )
        elif request.sketch is None:
            found = finder.starters(offered)
        else:
            sure = bool(guesses) and guesses[0].p >= 0.5
            found = finder.matching(model, request.sketch, offered, sure, request.method)
        return [*own, *found][:ROW]

    def _endings(
        self, model: Model, request: Request, offered: list[str], ghost: Suggestion | None
    ) -> list[Suggestion]:
        sketch, canvas = request.sketch, request.canvas
        style: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        if sketch is None:
            rng = np.random.default_rng(request.seed)
            inviting = [
                word for word in _INVITING if word in offered and request.offering != "ideas"
            ]
            words = list(dict.fromkeys([*inviting, *rng.permutation(offered).tolist()]))[:ENDINGS]
            drawn = model.generate(words, -(-ENDINGS // len(words)), **style)[:ENDINGS]
            return [
                Suggestion.whole(s, np.divide(canvas, 2), 0.5 * min(canvas), canvas) for s in drawn
            ]
        if request.offering == "variations":
            centre = np.mean(sketch.bounds, axis=0)
            drawn = model.vary(sketch, ENDINGS, **style)
            return [Suggestion.whole(s, centre, sketch.size, canvas) for s in drawn]
        found = [ghost] if ghost else []
        for attempt in range(2):
            style |= {"seed": request.seed + attempt, "candidates": _CANDIDATES}
            drawn = model.complete(
                sketch, ENDINGS - len(found) + _SPARE, insist=True, pen="up", **style
            )
            found = distinct(
                [*found, *(Suggestion.ending(s, sketch, canvas) for s in drawn)], sketch.size
            )
            if len(found) >= ENDINGS - 2:
                break
            style["temperature"] = max(request.temperature, 0.4)  # there was too little variety
        return found[:ENDINGS]


def _grew_into(pen: LivePen, sketch: Sketch) -> bool:
    old = pen.sketch
    whole = len(old.ends) - pen.is_down
    same = np.array_equal(sketch.points[: pen.count], old.points)
    return same and sketch.ends[:whole] == old.ends[:whole] and len(sketch.ends) >= len(old.ends)
