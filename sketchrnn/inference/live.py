"""A pen that takes points as they come, and suggests how the drawing could go on."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference import completion
from sketchrnn.inference.best_of_n import Candidates, Sampler, overrun
from sketchrnn.inference.completion import COMPLETING, LONGEST_PREFIX
from sketchrnn.inference.sampling import State, prime, sample, take
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import distance_to
from sketchrnn.sketch.prepare import BOX, MODEL_POINTS, simplify_to_length
from sketchrnn.sketch.sketch import MAX_COORDINATE, Floats, Ints, Sketch, check_point_count
from sketchrnn.sketch.stroke5 import DOWN, END, LIFT, flat_stroke5
from sketchrnn.spec import final_size, mixture

if TYPE_CHECKING:
    from sketchrnn.inference.model import Model

_STRAY = 14.0  # how far the pen may be from a suggestion and still follow it, in the decoder's px
_OUTGROWN = 1.3  # the ink's growth, or the size's error, at which the size is guessed again
_LONGEST_RUN = 64  # points that wait to be simplified
_MOST_KEPT = 600  # simplified points


class Density(NamedTuple):
    """A mixture of M bivariate normals over the next point, in the caller's coordinates."""

    weights: Floats  # (M,)
    means: Floats  # (M, 2)
    covariances: Floats  # (M, 2, 2)
    lift: float  # the probability that the pen lifts at that point
    end: float  # the probability that there is no next point, as the drawing is finished

    def pdf(self, points: Floats) -> Floats:
        """The density at (..., 2) points, given that there is a next one."""
        gaps = np.asarray(points, np.float64)[..., None, :] - self.means
        distances = np.einsum("...mi,mij,...mj->...m", gaps, np.linalg.inv(self.covariances), gaps)
        areas = 2 * np.pi * np.sqrt(np.linalg.det(self.covariances))
        return np.exp(-distances / 2) @ (self.weights / areas)


