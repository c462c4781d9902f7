"""Finishing a person's drawing.

The decoder draws in a box of 255, and a beginning does not say how much of that box it fills. So
each candidate guesses the final size, shrinks the beginning to suit, draws on, and is scaled back.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchrnn.inference import latent
from sketchrnn.inference.best_of_n import Sampler, overrun
from sketchrnn.inference.recognizer import softmax
from sketchrnn.inference.sampling import Decoder, Pen, sample, score
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import BOX, normalise, prepare, simplify_to_length
from sketchrnn.sketch.sketch import Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, to_stroke5
from sketchrnn.spec import final_size, mixture

_LONGEST_BEGINNING = 150  # points; leaves the decoder room within the length that it knows
_FINISHED_ABOVE = 0.6  # over a half, since whoever asks for an ending has seldom finished
_IDLE_COST = 1.0  # for adding nothing to a drawing that is not finished
_TOKEN_EFFORT = 8  # points; an ending of fewer pays part of that


@dataclass(frozen=True)
class Completer:
    """Proposes `n` endings of each sketch. The arrays have one row for each ending wanted."""

    sampler: Sampler
    sketches: Sequence[Sketch]
    n: int
    categories: Ints
    size_logits: Floats
    reading: latent.Encoding | None  # None: no z
    pen: Pen

    def __call__(self, slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
        finished = softmax(self.size_logits[slots])[:, final_size.FINISHED] > _FINISHED_ABOVE
        drawn = np.flatnonzero(~finished)
        endings, bonuses = {}, np.zeros(len(slots))
        if len(drawn):
            found, bonuses[drawn] = self._draw(slots[drawn], rng)
            endings = dict(zip(drawn.tolist(), found))
        given = enumerate(self.sketches[owner] for owner in slots // self.n)
        return [
            endings.get(place) or Sketch.from_points(s.points, s.ends, source=s.source)
            for place, s in given
        ], bonuses

    def _draw(self, slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
        decoder, temperature = self.sampler.decoder, self.sampler.style.temperature
        classes = 1 + mixture.choose(self.size_logits[slots, 1:], temperature, rng)
        # Candidates of one sketch and size share a beginning, which is simplified only once.
        keys = slots // self.n * final_size.CLASSES + classes
        pairs, which = np.unique(keys, return_inverse=True)
        owners, classes = np.divmod(pairs, final_size.CLASSES)
        sketches, growths = [self.sketches[i] for i in owners], final_size.growth_of(classes)
        given = Batch.of(sketches)
        shrunk = _shrink(normalise(given), growths)
        beginnings = simplify_to_length(shrunk, decoder.tolerance, limit=_LONGEST_BEGINNING).take(
            which
        )
        z = None
        if self.reading:
            z = latent.flagged(self.reading.sample(slots, temperature, rng), latent.BEGINNING)
        state = decoder.start(self.categories[slots], z)
        rows = sample(decoder, state, beginnings, self.pen, temperature, rng)
        lengths = (rows[..., END] == 0).sum(axis=1)
        scales = growths * np.where(given.sizes > 0, given.sizes, BOX) / BOX
        endings = [
            _joined(sketches[i], row[start:end], row[start - 1, DOWN] > 0, scales[i])
            for i, row, start, end in zip(which, rows, beginnings.lengths, lengths)
        ]
        idleness = np.maximum(0, 1 - (lengths - beginnings.lengths) / _TOKEN_EFFORT)
        return endings, overrun(lengths) - _IDLE_COST * idleness**2


def _joined(sketch: Sketch, rows: Floats, pen_down: bool, scale: float) -> Sketch:
    """The sketch untouched, then `rows` as new strokes. One that goes on starts at its tip."""
    tip = sketch.points[-1:]
    places = 2 - math.floor(math.log10(scale))  # finer than a hundredth of the decoder's pixel
    new = (tip + np.cumsum(rows[:, :2], axis=0, dtype=np.float64) * scale).round(places)
    points = np.concatenate([sketch.points, tip[: int(pen_down and len(rows) > 0)], new])
    lifts = len(points) - len(rows) + 1 + np.flatnonzero(rows[:-1, LIFT])
    ends = [*sketch.ends, *lifts.tolist(), *([len(points)] if len(rows) else [])]
    return Sketch.from_points(points, ends, source=sketch.source)


def size_logits_by_likelihood(decoder: Decoder, sketch: Sketch, categories: Ints) -> Floats:
    """For a model with no encoder: at which size does the decoder find this beginning likeliest?"""
    classes = np.arange(1, final_size.CLASSES, 2)
    growths = final_size.growth_of(classes)
    beginning = prepare(Batch.of([sketch]), decoder.tolerance)
    rows = to_stroke5(_shrink(beginning.take(classes * 0), growths))[:, :-1]
    logits = np.full((len(categories), final_size.CLASSES), -np.inf)
    for category in np.unique(categories):
        offset, _ = score(decoder, decoder.start(np.full(len(classes), category)), rows)
        # Shrinking alone raises a density, by the square of the factor for each point.
        fit = -offset.sum(axis=1) - 2 * offset.shape[1] * np.log(growths)
        logits[np.ix_(categories == category, classes)] = fit / 2 - np.log(growths)
    return logits


def _shrink(drawings: Batch, growths: Floats) -> Batch:
    return drawings.with_points(drawings.points / drawings.spread(growths)[:, None])
