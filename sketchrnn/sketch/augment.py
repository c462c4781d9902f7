"""Vectorised changes to drawings: the augmentations of training, and the probes of evaluation."""

import numpy as np

from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.sketch import Bools, Floats, Ints


def cut(batch: Batch, counts: Floats | Ints) -> Batch:
    """Keeps the first `counts` points of each drawing; a fraction stops part-way along a line."""
    exact = np.clip(counts, 1, batch.lengths)
    whole = np.ceil(exact).astype(np.intp)
    last = batch.starts + whole - 1
    shortfall = np.where(batch.lifts[last - 1], 0, whole - exact)[:, None]  # a jump is not cut
    points = batch.points.copy()
    points[last] -= shortfall * (points[last] - points[last - 1])
    return batch.with_points(points).keep(batch.ranks < batch.spread(whole))


def first_share(batch: Batch, share: float) -> Batch:
    """The first `share` of each drawing's points, cut mid-stroke if need be."""
    return cut(batch, np.ceil(batch.lengths * share))


def random_counts(batch: Batch, rng: np.random.Generator) -> Floats:
    """Places to `cut` where a person might be: half anywhere, half at the end of a stroke."""
    counts = 1 + rng.uniform(0.03, 1, len(batch)) * (batch.lengths - 1)
    ends = batch.stroke_edges[1:]
    stroke_end = ends[np.searchsorted(ends, batch.starts + counts)] - batch.starts
    pauses = (rng.random(len(batch)) < 0.5) & (stroke_end < batch.lengths)
    return np.where(pauses, stroke_end, counts)


def distort(batch: Batch, rng: np.random.Generator, stretch: float, turn: float) -> Batch:
    """Scales each axis by up to ±`stretch`, and tilts each by up to ±`turn` radians."""
    spans = np.array([[stretch, turn], [turn, stretch]])
    matrices = batch.spread(np.eye(2) + rng.uniform(-1, 1, (len(batch), 2, 2)) * spans)
    return batch.with_points(np.einsum("pij,pj->pi", matrices, batch.points))


def bend(batch: Batch, rng: np.random.Generator, amount: float) -> Batch:
    """Pushes points about along two slow waves, by some `amount` of each drawing's size."""
    sizes = batch.spread(batch.sizes + 1e-9)[:, None]
    places = (batch.points - batch.spread(batch.corners)) / sizes
    numbers, pushes = (batch.spread(rng.normal(size=(len(batch), 2, 2))) for _ in range(2))
    phases = batch.spread(rng.uniform(0, 2 * np.pi, (len(batch), 2)))
    waves = np.sin(3.5 * np.einsum("pwi,pi->pw", numbers, places) + phases)
    return batch.with_points(batch.points + amount * sizes * np.einsum("pw,pwi->pi", waves, pushes))


def mirror(batch: Batch, chosen: Bools) -> Batch:
    return batch.with_points(batch.points * batch.spread(np.where(chosen[:, None], (-1, 1), 1)))


def drop_strokes(batch: Batch, rng: np.random.Generator, most: float) -> Batch:
    """Removes up to about `most` of each drawing's strokes, mostly short ones; never its first."""
    counts = np.diff(batch.stroke_edges)
    shares = rng.uniform(0, most, len(batch))[batch.owners[batch.stroke_edges[:-1]]]
    kept = rng.random(len(counts)) >= shares * np.exp(-counts / 12)
    kept[np.searchsorted(batch.stroke_edges, batch.starts)] = True
    return batch.keep(np.repeat(kept, counts))


def scramble(batch: Batch, rng: np.random.Generator, chosen: Bools) -> Batch:
    """Shuffles the strokes of the chosen drawings, and reverses half of those strokes."""
    starts, lengths = batch.stroke_edges[:-1], np.diff(batch.stroke_edges)
    owners = batch.owners[starts]
    order = np.argsort(owners + rng.random(len(starts)) * chosen[owners], kind="stable")
    starts, lengths = starts[order], lengths[order]
    index = ranges(starts, lengths)
    lifts = batch.lifts[index]
    reverse = np.repeat((rng.random(len(starts)) < 0.5) & chosen[owners], lengths)
    index = np.where(reverse, np.repeat(2 * starts + lengths - 1, lengths) - index, index)
    return Batch(batch.points[index], lifts, batch.lengths)