class LivePen:
    """Get one from `Model.live`. It is for one thread at a time.

    A suggestion holds still while the pen follows it: it only loses the part that has been drawn.
    Adding a point costs the same however large the drawing is. The decoder reads each simplified
    point once, unless the guess of the category or the size changes.
    """

    def __init__(
        self, model: Model, sampler: Sampler, category: int | None, size: float | None
    ) -> None:
        self._model, self._sampler = model, sampler
        self._fixed_category, self._fixed_size = category, size
        self._rng = np.random.default_rng(sampler.options.seed)
        self._points: list[tuple[float, float]] = []  # all, as they were given
        self._ends: list[int] = []
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)
        self._corners: list[tuple[float, float, bool]] = []  # simplified so far: x, y and lift
        self._run: list[tuple[float, float]] = []  # since the last of those
        self._category, self._scale, self._planned_for = category or 0, 0.0, -1.0
        self._state: State | None = None  # having read `_read` of the corners
        self._read = 0
        self._suggested: list[Floats] | None = None
        self._whole = False  # whether the suggestion goes to the end of the drawing

    @property
    def category(self) -> str:
        """What the suggestions are of: the category that was given, or else the latest guess."""
        if self._points and self._suggested is None:
            self._plan()
        return self._model.categories[self._category]

    @property
    def count(self) -> int:
        """Of the points so far."""
        return len(self._points)

    @property
    def reach(self) -> float:
        """How far the pen may stray from a suggestion, and still be following it."""
        return _STRAY * self._scale

    @property
    def is_down(self) -> bool:
        return len(self._points) > (self._ends[-1] if self._ends else 0)

    @property
    def sketch(self) -> Sketch:
        """The points so far."""
        ends = self._ends + [len(self._points)] * self.is_down
        return Sketch.from_points(np.array(self._points).reshape(-1, 2), ends)

    def add(self, x: float, y: float, lift: bool = False) -> None:
        """The pen is at (x, y). With `lift`, that is the last point of its stroke."""
        point, was_down = (float(x), float(y)), self.is_down
        if not max(abs(point[0]), abs(point[1])) <= MAX_COORDINATE or math.isnan(sum(point)):
            raise InputError(f"a coordinate is NaN, infinite or beyond {MAX_COORDINATE:g}")
        check_point_count(len(self._points) + 1 + MODEL_POINTS)
        if not (was_down and lift and point == self._points[-1]):  # which only lifts the pen
            self._points.append(point)
            self._low, self._high = np.minimum(self._low, point), np.maximum(self._high, point)
        if lift:
            self._ends.append(len(self._points))
        self._simplify(point, was_down, lift)
        if self._suggested is not None:
            self._suggested = followed(self._suggested, point, lift, self.reach)

    def next_stroke(self) -> Floats:
        """(k, 2): the rest of the stroke in hand, from the pen; or else the next stroke.

        It is empty if the drawing looks finished.
        """
        if self._suggested is None or not (self._suggested or self._whole):
            self._suggest(whole=False)
        return next(iter(self._shown()), np.empty((0, 2))).copy()

    def ending(self) -> Sketch:
        """The points so far, then the rest of the drawing, which begins with `next_stroke`."""
        if self._suggested is None or not self._whole:
            self._suggest(whole=True)
        ending = Sketch([*self.sketch.strokes, *self._shown()], self.category)
        ending.generated = len(self._suggested or [])
        return ending

    def density(self) -> Density:
        """Where the next point of the simplified drawing will be, as the decoder believes."""
        if self._suggested is None:
            self._plan()
        state, last = self._primed()
        joint, means, deviations, rho = mixture.components(
            self._sampler.decoder.step(last, state)[0][0]
        )
        deviations = deviations.astype(np.float64) * self._scale
        correlations = np.eye(2) + rho[:, None, None] * (1 - np.eye(2))
        weights = joint[:2].sum(axis=0, dtype=np.float64) + 1e-30
        return Density(
            weights / weights.sum(),
            self._points[-1] + means * self._scale,
            correlations * deviations[:, :, None] * deviations[:, None],
            float(joint[1].sum() / weights.sum()),
            float(joint[2].sum()),
        )

    def _shown(self) -> list[Floats]:
        """The suggested strokes. One that is in hand starts at the very tip of the pen."""
        strokes = list(self._suggested or [])
        if strokes and self.is_down:
            strokes[0] = np.vstack([self._points[-1], strokes[0][1:]])
        return strokes

    def _simplify(self, point: tuple[float, float], was_down: bool, lift: bool) -> None:
        """Ramer-Douglas-Peucker, a point at a time: a run is split when it leaves its chord."""
        size = self._fixed_size or float((self._high - self._low).max())
        tolerance = self._sampler.decoder.tolerance * max(self._scale, size / BOX)
        if was_down:
            self._run.append(point)
            chord = np.array([self._corners[-1][:2], point])
            gaps = distance_to(chord, np.array(self._run))[:, 0]
            if gaps.max() > tolerance:
                split = int(gaps.argmax())
                self._corners.append((*self._run[split], False))
                del self._run[: split + 1]
            if len(self._run) > _LONGEST_RUN:
                del self._run[-2::-2]
        if lift and was_down and point == self._corners[-1][:2]:
            self._corners.pop()
            self._state = None if self._read > len(self._corners) else self._state
        if lift or not was_down:
            self._corners.append((*point, lift))
            self._run = []
        if len(self._corners) > _MOST_KEPT:
            self._coarsen(tolerance)

    def _coarsen(self, tolerance: float) -> None:
        """Simplifies all the corners again, to no more than the decoder can read."""
        rows = np.array(self._corners)
        lifts = np.append(rows[:-1, 2] > 0, True)
        scale = tolerance / self._sampler.decoder.tolerance or 1.0
        batch = Batch(rows[:, :2] / scale, lifts, np.array([len(rows)]))
        batch = simplify_to_length(batch, self._sampler.decoder.tolerance, LONGEST_PREFIX * 2 // 3)
        corners = zip(*(batch.points * scale).T.tolist(), batch.lifts.tolist())
        self._corners, self._state = [*corners][:-1] + self._corners[-1:], None

    def _simplified(self) -> Batch:
        rows = np.array(self._corners + [(*point, False) for point in self._run[-1:]])
        return Batch(rows[:, :2], np.append(rows[:-1, 2] > 0, True), np.array([len(rows)]))

    def _plan(self) -> None:
        """Guesses the category and the final size again, after a lift or once the ink has grown."""
        if not self._points:
            raise InputError("add a point first: the suggestions go on from the pen")
        extent = float((self._high - self._low).max())
        category, scale = self._category, self._scale
        known = self._fixed_category is not None and self._fixed_size is not None
        if known:
            scale = float(final_size.scales(np.array(extent), np.ones(1), self._fixed_size))
        elif (
            not self.is_down
            or extent > _OUTGROWN * self._planned_for
            or self._fixed_category is None
        ):
            name = None if self._fixed_category is None else self._model.categories[category]
            prefixes = self._model.prefixes(
                self._simplified().sketches(), 1, name, unconditional=True
            )
            growth = final_size.growth_of(1 + prefixes.size_logits[0, :, 1:].argmax(axis=1))
            category, self._planned_for = int(prefixes.categories[0, 0]), extent
            count = np.array([len(self._points)])
            scale = float(final_size.scales(np.array([extent]), growth, self._fixed_size, count)[0])
        stale = not 1 / _OUTGROWN**0.5 < self._scale / scale < _OUTGROWN**0.5
        if stale or category != self._category or len(self._corners) > LONGEST_PREFIX:
            self._category, self._scale = category, scale
            self._coarsen(self._sampler.decoder.tolerance * scale)

    def _primed(self) -> tuple[State, Floats]:
        """The state after every simplified point but the pen's own, and the (1, 5) row of that."""
        decoder, batch = self._sampler.decoder, self._simplified()
        rows = flat_stroke5(batch.with_points(batch.points / self._scale))
        rows[-1, DOWN], rows[-1, LIFT] = self.is_down, not self.is_down
        if self._state is None or self._read > len(rows) - 1:
            self._state, self._read = decoder.start(np.array([self._category]), COMPLETING), 0
        if unread := len(rows) - 1 - self._read:
            self._state = prime(decoder, self._state, rows[None, self._read :], np.array([unread]))
            self._read += unread
        return self._state, rows[-1:]

    def _suggest(self, whole: bool) -> None:
        held = self._shown()
        if not held:
            self._plan()
        sampler, (state, last) = self._sampler, self._primed()
        (sketch,), self._whole = self._simplified().sketches(), whole
        down = self.is_down
        if held:  # the rest is drawn on from the end of the stroke that was suggested
            ahead = Batch.of([Sketch([sketch.points[-1:], *held])])
            rows = np.vstack(
                [last, flat_stroke5(ahead.with_points(ahead.points / self._scale))[1 + down :]]
            )
            state = prime(sampler.decoder, state, rows[None], np.array([len(rows) - 1]))
            sketch, last, down = Sketch([*sketch.strokes, *held]), rows[-1:], False
        if not down and self._is_finished(sketch, state, last):
            self._suggested, self._whole = self._suggested or [], True
            return
        room, temperature = max(20, MODEL_POINTS - len(sketch.points)), sampler.options.temperature

        def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
            each = (take(state, slots), last[slots], temperature, rng, room, None if whole else 1)
            rows = sample(sampler.decoder, *each)
            counts = (rows[..., END] == 0).sum(axis=1)
            endings = [
                completion.joined(sketch, r[:n], down, self._scale) for r, n in zip(rows, counts)
            ]
            return Candidates(endings, overrun(counts + MODEL_POINTS - room))

        if whole:
            (best,) = sampler.best(np.array([[self._category]]), propose, self._rng)
        else:  # one stroke says too little for the recogniser to rank it
            (best,) = propose(np.zeros(1, np.intp), self._rng).sketches
        self._suggested = (self._suggested or []) + best.strokes[len(sketch.ends) :]

    def _is_finished(self, sketch: Sketch, state: State, last: Floats) -> bool:
        output = self._sampler.decoder.step(last, state)[0]
        if completion.end_odds(output)[0] < completion.LEAST_END_ODDS:
            return False
        name = self._model.categories[self._category]
        logits = self._model.prefixes([sketch], 1, name, unconditional=True).size_logits[0]
        return bool(completion.is_finished(output, logits)[0])


def followed(
    strokes: list[Floats], pen: tuple[float, float], lift: bool, reach: float
) -> list[Floats] | None:
    """What is left of suggested strokes once the pen is here; None if it has left the first."""
    if not strokes:
        return None
    distances = distance_to(strokes[0], np.array([pen]))[0]
    if not len(near := np.flatnonzero(distances <= reach)):
        return None
    # Only the first pass counts: a loop's end lies close to its start.
    run = near[near == near[0] + np.arange(len(near))]
    segment = int(run[distances[run].argmin()])
    ahead = strokes[0][segment + 1 :] if len(strokes[0]) > 1 else strokes[0]
    left = np.linalg.norm(np.diff(np.vstack([pen, ahead]), axis=0), axis=1).sum()
    if lift:
        return strokes[1:] if left <= 2 * reach else None
    # What is left starts on the suggestion, not at the pen, or it would follow the pen anywhere.
    start = strokes[0][segment]
    way = ahead[0] - start
    along = np.clip((pen - start) @ way / max(way @ way, 1e-300), 0, 1)
    return [np.vstack([start + along * way, ahead]), *strokes[1:]]
