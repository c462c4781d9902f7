"""Splitting a scene into its objects by where they lie and by what a recogniser makes of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sketchrnn.inference.model import Model
from sketchrnn.sketch.sketch import Floats, Sketch
from sketchrnn.symbols.diagram import Group, one_per_stroke

# Nats that a split must gain: a lot when two parts nearly touch, nothing when they are well apart.
_SPLIT_COST = 1.5
_GAIN_PER_GAP = 25.0  # for each gap as wide as the larger part


class _Part(NamedTuple):
    strokes: Group
    size: float
    nats: float  # of the recogniser's best guess


def separate(sketch: Sketch, model: Model) -> list[Group]:
    """Clusters strokes by their gaps, and joins neighbours for as long as the whole is surer."""
    from scipy.cluster.hierarchy import linkage  # slow to import

    boxes, strokes = one_per_stroke(sketch), sketch.strokes
    low, high = boxes.corners, boxes.corners + boxes.extents
    groups = _overlapping(low, high)
    if len(groups) == 1:
        return groups

    def judged(groups: list[Group]) -> Iterator[_Part]:
        drawn = (Sketch([strokes[index] for index in group]) for group in groups)
        for group, (part, guesses) in zip(groups, model.recognize_all(drawn, top=1)):
            yield _Part(group, part.size, np.log(guesses[0].p) - guesses.unknown)

    tree = linkage(_gaps(low, high, groups)[np.triu_indices(len(groups), 1)], "single")
    merges = {node: (int(a), int(b), gap) for node, (a, b, gap, _) in enumerate(tree, len(groups))}
    parts = dict(enumerate(judged(groups)))  # by their nodes of the tree
    while ready := [node for node, (a, b, _) in merges.items() if a in parts and b in parts]:
        pairs = [merges.pop(node) for node in ready]
        wholes = judged([tuple(sorted(parts[a].strokes + parts[b].strokes)) for a, b, _ in pairs])
        for node, (a, b, gap), whole in zip(ready, pairs, wholes):
            if whole.nats >= _nats_apart(parts[a], parts[b], gap):
                parts[node] = whole
                del parts[a], parts[b]
    return sorted(part.strokes for part in parts.values())


def _nats_apart(a: _Part, b: _Part, gap: float) -> float:
    smaller, larger = sorted((a.size, b.size))
    # A small mark close to an object is a part of it, however well it passes for a line.
    standing = min(1, 0.2 + 2 * smaller / (larger or 1))
    return a.nats + b.nats - _SPLIT_COST + _GAIN_PER_GAP * gap / (larger or gap) * standing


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
    # Single precision halves these arrays, the only ones that grow with the square of the strokes.
    first, last = ((corners - low.min(axis=0)).astype(np.float32) for corners in (first, last))
    x, y = (np.maximum(first[:, None, axis] - last[:, axis], 0) for axis in (0, 1))
    return np.hypot(x + x.T, y + y.T)
