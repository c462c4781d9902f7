"""Smooth curves through a simplified stroke's points, which keep its corners."""

import numpy as np

from sketchrnn.sketch.sketch import Floats, Sketch

_GENTLE, _SHARP = np.radians(63), np.radians(100)
# How far an arc with a point's turn would stand from its shorter line, as shares of the drawing's
# size. Simplifying leaves true curves closer than the first, so a hexagon stays a hexagon; and a
# loop as small as the second, such as an eye, is round whatever its turns.
_MOST_BULGE, _TINY_BULGE = 0.022, 0.006
_STEPS = np.linspace(0, 1, 7)[1:, None]
_BERNSTEIN = (1, 3, 3, 1) * (1 - _STEPS) ** (3, 2, 1, 0) * _STEPS ** (0, 1, 2, 3)


def control_points(sketch: Sketch) -> Floats:
    """(N - 1, 2, 2) the inner control points of a cubic Bézier from each point to the next.

    The tangents are Catmull and Rom's. Rows that span a jump between strokes mean nothing.
    """
    points, size = sketch.points @ np.array([1, 1j]), sketch.size
    lines = np.diff(points)
    lines[np.array(sketch.ends[:-1], np.intp) - 1] = 0
    before, after = np.append(0, lines), np.append(lines, 0)
    turns = np.abs(np.angle(after * before.conj()))
    bulges = np.minimum(np.abs(before), np.abs(after)) * turns / 8
    limits = np.where(turns < _GENTLE, _MOST_BULGE, _TINY_BULGE * (turns < _SHARP))
    smooth = (bulges < limits * size) & (before != 0) & (after != 0)
    tangents = np.exp(1j * np.angle(before + after))

    def handles(own: np.ndarray, curved: np.ndarray) -> np.ndarray:
        sideways = np.abs((own * lines.conj()).imag) / 3
        share = np.minimum(1, 1.5 * _MOST_BULGE * size / (sideways + 1e-300))
        return np.where(curved, own * np.abs(lines) * share, lines) / 3

    first = points[:-1] + handles(tangents[:-1], smooth[:-1])
    second = points[1:] - handles(tangents[1:], smooth[1:])
    both = np.column_stack([first, second])
    return np.stack([both.real, both.imag], axis=-1)


def shown_strokes(sketch: Sketch) -> list[Floats]:
    """The strokes as they are drawn: a model's as curves of short lines, a person's unchanged."""
    strokes, first = sketch.strokes, len(sketch.ends) - sketch.generated
    if not sketch.generated or len(sketch.points) < 3:
        return strokes
    points = sketch.points[:, None]
    curves = _BERNSTEIN @ np.concatenate([points[:-1], control_points(sketch), points[1:]], axis=1)
    for index, (start, end) in enumerate(zip((0, *sketch.ends), sketch.ends)):
        if index >= first and end - start > 2:
            strokes[index] = np.vstack([points[start], *curves[start : end - 1]])
    return strokes
