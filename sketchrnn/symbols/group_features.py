"""What tells a symbol from a chance group of strokes: its look, make-up and surroundings."""

from collections.abc import Sequence

import cv2
import numpy as np

from sketchrnn.sketch.batch import Batch, ranges
from sketchrnn.sketch.sketch import Floats
from sketchrnn.symbols.diagram import FAR, LONGEST_RUN, Diagram, Group

_GRID, _DIRECTIONS, _AROUND = 5, 4, 5
_MARGIN = 0.25  # units of surroundings
_MAP_CELL, _MAP_SIDE = 1 / 24, 4000  # units; and the most cells across


def describe_groups(diagram: Diagram, groups: Sequence[Group]) -> Floats:
    """(groups, D)."""
    counts = np.array([len(group) for group in groups])
    # Short groups repeat their last stroke, which changes no minimum or maximum.
    members = np.array([group + group[-1:] * (LONGEST_RUN - len(group)) for group in groups])
    real = np.arange(LONGEST_RUN) < counts[:, None]
    strokes = diagram.strokes
    index = ranges(strokes.starts[members[real]], strokes.lengths[members[real]])
    ink = Batch(
        strokes.points[index], strokes.lifts[index], (strokes.lengths[members] * real).sum(axis=1)
    )
    traits = _stroke_traits(diagram)
    own, length = traits[members], (diagram.lengths[members] * real).sum(axis=1)
    parts = [
        _look(ink, _directions(strokes)[index]),
        _surroundings(diagram, ink),
        np.eye(LONGEST_RUN)[counts - 1],
        np.log(ink.extents + 0.03),
        np.log(length + 0.03) - np.log(ink.extents.sum(axis=1) + 0.03),
        np.log1p(members[:, -1] - members[:, 0] + 1 - counts),
        *(own.min(axis=1), own.max(axis=1), own[:, 0], own[:, -1]),
        *_joints(diagram, members),
        *(
            _neighbour(diagram, traits, ink, members, at)
            for at in (members[:, 0] - 1, members[:, -1] + 1)
        ),
    ]
    return np.column_stack(parts).astype(np.float32)


def _directions(strokes: Batch) -> Floats:
    """(P,) from 0 to 1, for a half turn."""
    steps = np.diff(strokes.points, axis=0, append=strokes.points[-1:])
    steps[strokes.lifts] = steps[np.flatnonzero(strokes.lifts) - 1]
    return np.arctan2(steps[:, 1], steps[:, 0]) / np.pi % 1


def _stroke_traits(diagram: Diagram) -> Floats:
    """(strokes, 7): width, height, length, how straight, how winding, and the way it went."""
    strokes, lengths = diagram.strokes, diagram.lengths + 0.03
    chords = strokes.points[strokes.lifts] - strokes.points[strokes.starts]
    spans = np.linalg.norm(strokes.extents, axis=1) + 0.03
    straight = np.linalg.norm(chords, axis=1) / lengths
    return np.column_stack(
        [
            np.log(strokes.extents + 0.03),
            np.log(lengths),
            straight,
            np.log(lengths / spans),
            chords / spans[:, None],
        ]
    )


def _look(ink: Batch, directions: Floats) -> Floats:
    """Ink by place and direction, then the ends of strokes by place, in the group's own box."""
    extents = np.maximum(ink.extents, ink.sizes[:, None] / 4 + 1e-6)
    centred = ink.points - ink.spread(ink.corners + ink.extents / 2)
    places = (centred / ink.spread(extents) + 0.5) * (_GRID - 1)
    turns = np.rint(directions * _DIRECTIONS).astype(int) % _DIRECTIONS
    is_end = ink.lifts | np.roll(ink.lifts, 1)
    shape = (len(ink), _GRID, _GRID, _DIRECTIONS + 1)
    total = np.zeros(np.prod(shape))
    corner = np.clip(places.astype(int), 0, _GRID - 2)
    for step in ((0, 0), (0, 1), (1, 0), (1, 1)):  # each point is shared between four cells
        x, y = (corner + step).T
        share = np.abs(1 - np.abs(places - corner - step)).prod(axis=1)
        cells = ((ink.owners * _GRID + y) * _GRID + x) * shape[-1]
        total += np.bincount(cells + turns, share * ink.spread(20 / ink.lengths), len(total))
        total += np.bincount(cells[is_end] + _DIRECTIONS, share[is_end], len(total))
    return np.sqrt(total.reshape(len(ink), -1))


