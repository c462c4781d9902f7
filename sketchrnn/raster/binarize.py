"""Telling ink from paper in a picture: a clean export, a scan or a phone photo."""

import cv2
import numpy as np
from skimage.filters import apply_hysteresis_threshold

from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Bools

_FAINTEST = 14  # darkness, of 255, below which nothing counts as a mark
_LEAST_RULES = 5
_GRAIN = 2.0  # real paper has at least this many faintly shaded pixels for each marked one
_EDGE = 0.05  # of the picture's side


def find_ink(rgb: Pixels, darkness: Pixels | None = None) -> Bools:
    """(H, W, 3) to (H, W). Lines may be dark on light or light on dark, under uneven light.

    `darkness` is each pixel's distance from the paper, where the caller knows it.
    """
    darkness = _darkness(rgb) if darkness is None else darkness
    if darkness.max() < _FAINTEST:
        return np.zeros(darkness.shape, dtype=bool)
    photographed = np.mean(darkness > 1) > _GRAIN * np.mean(darkness > _FAINTEST)
    grain = float(np.percentile(darkness[::3, ::3], 75))
    darkness, ruled = _without_ruling(darkness)
    level = max(cv2.threshold(darkness, 0, 1, cv2.THRESH_OTSU)[0], _FAINTEST)
    # A faint stretch counts when it joins a clear one, which keeps lines whole and noise out.
    ink = apply_hysteresis_threshold(darkness, 0.75 * level, 1.15 * level)
    ink |= _fainter_pen(darkness, ink, max(2 * _FAINTEST, 4 * grain))
    if ruled or photographed:
        ink = _without_margins(ink)
    return _without_strays(ink, bool(photographed)) if ink.any() else ink


def _fainter_pen(darkness: Pixels, ink: Bools, floor: float) -> Bools:
    """Lines that stand well out from the paper, though not beside the darkest: pencil by marker."""
    peaks = cv2.dilate(darkness, np.ones((5, 5), np.uint8))
    faint = (darkness > floor) & (darkness > peaks // 2) & ~ink
    _, labels, stats, _ = cv2.connectedComponentsWithStats(faint.astype(np.uint8))
    apart = cv2.dilate(ink.astype(np.uint8), np.ones((5, 5), np.uint8)) == 0  # not a line's halo
    own = np.bincount(labels[faint & apart], minlength=len(stats))
    long = (stats[:, 2:4].max(axis=1) > 0.02 * max(ink.shape)) & (own > 0.6 * stats[:, 4])
    found = long[np.asarray(labels, np.intp)] & faint
    if found.sum() < 0.03 * ink.sum() or line_width(found) > 0.012 * max(ink.shape):
        return np.zeros_like(ink)  # specks, or shading
    return cv2.morphologyEx((found | ink).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))) > 0


def _without_margins(ink: Bools) -> Bools:
    """Rubs out straight lines that run from edge to edge of the page, but not what crosses them."""
    side, marks = min(ink.shape), ink.astype(np.uint8)
    found = cv2.HoughLinesP(marks, 1, np.pi / 720, side // 2, None, 0.9 * side, side // 40)
    if found is None:
        return ink
    band, width = np.zeros_like(marks), round(line_width(ink)) + 4
    for x0, y0, x1, y1 in found.reshape(-1, 4):
        if max(abs(y1 - y0) / ink.shape[0], abs(x1 - x0) / ink.shape[1]) > 0.96:
            cv2.line(band, (x0, y0), (x1, y1), (1,), width)
    rest = marks * (1 - band)
    bridged = cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((2 * width + 1,) * 2, np.uint8))
    return ink & ((band == 0) | (bridged > 0)) if rest.any() else ink


def _darkness(rgb: Pixels) -> Pixels:
    """How far each pixel falls short of the paper around it, so that shadows cancel."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    reach = max(grey.shape) // 12 | 1
    residual = grey.astype(np.float32) - cv2.medianBlur(grey, min(2 * reach + 1, 101))
    if (residual**3).sum() > 0:  # the marks that stand out most are lighter than their ground
        rgb = 255 - rgb
    # Half-way to the darkest channel, so that yellow and other light inks show.
    grey = cv2.addWeighted(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 0.5, rgb.min(axis=2), 0.5, 0)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    darkness = 255 * (paper.astype(np.float32) - grey) / np.maximum(paper, 100)
    return np.clip(darkness - np.median(darkness), 0, 255).astype(np.uint8)


def _without_ruling(darkness: Pixels) -> tuple[Pixels, bool]:
    """Ruled and squared paper has many lines, fainter than the ink, that cross the whole page."""
    side = min(darkness.shape)
    marked = (darkness > _FAINTEST // 2).astype(np.uint8)
    found = cv2.HoughLinesP(marked, 1, np.pi / 720, side // 3, None, 0.7 * side, side // 40)
    if found is None:
        return darkness, False
    widened = cv2.dilate(darkness, np.ones((3, 3), np.uint8))
    ink_level = np.percentile(darkness[marked > 0], 98)
    levels, places = [], set()
    for x0, y0, x1, y1 in found.reshape(-1, 4):
        xs, ys = np.linspace((x0, y0), (x1, y1), 64).round().astype(int).T
        level = np.median(widened[ys, xs])
        if _FAINTEST // 2 < level < 0.7 * ink_level:
            levels.append(level)
            across = abs(x1 - x0) > abs(y1 - y0)
            places.add((across, int((y0 + y1 if across else x0 + x1) * 15 / side)))
    if len(places) < _LEAST_RULES:
        return darkness, False
    floor = min(1.25 * np.percentile(levels, 90), 0.75 * ink_level)
    return np.where(darkness > floor, darkness, 0).astype(np.uint8), True


def _without_strays(ink: Bools, photographed: bool) -> Bools:
    """Drops dust, and in a photo the page's edges and slivers of ruling far from the drawing."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    low, sides, areas, width = stats[1:, :2], stats[1:, 2:4], stats[1:, 4], line_width(ink)
    keep = areas >= min(0.5 * width**2, areas.max())  # a dot is as wide as a line
    if photographed:
        band = round(_EDGE * max(ink.shape))
        inner = np.bincount(labels[band:-band, band:-band].ravel(), minlength=len(stats))[1:]
        at_edge = inner < 0.3 * areas
        sure = ~at_edge & (sides.min(axis=1) > 4 * width) & (sides.max(axis=1) > 10 * width)
        if areas[sure].sum() > areas.sum() / 3:
            first, last = low[sure].min(axis=0), (low + sides)[sure].max(axis=0)
            slack = np.where(at_edge, 0, 0.15 * (last - first).max())[:, None]
            keep &= ((centres[1:] >= first - slack) & (centres[1:] <= last + slack)).all(axis=1)
    return np.concatenate([[False], keep])[np.asarray(labels, np.intp)]


def line_width(ink: Bools) -> float:
    """In px, from the ink's area over half of its outline."""
    contours, _ = cv2.findContours(ink.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * int(ink.sum()) / max(1, sum(map(len, contours)))
