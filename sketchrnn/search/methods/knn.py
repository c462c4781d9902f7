"""Nearest neighbours under chi-squared distance, on histograms of edges, contour and colour."""

import cv2
import numpy as np

from sketchrnn.search.methods.method import Matcher, Method, histograms
from sketchrnn.search.outlines import COLOURS, SIDE, Outlines
from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Floats

_PARTS, _DIRECTIONS = 4, 8
_RINGS, _SECTORS = 4, 12
_CONTOUR_SIDE = 64
_BRUSH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))  # closes the gaps in an outline


class Knn(Method):
    def describe(self, outlines: Outlines) -> Floats:
        """Three histograms that each add up to 1; a drawing's colours are all 0."""
        x, y, angle = outlines.edgels()
        cells = y * _PARTS // SIDE * _PARTS + x * _PARTS // SIDE
        places = cells * _DIRECTIONS + np.rint(angle * _DIRECTIONS) % _DIRECTIONS
        edges = histograms(places.astype(np.intp), _PARTS**2 * _DIRECTIONS) / x.shape[1]
        contours = [_contour(image) for image in outlines.images(_CONTOUR_SIDE)]
        return np.hstack([edges, contours, outlines.colours])

    def matcher(self, gallery: Floats) -> Matcher:
        photos = gallery[:, -COLOURS:].any(axis=1)

        def likeness(query: Floats) -> Floats:
            halves = (gallery - query) ** 2 / (gallery + query + 1e-9) / 2
            shape, colour = halves[:, :-COLOURS].sum(axis=1), halves[:, -COLOURS:].sum(axis=1)
            both = photos & query[-COLOURS:].any()
            return 1 - (shape + colour * both) / (2 + both)

        return lambda queries: np.array([likeness(query) for query in queries]).clip(0, 1)


def _contour(image: Pixels) -> Floats:
    """Where the outer contour lies, in rings and sectors about the centre."""
    thick = cv2.dilate((image > 80).astype(np.uint8), _BRUSH)
    contours, _ = cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = np.vstack([[[(0, 0)]], *contours])[:, 0] / _CONTOUR_SIDE - 0.5
    places = points @ (1, 1j)
    rings = np.digitize(np.abs(places), np.linspace(0.3, 0.46, _RINGS - 1))
    sectors = (np.angle(places) / (2 * np.pi) * _SECTORS + 0.5) // 1 % _SECTORS
    bins = (rings * _SECTORS + sectors).astype(np.intp)
    return np.bincount(bins, minlength=_RINGS * _SECTORS) / len(bins)
