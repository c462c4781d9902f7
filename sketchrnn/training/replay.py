"""Keeping a model's old categories while it learns new ones.

The drawings that it first learnt from are not to hand, so it rehearses its own samples of them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.training.dataset import Dataset

_REHEARSED = 8000  # drawings, shared between the absent categories
_MOST_EACH = 400
_PROBED = 2000


class Replay:
    def __init__(self, base: Model) -> None:
        self._base = base
        self.absent = set(range(len(base.categories)))  # categories that the new data lacks

    def added_to(self, sketches: Iterable[Sketch]) -> Iterator[Sketch]:
        """Passes the new drawings on, then samples whatever they turned out not to cover."""
        for sketch in sketches:
            self.absent.discard(self._base.categories.place(sketch.word or ""))
            yield sketch
        # At temperature 1, learning from its own samples leaves a decoder as it was.
        yield from self._samples(self._base, _REHEARSED, temperature=1.0, seed=0)

    def balanced(self, dataset: Dataset) -> Dataset:
        """Gives the new drawings half of each batch, however few they are."""
        shown = np.sqrt(
            np.bincount(dataset.labels[dataset.members], minlength=len(dataset.categories))
        )
        old = np.isin(np.arange(len(shown)), list(self.absent))
        if not shown[old].any() or not shown[~old].any():
            return dataset
        factor = max(1, shown[old].sum() / shown[~old].sum())
        return replace(dataset, emphasis=np.where(old, 1, factor))

    def losses(self, model: Model) -> Iterator[str]:
        """What the absent categories lost, on fresh samples, as sentences."""
        base, count = self._base, len(self.absent)
        if "recognize" not in base.abilities:
            if "recognize" in model.abilities:
                kept = _recognised(model, self._samples(model, _PROBED, 0.25, seed=1))
                yield f"The old category's samples are recognised {kept:.1%} of the time."
            return
        before, after = (self._samples(m, _PROBED, 0.25, seed=1) for m in (base, model))
        was = _recognised(base, before)
        yield (
            f"Recognising the {count} old categories, in the old model's samples: "
            f"{was:.1%} before, {_recognised(model, before):.1%} now."
        )
        yield (
            f"Drawing the {count} old categories, as judged by the old model: "
            f"{was:.1%} before, {_recognised(base, after):.1%} now."
        )

    def _samples(self, model: Model, total: int, temperature: float, seed: int) -> list[Sketch]:
        words = [self._base.categories[place] for place in sorted(self.absent)]
        count = int(np.clip(total // max(1, len(words)), 1, _MOST_EACH))
        return model.generate(words, count, temperature=temperature, candidates=1, seed=seed)


def _recognised(model: Model, sketches: list[Sketch]) -> float:
    pairs = model.recognize_all(sketches, top=1)
    return float(np.mean([guesses[0].word == sketch.word for sketch, guesses in pairs]))
