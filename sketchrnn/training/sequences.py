"""The decoder's inputs and targets, and packing them into arrays of one shape."""

from bisect import bisect_left, insort
from typing import NamedTuple

import numpy as np

from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.sketch import Bools, Floats, Ints
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, flat_stroke5

_PAUSE_SHARE = 0.06  # of the lines in a drawing whose order is anybody's


class Sequences(NamedTuple):
    """Drawings of P points in all, back to back."""

    rows: Floats  # (P, 5) stroke-5
    targets: Floats  # (P, 5) what to predict after each row
    lengths: Ints


def sequences(
    drawings: Batch, any_order: Bools, longest: int, rng: np.random.Generator
) -> Sequences:
    """A drawing in its own order is its own target, one row on.

    One in `any_order` is read as a person might give it: some strokes first, perhaps shuffled and
    reversed, and paused part-way along lines. Each point's target is then the rest of its line and,
    after a lift, the earliest stroke that is still missing. So every point teaches the decoder to
    add what the ink lacks, and none teaches it to draw out of order.
    """
    starts, counts = drawings.stroke_edges[:-1], np.diff(drawings.stroke_edges)
    order, backwards = _reordered(drawings, any_order, rng)
    index = ranges(starts[order], counts[order])
    lifts = drawings.lifts[index]
    mirrored = np.repeat((2 * starts + counts - 1)[order], counts[order]) - index
    points = drawings.points[np.where(np.repeat(backwards[order], counts[order]), mirrored, index)]

    # Later drawings' strokes have higher numbers, so a running minimum stays within its drawing.
    missing = starts[np.roll(np.minimum.accumulate(order[::-1])[::-1], -1)]
    goals, goal_lifts = np.roll(points, -1, axis=0), np.roll(lifts, -1)
    goals[lifts], goal_lifts[lifts] = drawings.points[missing], drawings.lifts[missing]
    pens = np.where(goal_lifts, LIFT, DOWN)
    pens[drawings.starts + drawings.lengths - 1] = END

    paused = ~lifts & drawings.spread(any_order) & (rng.random(len(lifts)) < _PAUSE_SHARE)
    extra = np.add.reduceat(paused, drawings.starts, dtype=np.intp)
    fits = drawings.lengths + extra <= longest
    each = np.repeat(np.arange(len(lifts)), 1 + (paused & drawings.spread(fits)))
    along = (np.diff(each, prepend=-1) == 0) * rng.uniform(0.05, 0.9, len(each))
    points = points[each] + along[:, None] * (goals - points)[each]

    targets = np.eye(5, dtype=np.float32)[pens[each]]
    targets[:, :2] = (goals[each] - points) * (1 - targets[:, END:])
    shown = Batch(points, lifts[each], drawings.lengths + extra * fits)
    return Sequences(flat_stroke5(shown), targets, shown.lengths)


def pack(lengths: Ints, capacity: int) -> list[list[int]]:
    """Groups indices so that no group is longer than `capacity`: best fit, longest first."""
    groups: list[list[int]] = []
    spaces: list[tuple[int, int]] = []  # (room left, group), in order
    order = np.argsort(-lengths, kind="stable")
    for index, length in zip(order.tolist(), lengths[order].tolist()):
        if (found := bisect_left(spaces, (length, 0))) < len(spaces):
            room, group = spaces.pop(found)
        else:
            room, group = capacity, len(groups)
            groups.append([])
        groups[group].append(index)
        insort(spaces, (room - length, group))
    return groups


def _reordered(drawings: Batch, chosen: Bools, rng: np.random.Generator) -> tuple[Ints, Bools]:
    """The strokes in their new order, and for each stroke whether it is reversed."""
    owners = drawings.owners[drawings.stroke_edges[:-1]]
    counts = np.bincount(owners)
    progress = ranges(np.zeros_like(counts), counts) / counts[owners]
    reached, omitting, shuffling = rng.random((3, len(drawings)))[:, owners]
    omitted, keys, flips = rng.random((3, len(owners)))
    # A third have reached their last stroke, and over half have left some out on the way.
    given = (progress < 1.5 * reached) & (omitted > (omitting - 0.35) * 0.6)
    shuffled = chosen[owners] & given & (shuffling < 0.5)
    keys = np.where(shuffled, keys, progress + (chosen[owners] & ~given))
    return np.lexsort((keys, owners)), shuffled & (flips < 0.5)
