"""The ways in which programs lay out one drawing's strokes in lists, objects and arrays."""

import struct
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.sketch.sketch import Floats, Sketch, check_point_count
from sketchrnn.sketch.stroke5 import END, LIFT

_PENS = {"down": (1, 0, 0), "up": (0, 1, 0), "end": (0, 0, 1)}
_POINT_LISTS = ("points", "paths")  # signature_pad's and react-sketch-canvas's
_UNKNOWN = "each stroke must be [[x, ...], [y, ...]] with as many x as y, or a list of points"


def is_drawing(value: Any) -> bool:
    """Whether a JSON value is one drawing's strokes, and not a list of drawings or of records."""
    depth = 0
    while isinstance(value, list) and value:
        value, depth = next((item for item in value if item), value[0]), depth + 1
    if not isinstance(value, dict):
        return depth <= 3
    if "drawing" in value or "strokes" in value:
        return depth == 0
    of_points = "x" in value and not isinstance(value["x"], list)
    return depth <= 1 + of_points


def from_json(value: Any, in_record: bool) -> tuple[Sketch, list[bool]]:
    """The drawing, and for each of its strokes as listed whether it had any points.

    Where Quick, Draw!'s layout and another both fit, it wins only `in_record`.
    """
    try:
        strokes = _columns(value, in_record)
        inked = [bool(stroke and stroke[0]) for stroke in strokes]
        return _sketch(strokes if all(inked) else [s for s in strokes if s and s[0]]), inked
    except InputError:
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise InputError(_UNKNOWN) from None


def begin_with_ink(drawings: list[Floats]) -> bool:
    """Whether the first row of these offsets is a line from the origin, rather than a position.

    Files disagree. Programs that give a position there never let any position be negative.
    """
    return any(rows[0, :2].any() and rows[:, :2].cumsum(axis=0).min() < 0 for rows in drawings)


def from_offsets(rows: Floats, first_is_ink: bool) -> Sketch:
    """From (n, 3) stroke-3 or (n, 5) stroke-5."""
    if rows.shape[1] == 5:
        ended = np.cumsum(rows[:, END]) > 0
        # Some programs put a last point in the end row; in the rest it is padding.
        drawn = np.append(False, ~ended[:-1] & (rows[:-1, LIFT] == 0)) & rows[:, :2].any(axis=1)
        rows = rows[~ended | drawn][:, [0, 1, LIFT]]
    if first_is_ink and rows[:1, :2].any():
        rows = np.vstack([np.zeros(3), rows])
    ends = [*(np.flatnonzero(rows[:-1, 2]) + 1).tolist(), len(rows)]
    return Sketch.from_points(np.cumsum(rows[:, :2], axis=0, dtype=np.float64), ends)


def _columns(value: Any, in_record: bool) -> list[Any]:
    """Each stroke as [xs, ys] or [xs, ys, times]."""
    if isinstance(value, dict):  # Hugging Face's
        axes = [value[name] for name in "xyt" if value.get(name) or name != "t"]
        return list(zip(*axes, strict=True)) if isinstance(axes[0][0], list) else [axes]
    first = next((item for item in value if item), None)
    if first is None:
        return []
    if isinstance(first, dict):
        if "dx" in first:
            return _offsets([(p["dx"], p["dy"], *_PENS[p.get("pen", "down")]) for p in value])
        if isinstance(first.get("x"), list):
            return [_columns(stroke, in_record)[0] for stroke in value]
        if "x" in first:
            return [_objects(value)]
        name = next((name for name in _POINT_LISTS if name in first), _POINT_LISTS[0])
        if any(_erases(stroke) for stroke in value):
            raise InputError(
                "it has eraser strokes; save it as SVG or PNG, which show what is left"
            )
        return [_objects(stroke[name]) for stroke in value]
    if isinstance(first[0], dict):
        return [_objects(stroke) for stroke in value]
    if not isinstance(first[0], list):  # one list of rows
        if len(first) == 5 or (len(first) == 3 and {row[2] for row in value} <= {0, 1}):
            return _offsets(value)
        return [value if len(first) > 3 or len(first) == 1 else _transposed(value)]
    if _in_columns(value, in_record):
        return value
    return [_transposed(stroke) for stroke in value]


def _in_columns(strokes: list[Any], in_record: bool) -> bool:
    """Whether lists of lists are Quick, Draw!'s [xs, ys], rather than [x, y] points."""
    widths = set(map(len, chain.from_iterable(strokes)))
    if widths not in ({2}, {3}):
        return True
    heights = set(map(len, strokes)) - {0}
    if heights == {3}:  # a third list is times, which never run backwards
        times = [float(time) for stroke in strokes if stroke for time in stroke[2]]
        fits = all(a <= b for a, b in pairwise(times))
    else:
        fits = heights == {2}
    if fits and not in_record and widths == {2}:
        raise InputError(
            "its strokes are so short that they could be [[x, y], ...] or [xs, ys]; write the "
            'points as {"x": 1, "y": 2}, or put Quick, Draw!\'s layout in {"drawing": ...}'
        )
    return fits


def _transposed(points: list[Any]) -> list[Any]:
    """A third number may be time, pressure or depth, and is left out."""
    if set(map(len, points)) - {2, 3}:
        raise InputError(_UNKNOWN)
    return [[point[axis] for point in points] for axis in (0, 1)]


def _objects(points: list[dict[str, Any]]) -> list[Any]:
    timed = [name for name in ("time", "t") if all(name in point for point in points)]
    return [[point[name] for point in points] for name in ("x", "y", *timed[:1])]


def _erases(stroke: dict[str, Any]) -> bool:
    return stroke.get("drawMode") is False or stroke.get("compositeOperation") == "destination-out"


def _offsets(rows: list[Any]) -> list[Any]:
    check_point_count(len(rows))
    array = np.array(rows, np.float64)
    return [stroke.T.tolist() for stroke in from_offsets(array, begin_with_ink([array])).strokes]


def _sketch(strokes: list[Any]) -> Sketch:
    values: list[Any] = []
    lengths = [len(stroke[0]) for stroke in strokes]
    heights = set(map(len, strokes))
    if not heights <= {2, 3} or lengths != [len(stroke[1]) for stroke in strokes]:
        raise InputError(_UNKNOWN)
    timed = heights == {3} and lengths == [len(stroke[2]) for stroke in strokes]
    for axis in range(2 + timed):
        for stroke in strokes:
            values += stroke[axis]
    try:
        packed = struct.pack(f"{len(values)}d", *values)
    except struct.error:  # numbers in quotes
        packed = struct.pack(f"{len(values)}d", *map(float, values))
    columns = np.ndarray((sum(lengths), 2 + timed), np.float64, packed, order="F")
    sketch = Sketch.from_points(columns[:, :2] if timed else columns, list(accumulate(lengths)))
    if timed:
        sketch.times = columns[:, 2]
    return sketch
