"""Turning a photo into lines: all of its edges, or only those of its subject."""

from functools import cache

import cv2
import numpy as np

from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Bools, Floats, Ints

SIDE = 256  # px; lines are found at this size, for which the settings below are made

# The share of a picture that is still near an edge once thin lines are wiped away. Between these
# two, most edges must be of that kind, since a shadow across a page is one too.
_SOLID_SHARES, _SOLID_EDGES = (0.04, 0.13), 0.42
_SMALLEST_PHOTO = 64  # px; the lines of a smaller drawing are too thick to be told from shapes
_CELLS = 24  # along each side, in the grid of the Markov chain
_COLOUR_STEP = 7.0  # in Lab units; a step this large is e times less likely than none
_MOST_INK = 11 * SIDE  # px of line in a pseudo-sketch; about what a careful person draws
_SHORTEST = 14  # px


def is_photo(rgb: Pixels) -> bool:
    """A drawing with its lines wiped away is only paper, where a photo still has shapes."""
    if max(rgb.shape[:2]) < _SMALLEST_PHOTO:
        return False
    small, brush = _resized(rgb, 128), np.ones((7, 7), np.uint8)

    def edge_share(picture: np.ndarray) -> float:
        steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, brush)[6:-6, 6:-6].max(axis=2)
        return float(np.mean(steps > 30)) if steps.size else 0.0

    wiped = (cv2.morphologyEx(small, wipe, brush) for wipe in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN))
    needed = float(np.clip(_SOLID_EDGES * edge_share(small), *_SOLID_SHARES))
    return min(map(edge_share, wiped)) > needed


def canny(rgb: Pixels) -> Bools:
    """(H, W, 3) to lines one pixel wide, on a page whose longer side is SIDE."""
    return cv2.Canny(_smoothed(rgb), 20, 60, L2gradient=True) > 0


def salient(rgb: Pixels) -> Bools:
    """Like `canny`, but keeps the strongest lines of the subject and few of the background's.

    Sobel's response says how sharp an edge is, and Gabor's whether it runs on or is only texture.
    """
    smooth = _smoothed(rgb)
    faint = cv2.Canny(smooth, 12, 30, L2gradient=True) > 0
    if not faint.any():
        return faint
    colours = smooth.astype(np.float32)
    sobel = np.hypot(*(cv2.Sobel(colours, -1, dx, 1 - dx) for dx in (0, 1))).max(axis=2)
    darkest = colours.min(axis=2)  # so that yellow on white shows
    gabor = np.max([np.abs(cv2.filter2D(darkest, -1, kernel)) for kernel in _gabors()], axis=0)
    strength = (sobel * gabor) ** 0.35 * (0.2 + saliency(smooth)) * faint
    strength = cv2.blur(strength, (5, 5)) / (cv2.blur(faint.astype(np.float32), (5, 5)) + 1e-6)
    ranked = np.sort(strength[faint])[::-1]
    level = max(ranked[min(_MOST_INK, len(ranked) - 1)], 0.12 * ranked[len(ranked) // 20])
    lines = (faint & (strength >= level)).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lines)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return np.append(False, areas >= min(_SHORTEST, areas.max()))[np.asarray(labels, np.intp)]


def saliency(rgb: Pixels) -> Floats:
    """(H, W) from 0 to 1: how long a random walk from each place takes to reach the border.

    The walk seldom crosses a change of colour, so it is slow to leave an object that stands out
    (the absorbing Markov chain of Jiang and others, 2013).
    """
    from scipy.linalg import solveh_banded  # slow to import

    small = cv2.resize(rgb, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).astype(np.float32)
    lab = cv2.cvtColor(small / 255, cv2.COLOR_RGB2Lab).reshape(-1, 3)
    squares = (lab * lab).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * lab @ lab.T, 0))
    likeness = np.exp(-distances / _COLOUR_STEP) + 1e-3
    near, border = _grid()
    moves = likeness * near
    # Any place may leave by the border's colour, so that a wide plain background is not slow too.
    totals = moves.sum(axis=1) + likeness[:, border].mean(axis=1) * 4
    # No move goes further than two rows, so the system is a narrow band about its diagonal.
    band = [np.pad(-moves.diagonal(k), (0, k)) for k in range(1, 2 * _CELLS + 3)]
    times = solveh_banded(np.vstack([totals, *band], dtype=np.float64), totals, lower=True)
    times = times.reshape(_CELLS, _CELLS)
    spread = cv2.dilate(np.log(times / times.min()), np.ones((3, 3), np.uint8))  # edges lie around
    shares = (spread / max(np.percentile(spread, 90), 1e-6)).clip(0.02, 1)
    return np.asarray(cv2.resize(shares, rgb.shape[1::-1]), np.float32)


def _resized(rgb: Pixels, side: int) -> Pixels:
    scale = side / max(rgb.shape[:2])
    size = [max(4, round(length * scale)) for length in rgb.shape[1::-1]]
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(rgb, size, interpolation=way), np.uint8)


def _smoothed(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.GaussianBlur(_resized(rgb, SIDE), (0, 0), 1.6), np.uint8)


@cache
def _gabors() -> list[np.ndarray]:
    turns = np.arange(4) * np.pi / 4
    return [cv2.getGaborKernel((11, 11), 2.2, t, 9, 0.5, np.pi / 2, cv2.CV_32F) for t in turns]


@cache
def _grid() -> tuple[Bools, Ints]:
    """Which cells are within two steps of each other, and which are on the border."""
    places = np.indices((_CELLS, _CELLS)).reshape(2, -1).T
    steps = np.abs(places[:, None] - places).max(axis=2)
    return (steps > 0) & (steps <= 2), np.flatnonzero((places % (_CELLS - 1) == 0).any(axis=1))
