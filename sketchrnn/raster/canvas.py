"""Pictures that were painted in a program: finding the canvas in a screenshot, and its ink."""

import cv2
import numpy as np

from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Bools

_ALIKE = 10  # levels of 255 within which two colours are one; JPEG's noise is less
_SAMPLES = 200  # along the longer side
_SMALLEST_CANVAS = 0.12  # of a screenshot's area
_WIDEST_BRUSH, _WIDEST_BLOT = 0.17, 0.5  # of the drawing's size; clip art is filled more widely


def canvas_box(rgb: Pixels) -> tuple[slice, slice] | None:
    """The rows and columns of a plain rectangle with marks on it, in another colour's midst."""
    sample = _sampled(rgb).reshape(-1, 3)
    best, most = None, _SMALLEST_CANVAS * rgb.shape[0] * rgb.shape[1]
    for colour in _commonest(sample, 3):
        if _near(sample[None], colour).mean() < _SMALLEST_CANVAS / 2:
            continue
        plain = _near(rgb, colour)
        rows, columns = (_longest_run(plain.mean(axis=axis)) for axis in (1, 0))
        inside = plain[rows, columns]
        if inside.size <= most or min(inside.shape) < 16 or not 0.5 < inside.mean() < 0.9995:
            continue
        rims = [inside[2], inside[-3], inside[:, 2], inside[:, -3]]
        beyond = [
            *(plain[at, columns] for at in (rows.start - 4, rows.stop + 3) if 0 <= at < len(plain)),
            *(
                plain[rows, at]
                for at in (columns.start - 4, columns.stop + 3)
                if 0 <= at < plain.shape[1]
            ),
        ]
        edged = beyond and max(side.mean() for side in beyond) < 0.05
        # A program's paper is one exact colour. A photographed panel is only nearly so.
        exact = _near(rgb[rows, columns], colour, 1).mean() > 0.7 * inside.mean()
        # The blank margin of a photo has marks only where the subject pokes into it.
        middle = rgb[rows, columns][tuple(slice(n // 6, -n // 6) for n in inside.shape)]
        marked = not _near(middle, colour, 6 * _ALIKE).all()
        if edged and exact and marked and min(rim.mean() for rim in rims) > 0.85:
            best, most = (
                np.s_[rows.start + 2 : rows.stop - 2, columns.start + 2 : columns.stop - 2],
                inside.size,
            )
    return best


def painted_darkness(rgb: Pixels) -> Pixels | None:
    """How far each pixel is from the paper's colour, if this is flat paint laid on with a brush.

    A photo on white has flat paper too, but not flat ink; and a silhouette is wider than a brush.
    """
    sample = _sampled(rgb)
    rim = np.concatenate([sample[0], sample[-1], sample[:, 0], sample[:, -1]])
    paper = _commonest(rim, 1)[0]
    if _near(sample, paper).mean() < 0.35 or _near(rim[None], paper).mean() < 0.7:
        return None
    darkness = np.maximum.reduce(cv2.split(cv2.absdiff(rgb, np.full_like(rgb, paper))))
    marked = (darkness > max(3 * _ALIKE, darkness.max() // 3)).astype(np.uint8)
    depth = cv2.distanceTransform(marked, cv2.DIST_L2, 3)
    core = rgb[depth > 2]
    if len(core) < 0.15 * marked.sum() or not len(core):  # lines so thin are found in any picture
        return None
    core = core[:: 1 + len(core) // _SAMPLES**2]
    flat = np.any(
        [_near(core[None], colour, _ALIKE // 2) for colour in _commonest(core, 4)], axis=0
    )
    ridges = depth[(depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8))) & (depth > 1)]
    size = max(cv2.boundingRect(marked)[2:])
    narrow = 2 * np.median(ridges) < _WIDEST_BRUSH * size and 2 * depth.max() < _WIDEST_BLOT * size
    return darkness if flat.mean() > 0.85 and narrow else None


def _sampled(rgb: Pixels) -> Pixels:
    step = 1 + max(rgb.shape) // _SAMPLES
    return np.ascontiguousarray(rgb[::step, ::step])


def _commonest(pixels: Pixels, count: int) -> list[Pixels]:
    codes = (pixels >> 4) @ np.array([256, 16, 1])
    totals = np.bincount(codes)
    top = np.argsort(-totals)[: min(count, np.count_nonzero(totals))]
    return [np.median(pixels[codes == code], axis=0).astype(np.uint8) for code in top]


def _near(rgb: Pixels, colour: Pixels, within: int = _ALIKE) -> Bools:
    levels = colour.astype(np.float64)
    return cv2.inRange(rgb, levels - within, levels + within) > 0


def _longest_run(shares: np.ndarray) -> slice:
    """Of the rows or columns that hold much of a colour. A line of ink does not break a run."""
    held = (shares > 0.3 * shares.max()).astype(np.uint8)[None]
    bridged = cv2.morphologyEx(
        held, cv2.MORPH_CLOSE, np.ones((1, len(shares) // 25 | 1), np.uint8)
    )[0]
    edges = np.flatnonzero(np.diff(bridged, prepend=0, append=0)).reshape(-1, 2)
    inside = np.flatnonzero(held[0, slice(*(run := edges[np.diff(edges).argmax()]))]) + run[0]
    return slice(int(inside[0]), int(inside[-1]) + 1) if len(inside) else slice(0, 0)
