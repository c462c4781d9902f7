"""The person's own symbols, which the pad recognises beside its model's categories."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

import sketchrnn
from sketchrnn import Guess, Guesses, InputError, Model, Sketch, TaughtModel
from sketchrnn.files import locked

from .autosave import state_folder

_OTHER = "(something else)"
_RIVALS, _STRANGERS = 12, 36  # the model's drawings that stand for everything that is not taught


class Symbols:
    """The examples are a file of drawings in the state folder, which `train` can read too."""

    def __init__(self, on_error: Callable[[str], None]) -> None:
        self.path: Path = state_folder() / "examples.ndjson"
        self.examples: list[Sketch] = []
        self._taught: tuple[list[Sketch], TaughtModel] | None = None
        try:
            self.examples = self._read()
        except InputError as error:
            on_error(str(error))

    def add(self, sketches: Iterable[Sketch], word: str | None = None) -> None:
        new = [
            sketchrnn.simplify(Sketch(s.strokes, (word or s.word or "").strip())) for s in sketches
        ]
        if not all(sketch.word for sketch in new):
            raise InputError("an example needs a name")
        self._update(lambda old: old + [sketch for sketch in new if sketch not in old])

    def remove(self, example: Sketch) -> None:
        self._update(lambda old: [s for s in old if (s, s.word) != (example, example.word)])

    def of(self, word: str) -> list[Sketch]:
        return [example for example in self.examples if example.word == word]

    def merged(self, guesses: Guesses, sketch: Sketch, top: int = 5) -> Guesses:
        """The model's guesses, sharing their probability with the taught symbols'."""
        if not (examples := self.examples):
            return guesses
        if self._taught is None or self._taught[0] is not examples:
            self._taught = examples, _teach(examples)
        own = self._taught[1].recognize(sketch, top + 1)
        if own.unknown or own[0].word == _OTHER:
            return guesses
        shares = {word: p for word, p in own if word != _OTHER}
        rest = max(0, 1 - sum(shares.values()))
        for word, p in guesses:
            shares[word] = shares.get(word, 0) + rest * p
        return Guesses(
            Guess(*pair) for pair in sorted(shares.items(), key=lambda pair: -pair[1])[:top]
        )

    def _read(self) -> list[Sketch]:
        return list(sketchrnn.read(self.path)) if self.path.exists() else []

    def _update(self, change: Callable[[list[Sketch]], list[Sketch]]) -> None:
        """From the file as it now is, since another pad may have changed it."""
        with locked(self.path, wait=True):
            if examples := change(self._read()):
                sketchrnn.write(examples, self.path)
            else:
                self.path.unlink(missing_ok=True)
        self.examples = examples


def _teach(examples: list[Sketch]) -> TaughtModel:
    """Against drawings of what the examples are mistaken for, and of other things."""
    model: Model = sketchrnn.load()
    likeness = model.probabilities(examples).max(axis=0)
    taught = {model.categories.find(example.word or "") for example in examples}
    order = [index for index in np.argsort(-likeness).tolist() if index not in taught]
    chosen = order[:_RIVALS] * 2 + order[_RIVALS :: len(order) // _STRANGERS]
    others = model.generate([model.categories[index] for index in chosen], candidates=1, seed=0)
    return sketchrnn.teach([*examples, *(Sketch(other.strokes, _OTHER) for other in others)])
