"""Splitting a scene into its objects by where they lie and by what a recogniser makes of them."""

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.sketch import Floats, Sketch
from sketchrnn.symbols.diagram import Group, one_per_stroke

# Nats that a split must gain: a lot when two parts nearly touch, nothing when they are well apart.
_SPLIT_COST = 1.5
_GAIN_PER_GAP = 25.0  # for each gap as wide as the larger part


def separate(sketch: Sketch, model: Model) -> list[Group]:
    """Clusters strokes by their gaps, and cuts the tree where parts are surer than the whole."""
    from scipy.cluster.hierarchy import linkage  # slow to import

    boxes = one_per_stroke(sketch)
    low, high = boxes.corners, boxes.corners + boxes.extents
    groups = _overlapping(low, high)
    if len(groups) == 1:
        return groups
    merges = linkage(_gaps(low, high, groups)[np.triu_indices(len(groups), 1)], "single")
    leaves = len(groups)
    for a, b, *_ in merges.astype(int):
        groups.append(tuple(sorted(groups[a] + groups[b])))
    strokes = sketch.strokes
    parts = [Sketch([strokes[index] for index in group]) for group in groups]
    nats = [np.log(guesses[0].p) - guesses.unknown for _, guesses in model.recognize_all(parts, 1)]
    best = [[group] for group in groups]
    for node, (a, b, gap, _) in enumerate(merges, leaves):
        a, b = int(a), int(b)
        smaller, larger = sorted((parts[a].size, parts[b].size))
        apart = gap / (larger or gap)
        # A small mark close to an object is a part of it, however well it passes for a line.
        split = (
            nats[a]
            + nats[b]
            - _SPLIT_COST
            + _GAIN_PER_GAP * apart * min(1, 0.2 + 2 * smaller / (larger or 1))
        )
        if split > nats[node] or len(best[a]) + len(best[b]) > 2:
            nats[node], best[node] = split, best[a] + best[b]
    return sorted(best[-1])


def _overlapping(low: Floats, high: Floats) -> list[Group]:
    """Merges strokes until no two groups' boxes overlap."""
    from scipy.sparse.csgraph import connected_components

    groups: list[Group] = [(index,) for index in range(len(low))]
    while True:
        count, labels = connected_components(_gaps(low, high, groups) == 0)
        if count == len(groups):
            return groups
        merged: list[list[int]] = [[] for _ in range(count)]
        for group, label in zip(groups, labels):
            merged[label] += group
        groups = [tuple(sorted(group)) for group in merged]


def _gaps(low: Floats, high: Floats, groups: list[Group]) -> Floats:
    """(groups, groups) between their boxes."""
    first = np.array([low[list(group)].min(axis=0) for group in groups])
    last = np.array([high[list(group)].max(axis=0) for group in groups])
    x, y = (np.maximum(first[:, None, axis] - last[:, axis], 0) for axis in (0, 1))
    return np.hypot(x + x.T, y + y.T)
