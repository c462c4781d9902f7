"""Finishing a person's drawing.

The decoder draws in a box of 255, and a prefix does not say how much of that box it fills. So each
candidate guesses the final size, shrinks the prefix to suit, draws on, and is scaled back.
"""

import math
from collections.abc import Sequence
from copy import copy
from typing import Literal, NamedTuple

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference.best_of_n import QUALITY, Candidates, Sampler, overrun
from sketchrnn.inference.encoding import Posterior
from sketchrnn.inference.sampling import Condition, Decoder, State, prime, sample, score, take
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import BOX, MODEL_POINTS, normalise, prepare, simplify_to_length
from sketchrnn.sketch.sketch import MAX_COORDINATE, MAX_POINTS, Bools, Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, to_stroke5
from sketchrnn.spec import final_size, mixture
from sketchrnn.spec.conditioning import PREFIX

Pen = Literal["down", "up"] | None  # at the last point given; None: not known

LONGEST_PREFIX = 150  # points; leaves the decoder room within the length that it knows
COMPLETING = Condition(any_order=True, quality=QUALITY)

# Log odds of "finished". Whoever asks for an ending has seldom finished, so they are well over 0.
LEAST_END_ODDS, _FINISHED_ODDS = -2.0, 0.5
_MOST_RETURNED = 20_000_000  # points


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
    given, ink = Batch.of(prefixes.sketches), max(len(s.points) for s in prefixes.sketches)
    if ink + MODEL_POINTS > MAX_POINTS or (ink > 10_000 and n * len(given.points) > _MOST_RETURNED):
        raise InputError(
            f"a drawing of {ink:,} points is too large to finish {n:,} times; simplify it"
        )
    # Simplified once, finely enough for any size, so that a dense sketch costs little after this.
    simple = simplify_to_length(normalise(given), decoder.tolerance, LONGEST_PREFIX)
    scaled_back = simple.points * simple.spread(given.sizes / BOX)[:, None] + simple.spread(
        given.corners
    )
    scaled_back[simple.starts + simple.lengths - 1] = given.points[given.starts + given.lengths - 1]
    stand_ins = simple.with_points(scaled_back).sketches()
    finished = np.zeros(len(categories), bool)
    if not insist and prefixes.pen != "down":
        owners = np.arange(len(finished)) // n
        state, last, _ = _primed(
            decoder, simple, owners, categories, owners * 0 + 1.0, COMPLETING, "up"
        )
        finished = is_finished(decoder.step(last, state)[0], size_logits)
        finished &= (given.lengths[owners] > 3) & (given.sizes[owners] > 0.8 * (prefixes.size or 0))

    def propose(asked: Ints, rng: np.random.Generator) -> Candidates:
        endings = [copy(stand_ins[owner]) for owner in asked // n]
        penalties = np.zeros(len(asked))
        if len(drawn := np.flatnonzero(~finished[asked])):
            slots, owners = asked[drawn], asked[drawn] // n
            growths = final_size.growth_of(
                1 + mixture.choose(size_logits[slots, 1:], temperature, rng)
            )
            scales = final_size.scales(
                given.sizes[owners], growths, prefixes.size, given.lengths[owners]
            )
            shrinks, condition = given.sizes[owners] / scales / BOX, COMPLETING
            if prefixes.posterior:
                z = prefixes.posterior.sample(owners, temperature, rng)
                condition = condition._replace(z=z, z_kind=PREFIX)
            state, last, lengths = _primed(
                decoder, simple, owners, categories[slots], shrinks, condition, prefixes.pen
            )
            rows = sample(decoder, state, last, temperature, rng, MODEL_POINTS - lengths, strokes)
            added = (rows[..., END] == 0).sum(axis=1)
            for index, own, count, pen, scale in zip(drawn, rows, added, last[:, DOWN], scales):
                endings[index] = joined(endings[index], own[:count], pen > 0, scale)
            penalties[drawn] = overrun(lengths + added)
        return Candidates(endings, penalties)

    best = sampler.best(prefixes.categories, propose)
    return [_restored(prefixes.sketches[index // n], ending) for index, ending in enumerate(best)]


def end_odds(output: Floats) -> Floats:
    """(B,) the log odds that the next row ends the drawing, from the decoder's (B, 9, M)."""
    pens = mixture.pen_logits(output)
    return pens[:, -1] - np.logaddexp(pens[:, 0], pens[:, 1])


def is_finished(output: Floats, size_logits: Floats) -> Bools:
    """Whether each drawing is whole, by the log odds of the decoder and, if any, of the encoder."""
    odds, others = end_odds(output), np.logaddexp.reduce(size_logits[:, 1:], axis=1)
    by_encoder = size_logits[:, final_size.FINISHED] - others
    mean = np.where(np.isfinite(by_encoder), (odds + by_encoder) / 2, odds)
    return (odds >= LEAST_END_ODDS) & (mean > _FINISHED_ODDS)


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
    ending = sketch.with_points(points, ends)
    ending.generated += len(ends) - len(sketch.ends)
    return ending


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


def _restored(sketch: Sketch, ending: Sketch) -> Sketch:
    """The caller's own sketch, followed by what was added to its simplified stand-in."""
    start = ending.ends[-1 - ending.generated]
    points = np.concatenate([sketch.points, ending.points[start:]])
    ends = [end - start + len(sketch.points) for end in ending.ends if end > start]
    whole = sketch.with_points(points, [*sketch.ends, *ends])
    whole.word, whole.generated, whole.photo = ending.word, sketch.generated + len(ends), None
    whole.times = None if ends else sketch.times
    return whole
