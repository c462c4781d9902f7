"""The baseline: the $P recogniser (Vatavu, Anthony and Wobbrock, 2012), vectorised in NumPy."""

import numpy as np

from sketchrnn import Sketch
from sketchrnn.sketch.measure import resample, stroke_lengths

_POINTS = 32
_START_EVERY = 5  # the square root of that, as in the paper


class PointCloud:
    def __init__(self, examples: list[Sketch]) -> None:
        self._words = [example.word for example in examples]
        self._clouds = np.array([_cloud(example) for example in examples])

    def recognize(self, sketch: Sketch) -> str:
        distances = np.abs(_cloud(sketch)[:, None] - self._clouds[:, None])
        both_ways = np.concatenate([distances, distances.transpose(0, 2, 1)])
        each, best = np.arange(len(both_ways)), np.inf
        for start in range(0, _POINTS, _START_EVERY):
            taken, total = np.zeros((len(each), _POINTS), np.float32), 0
            for step in range(_POINTS):  # greedily, with later matches trusted less
                row = both_ways[:, (start + step) % _POINTS] + taken
                nearest = row.argmin(axis=1)
                total += (1 - step / _POINTS) * row[each, nearest]
                taken[each, nearest] = np.inf
            best = np.minimum(best, total)
        return self._words[int(np.argmin(best)) % len(self._words)]


def _cloud(sketch: Sketch) -> np.ndarray:
    dense = resample(sketch, (stroke_lengths(sketch).sum() or 1) / 500).points @ (1, 1j)
    points = dense[np.linspace(0, len(dense) - 1, _POINTS).astype(int)] / (sketch.size or 1)
    return (points - points.mean()).astype(np.complex64)
