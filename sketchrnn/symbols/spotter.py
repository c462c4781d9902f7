"""Learning from labelled diagrams which groups of strokes are symbols, and which are background."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference.recognizer import softmax
from sketchrnn.parallel import chunks
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch
from sketchrnn.symbols.diagram import LONGEST_RUN, Diagram, Group
from sketchrnn.symbols.group_features import describe_groups

_HIDDEN = (256, 128)
_ROWS = 200_000  # groups to learn from, in all
_PASSES = 6
_MOST_VIEWS = 20
_BACKGROUND_EACH = 170  # groups, from each view of a diagram
_PIECES_EACH = 40
_LEAST = 0.01  # probability; a stroke that no likelier symbol covers is left out
_SAME_MASS_GAP = 0.2  # units
_CHUNK = 4096


class Spot(NamedTuple):
    strokes: Group
    label: int
    p: float


@dataclass(frozen=True)
class Spotter:
    """A small network over `describe_groups`, whose last class is the background.

    A category whose symbols are often longer than any proposed group, as text is, is a *mass*:
    any piece of one counts, and pieces that follow each other closely are joined afterwards.
    """

    arrays: dict[str, np.ndarray]

    @classmethod
    def fit(cls, diagrams: Sequence[Sketch], categories: Categories) -> Spotter:
        from sklearn.neural_network import MLPClassifier  # slow to import

        rng = np.random.default_rng(0)
        truths = [
            {
                tuple(sorted(set(m.strokes))): categories.require(m.label)
                for m in diagram.info["symbols"]
            }
            for diagram in diagrams
        ]
        sizes = np.array(
            [(label, len(group)) for truth in truths for group, label in truth.items()]
        )
        long = np.bincount(sizes[:, 0], sizes[:, 1] > LONGEST_RUN, len(categories))
        masses = long > 0.1 * np.bincount(sizes[:, 0], minlength=len(categories))
        views = np.clip(
            _ROWS // (len(diagrams) * (_BACKGROUND_EACH + _PIECES_EACH)), 1, _MOST_VIEWS
        )
        lessons = [
            _lesson(_distorted(diagram, rng) if view else diagram, truth, masses, rng)
            for diagram, truth in zip(diagrams, truths)
            for view in range(views)
        ]
        features, labels = map(np.concatenate, zip(*lessons))
        mean, spread = features.mean(axis=0), features.std(axis=0) + 0.05
        network = MLPClassifier(
            _HIDDEN, alpha=0.01, batch_size=min(256, len(labels)), random_state=0
        )
        network.max_iter = max(_PASSES, min(30, _ROWS // len(labels)))
        with warnings.catch_warnings(action="ignore"):  # that it stopped at max_iter, as meant
            network.fit((features - mean) / spread, labels)
        arrays = {"mean": mean, "spread": spread, "masses": masses, "classes": network.classes_}
        for layer, (kernel, bias) in enumerate(zip(network.coefs_, network.intercepts_)):
            arrays |= {f"kernel_{layer}": kernel, f"bias_{layer}": bias}
        return cls(arrays)

    def spot(self, sketch: Sketch) -> list[Spot]:
        diagram = Diagram(sketch)
        groups = diagram.groups()
        described = (describe_groups(diagram, some) for some in chunks(groups, _CHUNK))
        p = np.concatenate(list(map(self._probabilities, described)))
        likely = np.flatnonzero(p.max(axis=1) > _LEAST)
        spots = [Spot(groups[i], int(p[i].argmax()), float(p[i].max())) for i in likely]
        return self._joined(_best_cover(spots, len(sketch.ends)), diagram)

    def _probabilities(self, features: Floats) -> Floats:
        """(groups, categories); what is left over is the background's."""
        arrays = self.arrays
        x = (features - arrays["mean"]) / arrays["spread"]
        for layer in range(len(_HIDDEN) + 1):
            kernel, bias = arrays[f"kernel_{layer}"], arrays[f"bias_{layer}"]
            x = (np.maximum(x, 0) if layer else x) @ kernel + bias
        logits = np.full((len(x), len(arrays["masses"]) + 1), -np.inf)
        # Two classes share one logit.
        logits[:, arrays["classes"]] = x if x.shape[1] > 1 else x * (0, 1)
        return softmax(logits)[:, :-1]

    def _joined(self, spots: list[Spot], diagram: Diagram) -> list[Spot]:
        joined: list[Spot] = []
        for spot in sorted(spots):
            last = joined[-1] if joined else None
            if last and last.label == spot.label and self.arrays["masses"][spot.label]:
                near = diagram.gaps[np.ix_(last.strokes, spot.strokes)].min() < _SAME_MASS_GAP
                if near:
                    strokes = tuple(sorted(last.strokes + spot.strokes))
                    spot = Spot(strokes, spot.label, min(joined.pop().p, spot.p))
            joined.append(spot)
        return joined


def marked_symbols(diagram: Sketch) -> list[Sketch]:
    """Each labelled symbol of a diagram as a drawing of its own."""
    strokes = diagram.strokes
    for mark in diagram.info["symbols"]:
        if not mark.strokes or min(mark.strokes) < 0 or max(mark.strokes) >= len(strokes):
            raise InputError(
                f"{diagram.source}: a {mark.label!r} names no stroke, or one that is not there"
            )
    return [Sketch([strokes[i] for i in m.strokes], m.label) for m in diagram.info["symbols"]]


def _distorted(sketch: Sketch, rng: np.random.Generator) -> Sketch:
    return augment.distort(Batch.of([sketch]), rng, stretch=0.2, turn=0.05).sketches()[0]


def _lesson(
    sketch: Sketch, truth: dict[Group, int], masses: Bools, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Every whole symbol of a diagram, and a sample of pieces of masses and of background."""
    diagram, background = Diagram(sketch), len(masses)
    owners = {stroke: group for group in truth for stroke in group}
    whole = {group: label for group, label in truth.items() if len(group) <= LONGEST_RUN}
    pieces, others = {}, {}
    for group in diagram.groups():
        owner = owners.get(group[0], ())
        if owner and masses[truth[owner]] and set(group) <= set(owner):
            pieces[group] = truth[owner]
        elif group not in whole:
            others[group] = background
    for pool, count in ((pieces, _PIECES_EACH), (others, _BACKGROUND_EACH)):
        items = list(pool.items())
        whole |= dict(items[index] for index in rng.permutation(len(items))[:count])
    return describe_groups(diagram, list(whole)), np.array(list(whole.values()))


def _best_cover(spots: list[Spot], stroke_count: int) -> list[Spot]:
    """The likeliest set of symbols in which no stroke is used twice, by integer programming."""
    from scipy.optimize import LinearConstraint, milp  # slow to import
    from scipy.sparse import coo_array

    if not spots:
        return []
    rows, columns = np.array([(s, n) for n, spot in enumerate(spots) for s in spot.strokes]).T
    uses = coo_array((np.ones(len(rows)), (rows, columns)), (stroke_count, len(spots)))
    costs = [len(spot.strokes) * np.log(_LEAST) - np.log(spot.p) for spot in spots]
    best = milp(costs, integrality=1, constraints=LinearConstraint(uses, ub=1))
    return [spot for spot, taken in zip(spots, best.x) if taken > 0.5]
