"""Finishing a person's drawing.

The decoder draws in a box of 255, and a prefix does not say how much of that box it fills. So each
candidate guesses the final size, shrinks the prefix to suit, draws on, and is scaled back.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference.best_of_n import QUALITY, Candidates, Sampler, overrun
from sketchrnn.inference.encoding import Posterior
from sketchrnn.inference.sampling import Condition, Decoder, State, prime, sample, score, take
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import BOX, MODEL_POINTS, normalise, prepare, simplify_to_length
from sketchrnn.sketch.sketch import MAX_COORDINATE, Bools, Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, to_stroke5
from sketchrnn.spec import final_size, mixture
from sketchrnn.spec.conditioning import PREFIX

Pen = Literal["down", "up"] | None  # at the last point given; None: not known

LONGEST_PREFIX = 150  # points; leaves the decoder room within the length that it knows
COMPLETING = Condition(any_order=True, quality=QUALITY)

_FINISHED_ABOVE = 0.75  # well over a half, since whoever asks for an ending has seldom finished


class Prefixes(NamedTuple):
    """S sketches to finish, each in n ways."""

    sketches: Sequence[Sketch]
    categories: Ints  # (S, n)
    size_logits: Floats  # (S, n, classes of `final_size`)
    posterior: Posterior | None = None  # for a decoder that takes a prefix's z
    pen: Pen = None
    size: float | None = None  # of the finished drawing, if the caller knows it


def check_options(pen: Pen, strokes: int | None, size: float | None) -> None:
    if pen not in ("down", "up", None):
        raise InputError(f"pen must be 'down' or 'up', not {pen!r}")
    if strokes is not None and strokes < 1:
        raise InputError(f"strokes must be at least 1, not {strokes}")
    if size is not None and not 0 < size <= MAX_COORDINATE:
        raise InputError(f"size must be above 0 and at most {MAX_COORDINATE:g}, not {size:g}")


def complete(
    sampler: Sampler, prefixes: Prefixes, insist: bool = False, strokes: int | None = None
) -> list[Sketch]:
    """The best ending for each sketch and category; the sketch itself where it is finished."""
    decoder, temperature = sampler.decoder, sampler.options.temperature
    n, categories = prefixes.categories.shape[1], prefixes.categories.ravel()
    size_logits = prefixes.size_logits.reshape(len(categories), -1)
    # Simplified once, finely enough for any size, so that a dense sketch costs little after this.
    given = Batch.of(prefixes.sketches)
    simple = simplify_to_length(normalise(given), decoder.tolerance, LONGEST_PREFIX)
    finished = np.zeros(len(categories), bool)
    if not insist and prefixes.pen != "down":
        finished = _finished(decoder, simple.take(np.arange(len(finished)) // n), prefixes)

    def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
        owners = slots // n
        sketches = [_copy(prefixes.sketches[owner]) for owner in owners]
        penalties = np.zeros(len(slots))
        if len(open_ := np.flatnonzero(~finished[slots])):
            slots, owners = slots[open_], owners[open_]
            growths = final_size.growth_of(
                1 + mixture.choose(size_logits[slots, 1:], temperature, rng)
            )
            scales = final_size.scales(given.sizes[owners], growths, prefixes.size)
            shrinks = given.sizes[owners] / scales / BOX
            condition = COMPLETING
            if prefixes.posterior:
                z = prefixes.posterior.sample(owners, temperature, rng)
                condition = condition._replace(z=z, z_kind=PREFIX)
            state, last, lengths = _primed(
                decoder, simple, owners, categories[slots], shrinks, condition, prefixes.pen
            )
            rows = sample(decoder, state, last, temperature, rng, MODEL_POINTS - lengths, strokes)
            added = (rows[..., END] == 0).sum(axis=1)
            for index, own, count, pen, scale in zip(open_, rows, added, last[:, DOWN], scales):
                sketches[index] = joined(sketches[index], own[:count], pen > 0, scale)
            penalties[open_] = overrun(lengths + added)
        return Candidates(sketches, penalties)

    return sampler.best(prefixes.categories, propose)


def _finished(decoder: Decoder, simple: Batch, prefixes: Prefixes) -> Bools:
    """Whether each drawing is whole, by the mean log odds of the encoder and the decoder."""
    logits = prefixes.size_logits.reshape(len(simple), -1)
    rows, each = to_stroke5(simple), np.arange(len(simple))
    state = decoder.start(prefixes.categories.ravel(), COMPLETING)
    state = prime(decoder, state, rows, simple.lengths - 1)
    pens = mixture.pen_logits(decoder.step(rows[each, simple.lengths - 1], state)[0])
    odds = pens[:, -1] - np.logaddexp(pens[:, 0], pens[:, 1])
    by_encoder = logits[:, final_size.FINISHED] - np.logaddexp.reduce(logits[:, 1:], axis=1)
    odds = np.where(np.isfinite(by_encoder), (odds + by_encoder) / 2, odds)
    return odds > math.log(_FINISHED_ABOVE / (1 - _FINISHED_ABOVE))


def _primed(
    decoder: Decoder,
    simple: Batch,
    owners: Ints,
    categories: Ints,
    shrinks: Floats,
    condition: Condition,
    pen: Pen,
) -> tuple[State, Floats, Ints]:
    """For each candidate: the state before its prefix's last row, that row, and the row count."""
    # Candidates that agree in everything share one pass over their prefix.
    keys = np.column_stack([owners, categories, shrinks])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    if condition.z_kind == PREFIX:
        firsts = which = np.arange(len(owners))
    shrunk = simple.take(owners[firsts])
    shrunk = shrunk.with_points(shrunk.points * shrunk.spread(shrinks[firsts])[:, None])
    shrunk = simplify_to_length(shrunk, decoder.tolerance)
    rows, lengths, each = to_stroke5(shrunk), shrunk.lengths, np.arange(len(shrunk))
    state, last = decoder.start(categories[firsts], condition), rows[each, lengths - 1]
    state = prime(decoder, state, rows, lengths - 1 - (pen is None))
    lifted = np.full(len(owners), pen != "down")
    if pen is None:  # a file does not say whether its last stroke was over, so the decoder judges
        previous = rows[each, np.maximum(lengths - 2, 0)]
        output, after = decoder.step(previous, state)
        state = [np.where(lengths[:, None] > 1, new, old) for new, old in zip(after, state)]
        options = np.stack([last] * 2)
        options[..., DOWN:END] = np.eye(2)[:, None]
        logits = -np.add(*mixture.nll(np, output, options)).T[which]
        dots = (previous[:, LIFT] > 0)[which]  # a dot stays a dot
        lifted = (logits[:, 1] > logits[:, 0]) | dots
    last = last[which]
    last[:, DOWN], last[:, LIFT] = ~lifted, lifted
    return take(state, which), last, lengths[which]


