"""Ink to strokes: the centre lines, joined and ordered as a hand might have drawn them."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from skimage.morphology import skeletonize

from sketchrnn.errors import InputError
from sketchrnn.raster.binarize import line_width
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import rdp
from sketchrnn.sketch.sketch import Bools, Floats, Sketch

MAX_LINE_PIXELS = 120_000
MAX_BRANCHES = 10_000

_TOLERANCE = 0.7  # px; takes out the staircase of the pixel grid
_STRAIGHT_ENOUGH = 0.3  # the cosine of the sharpest turn that a stroke takes through a junction

Pixel = tuple[int, int]
Path = list[Pixel]
End = tuple[int, int]  # a path's index, and 0 for its start or -1 for its end


def trace(ink: Bools) -> list[Floats]:
    """(H, W) to strokes of (x, y)."""
    skeleton = skeletonize(ink)
    if not skeleton.any():
        return []
    too_busy = InputError("the picture has too much detail to be a line drawing")
    if skeleton.sum() > MAX_LINE_PIXELS:
        raise too_busy
    links, width = _links(skeleton), line_width(ink)
    paths = _branches(links)
    if len(paths) > MAX_BRANCHES:
        raise too_busy
    # Thinning grows short spurs at the corners and ends of thick lines.
    paths = [
        path
        for path in paths
        if len(path) > width or (len(links[path[0]]) > 2) == (len(links[path[-1]]) > 2)
    ] or paths
    strokes = [np.array(path, dtype=np.float64) for path in _join(paths, max(6, round(3 * width)))]
    return _in_drawing_order(rdp(Batch.of([Sketch(strokes)]), _TOLERANCE).sketches()[0].strokes)


def _links(skeleton: Bools) -> dict[Pixel, list[Pixel]]:
    """Each pixel's neighbours. A diagonal counts only where there is no way round by a side."""
    ys, xs = np.nonzero(skeleton)
    links: dict[Pixel, list[Pixel]] = {pixel: [] for pixel in zip(xs.tolist(), ys.tolist())}
    for x, y in links:
        for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
            other = (x + dx, y + dy)
            if other in links and not (
                dx and dy and ((x + dx, y) in links or (x, y + dy) in links)
            ):
                links[x, y].append(other)
                links[other].append((x, y))
    return links


def _branches(links: dict[Pixel, list[Pixel]]) -> list[Path]:
    """The runs between ends and junctions, then the loops that have neither, and the dots."""
    unused = {pixel: list(others) for pixel, others in links.items()}
    paths = [[pixel] for pixel, others in links.items() if not others]
    for start in sorted(links, key=lambda pixel: len(links[pixel]) == 2):
        while unused[start]:
            path = [start]
            while unused[path[-1]] and (len(path) == 1 or len(links[path[-1]]) == 2):
                step = unused[path[-1]].pop()
                unused[step].remove(path[-1])
                path.append(step)
            paths.append(path)
    return paths


def _join(paths: list[Path], reach: int) -> list[Path]:
    """At each junction, branches that run on most straightly into each other become one stroke."""
    meeting: dict[Pixel, list[End]] = defaultdict(list)
    for index, path in enumerate(paths):
        for side in (0, -1) if len(path) > 1 else ():
            meeting[path[side]].append((index, side))

    def heading(end: End) -> Floats:
        near = paths[end[0]][:reach] if end[1] == 0 else paths[end[0]][: -reach - 1 : -1]
        way = np.subtract(near[-1], near[0])
        return way / max(np.hypot(*way), 1)

    partner: dict[End, End] = {}
    for ends in meeting.values():
        pairs = sorted((heading(a) @ heading(b), a, b) for a, b in combinations(ends, 2))
        for opposition, a, b in pairs:
            if (len(ends) == 2 or -opposition > _STRAIGHT_ENOUGH) and not (
                a in partner or b in partner
            ):
                partner[a], partner[b] = b, a

    strokes, taken = [], set()
    every_end = [(index, side) for index in range(len(paths)) for side in (0, -1)]
    for first in sorted(every_end, key=partner.__contains__):  # free ends first, then rings
        stroke: Path = []
        end: End | None = first
        while end and end[0] not in taken:
            index, side = end
            taken.add(index)
            stroke += (paths[index] if side == 0 else paths[index][::-1])[bool(stroke) :]
            end = partner.get((index, -1 - side))
        if stroke:
            strokes.append(stroke)
    return strokes


def _in_drawing_order(strokes: list[Floats]) -> list[Floats]:
    """Large shapes before details, near before far, and each stroke from its upper left end."""
    strokes = [s if s[0] @ (1, 1.5) <= s[-1] @ (1, 1.5) else s[::-1] for s in strokes]
    sizes = np.array([np.ptp(stroke, axis=0).sum() for stroke in strokes])
    starts = np.array([stroke[0] for stroke in strokes])
    order = [int(sizes.argmax())]
    for _ in strokes[1:]:
        sizes[order[-1]] = -np.inf
        distances = np.hypot(*(starts - strokes[order[-1]][-1]).T)
        order.append(int((sizes - 0.5 * distances).argmax()))
    return [strokes[index] for index in order]