def _surroundings(diagram: Diagram, ink: Batch) -> Floats:
    """Other strokes' ink, in a grid over the group's box with a ring of cells around it."""
    cell = max(_MAP_CELL, float(diagram.strokes.points.max()) / _MAP_SIDE)
    spots = (diagram.strokes.points / cell).astype(int)
    page = np.zeros(spots.max(axis=0)[::-1] + 1, np.float32)
    np.add.at(page, (spots[:, 1], spots[:, 0]), 1)
    sums = cv2.integral(page, sdepth=cv2.CV_32F)
    inner = ink.corners[..., None] + ink.extents[..., None] * np.linspace(0, 1, _AROUND - 1)
    edges = np.concatenate([inner[..., :1] - _MARGIN, inner, inner[..., -1:] + _MARGIN], axis=2)
    lines = np.rint(edges / cell).astype(int)  # (groups, x or y, edge)
    xs, ys = (np.clip(lines[:, axis], 0, page.shape[1 - axis]) for axis in (0, 1))
    everything = np.diff(np.diff(sums[ys[:, :, None], xs[:, None, :]], axis=1), axis=2)
    x, y = (
        ((ink.points / cell).astype(int)[..., None] >= ink.spread(lines)[..., 1:-1]).sum(axis=2).T
    )
    own = np.bincount((ink.owners * _AROUND + y) * _AROUND + x, minlength=everything.size)
    return np.log1p(np.maximum(everything.ravel() - own, 0)).reshape(len(ink), -1)


def _joints(diagram: Diagram, members: np.ndarray) -> list[Floats]:
    """How loosely the group holds together: its widest gap, and how far apart its ends are."""
    same = members[:, :, None] == members[:, None, :]
    gaps = diagram.gaps[members[:, :, None], members[:, None, :]]
    crossing = gaps
    for through in range(LONGEST_RUN):  # the widest gap on the best way between each two strokes
        crossing = np.minimum(
            crossing, np.maximum(crossing[:, :, [through]], crossing[:, [through]])
        )
    strokes = diagram.strokes
    places = strokes.points @ (1, 1j)
    tips = np.column_stack([places[strokes.starts], places[strokes.lifts]])
    ends = tips[members].reshape(len(members), -1)
    itself = np.kron(same, np.eye(2, dtype=bool))
    loose = np.where(itself, 2, np.abs(ends[:, :, None] - ends[:, None, :])).min(axis=2)
    measures = (
        crossing.max(axis=(1, 2)),
        loose.max(axis=1),
        loose.min(axis=1),
        loose[:, 0],
        loose[:, -1],
    )
    return [np.log(measure + 0.02) for measure in measures]


def _neighbour(
    diagram: Diagram, traits: Floats, ink: Batch, members: np.ndarray, at: np.ndarray
) -> Floats:
    """The stroke drawn just before or just after: what it is like, and where it lies in the box."""
    exists = (at >= 0) & (at < len(traits))
    at, strokes = np.clip(at, 0, len(traits) - 1), diagram.strokes
    gap = np.where(exists, diagram.gaps[at[:, None], members].min(axis=1), FAR)
    low = strokes.corners[at] - ink.corners
    high = low + strokes.extents[at] - ink.extents
    described = np.column_stack([traits[at], np.tanh(3 * low), np.tanh(3 * high)])
    return np.column_stack([exists, np.log(gap + 0.02), described * exists[:, None]])