def joined(sketch: Sketch, rows: Floats, pen_down: bool, scale: float) -> Sketch:
    """The sketch untouched, then `rows` as new strokes. One that goes on starts at its tip."""
    tip = sketch.points[-1:]
    decimals = 2 - math.floor(math.log10(scale))  # finer than a hundredth of the decoder's pixel
    new = (tip + np.cumsum(rows[:, :2], axis=0, dtype=np.float64) * scale).round(decimals)
    points = np.concatenate([sketch.points, tip[: int(pen_down and len(rows) > 0)], new])
    lifts = len(points) - len(rows) + 1 + np.flatnonzero(rows[:-1, LIFT])
    ends = [*sketch.ends, *lifts.tolist(), *([len(points)] if len(rows) else [])]
    return Sketch.from_points(points, ends, source=sketch.source)


def size_logits_by_likelihood(decoder: Decoder, sketch: Sketch, categories: Ints) -> Floats:
    """For a model with no encoder: at which size does the decoder find this prefix likeliest?"""
    classes = np.arange(1, final_size.CLASSES, 2)
    growths = final_size.growth_of(classes)
    prefix = prepare(Batch.of([sketch]), decoder.tolerance).take(classes * 0)
    rows = to_stroke5(prefix.with_points(prefix.points / prefix.spread(growths)[:, None]))[:, :-1]
    logits = np.full((len(categories), final_size.CLASSES), -np.inf)
    for category in np.unique(categories):
        offset, _ = score(
            decoder, decoder.start(np.full(len(classes), category), Condition()), rows
        )
        # Shrinking alone raises a density, by the square of the factor for each point. The fit is
        # halved because a drawing's points are far from independent evidence of its size.
        fit = -offset.sum(axis=1) - 2 * offset.shape[1] * np.log(growths)
        logits[np.ix_(categories == category, classes)] = fit / 2 - np.log(growths)
    return logits


def _copy(sketch: Sketch) -> Sketch:
    return Sketch.from_points(sketch.points, sketch.ends, source=sketch.source)
