"""The one path from anybody's ink to what a model sees: align, scale, simplify."""

from dataclasses import replace

import numpy as np
from simplification.cutil import simplify_coords_idx

from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats, Sketch

BOX = 255.0  # the longer side of a prepared drawing, as in Quick, Draw!
TOLERANCE = 2.0  # Quick, Draw!'s RDP epsilon, in the units of BOX
# Training drawings were simplified when finished, so an enlarged part of one is coarser than the
# same part fresh from a pen. Simplifying harder hides that clue to its final size from the encoder.
ENCODER_TOLERANCE = 4.0
MODEL_POINTS = 200  # the longest drawing that a model reads or draws

_PIECE = 1000  # `simplification` recurses, and overflows the stack on much longer zigzags
_COARSEST = 16.0  # past this tolerance, joining strokes harms a drawing less than simplifying it


def normalise(batch: Batch) -> Batch:
    """Moves each drawing to the origin and scales its longer side to BOX. A dot only moves."""
    sizes = np.where(batch.sizes > 0, batch.sizes, 1.0)
    aligned = batch.points - batch.spread(batch.corners)
    return batch.with_points(aligned / batch.spread(sizes)[:, None] * BOX)


def rdp(batch: Batch, tolerance: float | Floats) -> Batch:
    """Ramer-Douglas-Peucker on every stroke, with one tolerance or one for each drawing."""
    starts, ends = batch.stroke_edges[:-1], batch.stroke_edges[1:]
    keep = batch.lifts.copy()
    keep[starts] = True
    bent = ends - starts > 2
    starts, ends = starts[bent], ends[bent]
    tolerances = np.broadcast_to(tolerance, len(batch))[batch.owners[starts]]
    # Rounding noise from scaling would otherwise break ties between equally distant points, and
    # the same drawing would simplify differently at another size.
    points = np.ascontiguousarray(batch.points.round(6), np.float64)
    for start, end, epsilon in zip(starts.tolist(), ends.tolist(), tolerances.tolist()):
        for first in range(start, end - 1, _PIECE - 1):
            piece = slice(first, min(first + _PIECE, end))
            keep[piece][simplify_coords_idx(points[piece], epsilon)] = True
    return batch.keep(keep)


def simplify_to_length(
    batch: Batch, tolerance: float | Floats = TOLERANCE, limit: int = MODEL_POINTS
) -> Batch:
    """Simplifies, and goes on simplifying any drawing of more than `limit` points. Cuts nothing."""
    batch = rdp(batch, tolerance)
    too_long = np.flatnonzero(batch.lengths > limit)
    if not len(too_long):
        return batch
    sketches = batch.sketches()
    for index in too_long:
        sketches[index] = _shorten(Batch.of([sketches[index]]), limit).sketches()[0]
    return Batch.of(sketches)


def prepare(batch: Batch, tolerance: float | Floats = TOLERANCE) -> Batch:
    """What every model input goes through, in training and after."""
    return simplify_to_length(normalise(batch), tolerance)


def simplify(sketch: Sketch) -> Sketch:
    """Quick, Draw!'s own recipe: whole coordinates from 0 to 255, simplified with epsilon 2."""
    result = rdp(normalise(Batch.of([sketch])), TOLERANCE)
    ends = result.stroke_edges[1:].tolist()
    return sketch.with_points(result.points.round(), ends)


def fit_to_uint8(sketch: Sketch) -> Sketch:
    """For formats of small whole numbers: the sketch itself if it fits, or else simplified."""
    return sketch if fits_uint8(sketch) else simplify(sketch)


def fits_uint8(sketch: Sketch) -> bool:
    return np.array_equal(sketch.points, sketch.points.clip(0, BOX).round())


def _shorten(drawing: Batch, limit: int) -> Batch:
    tolerance = TOLERANCE
    while len(drawing.points) > limit:
        gaps = np.flatnonzero(drawing.lifts[:-1])
        if len(gaps) > limit or (len(gaps) and tolerance > _COARSEST):
            # Every stroke keeps its ends, so the narrower half of the gaps between them must go.
            widths = np.linalg.norm(drawing.points[gaps + 1] - drawing.points[gaps], axis=1)
            lifts = drawing.lifts.copy()
            lifts[gaps[np.argsort(widths, kind="stable")[: (len(gaps) + 1) // 2]]] = False
            drawing = replace(drawing, lifts=lifts)
        else:
            tolerance *= 1.25
            drawing = rdp(drawing, tolerance)
    return drawing
