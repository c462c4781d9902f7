"""Fitting a classifier to a few labelled examples, with a threshold for "I don't know"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch
from sketchrnn.symbols import parts
from sketchrnn.symbols.features import Describer, joined
from sketchrnn.symbols.svm import Svm

_LEAST_EACH = 20  # a category with fewer examples is topped up with distorted copies
_MOST_FITTED = 4000  # examples, shared evenly; fitting takes time in the square of their number
_CODEWORDS = 256
_CODEBOOK_SKETCHES = 200
_FOLDS = 4
_DOUBTED_SHARE = 0.15  # the most of the held-back examples that may come out unknown


@dataclass(frozen=True)
class Classifier:
    describer: Describer
    means: Floats
    svm: Svm
    threshold: float  # of familiarity

    @classmethod
    def fit(
        cls, sketches: Sequence[Sketch], labels: Ints, method: str, any_rotation: bool
    ) -> "Classifier":
        rng = np.random.default_rng(0)
        chosen, copied, folds = _choose(labels)
        originals = Batch.of(sketches).take(chosen)
        distorted = augment.distort(originals, rng, stretch=0.2, turn=0.2).sketches()
        shown = [new if copy else sketches[i] for i, copy, new in zip(chosen, copied, distorted)]
        codebook = (
            np.zeros((0, 0)) if method == "embedding" else _codebook(shown, any_rotation, rng)
        )
        describer = Describer(method, any_rotation, codebook)
        blocks = describer.blocks(shown)
        means = np.hstack(blocks).mean(axis=0)
        vectors, labels = joined(blocks, means), labels[chosen]
        return cls(
            describer, means, Svm.fit(vectors, labels), _threshold(vectors, labels, folds, ~copied)
        )

    def assess(self, sketches: Sequence[Sketch]) -> tuple[Floats, Bools]:
        vectors = joined(self.describer.blocks(sketches), self.means)
        probabilities, familiarity = self.svm.judge(vectors)
        return probabilities, familiarity < self.threshold

    def arrays(self) -> dict[str, np.ndarray]:
        extras = {"codebook": self.describer.codebook, "means": self.means}
        return {**vars(self.svm), **extras, "threshold": np.array(self.threshold)}

    @classmethod
    def from_arrays(
        cls, arrays: dict[str, np.ndarray], method: str, any_rotation: bool
    ) -> "Classifier":
        svm = Svm(*(arrays[name] for name in ("vectors", "labels", "weights", "biases")))
        describer = Describer(method, any_rotation, arrays["codebook"])
        return cls(describer, arrays["means"], svm, float(arrays["threshold"]))


def _choose(labels: Ints) -> tuple[Ints, Bools, Ints]:
    """The examples to show, by label; which of them are to be distorted; and the fold of each.

    A fold is a run of neighbouring examples, since those tend to be by one hand.
    """
    count = int(labels.max()) + 1
    chosen, copied, folds = [], [], []
    for label in range(count):
        members = np.flatnonzero(labels == label)
        most = max(_LEAST_EACH, _MOST_FITTED // count)
        members = members[np.linspace(0, len(members) - 1, min(len(members), most)).astype(int)]
        turns = np.arange(max(len(members), _LEAST_EACH))
        places = turns % len(members)
        chosen.append(members[places])
        copied.append(turns >= len(members))
        # A lone example has only its own copies to be checked against.
        folds.append(places * _FOLDS // len(members) if len(members) > 1 else turns % _FOLDS)
    return np.concatenate(chosen), np.concatenate(copied), np.concatenate(folds)


def _codebook(sketches: list[Sketch], any_rotation: bool, rng: np.random.Generator) -> Floats:
    from sklearn.cluster import KMeans  # slow to import, and only teaching needs it

    some = rng.permutation(len(sketches))[:_CODEBOOK_SKETCHES]
    found = np.unique(
        np.concatenate([parts.bullseyes(sketches[i], any_rotation) for i in some]), axis=0
    )
    clusters = KMeans(
        min(_CODEWORDS, len(found)), init="random", n_init=1, max_iter=10, random_state=0
    )
    return clusters.fit(found).cluster_centers_


def _threshold(vectors: Floats, labels: Ints, folds: Ints, real: Bools) -> float:
    """Between held-back `real` examples, and the same ones with their category taken away."""
    known, strange = [], []
    for fold in np.unique(folds[real]):
        svm = Svm.fit(vectors[folds != fold], labels[folds != fold])
        held = real & (folds == fold)
        known.append(svm.judge(vectors[held])[1])
        strange.append(svm.judge(vectors[held], barred=labels[held])[1])
    familiar, unfamiliar = np.concatenate(known), np.concatenate(strange)
    between = (np.median(familiar) + np.median(unfamiliar)) / 2
    return float(min(between, np.quantile(familiar, _DOUBTED_SHARE)))
