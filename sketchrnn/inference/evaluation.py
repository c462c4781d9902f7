"""How well a model recognises labelled drawings, and how well its decoder predicts them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference.model import Model
from sketchrnn.parallel import chunks
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Ints, Sketch

SHARES = (0.1, 0.25, 0.5, 0.75)

_CHUNK = 4096
_BINS = 15
_LISTED = 10


class Confusion(msgspec.Struct):
    word: str
    taken_for: str
    count: int


class Evaluation(msgspec.Struct, omit_defaults=True):
    """Shares are from 0 to 1. What the model cannot do, or was not asked, is None."""

    drawings: int
    skipped: int  # of categories that the model lacks
    top1: float | None = None
    top5: float | None = None
    map3: float | None = None
    calibration_error: float | None = None
    unknown: float | None = None
    top1_scrambled: float | None = None  # strokes shuffled, and half of them reversed
    top1_by_share: dict[str, float] | None = None  # from the first part of each drawing's points
    confused: list[Confusion] | None = None
    weakest: dict[str, float] | None = None
    nats_per_point: float | None = None  # offsets in the pixels of a 255 box, and pen; no z


def evaluate(model: Model, sketches: Iterable[Sketch], quick: bool = False) -> Evaluation:
    """`quick` leaves out the passes over partly drawn and scrambled copies."""
    tally = _Tally(model, quick)
    skipped: Counter[str | None] = Counter()
    for chunk in chunks(sketches, _CHUNK):
        places = [model.categories.place(sketch.word or "") for sketch in chunk]
        skipped.update(sketch.word for sketch, place in zip(chunk, places) if place is None)
        if known := [sketch for sketch, place in zip(chunk, places) if place is not None]:
            tally.add(known, np.array([place for place in places if place is not None]))
    if not tally.words:
        example = f", such as {next(iter(skipped))!r}" if skipped else ""
        raise InputError(f"the model has none of these drawings' categories{example}")
    return tally.result(skipped.total())


class _Tally:
    def __init__(self, model: Model, quick: bool) -> None:
        self._model, self._quick = model, quick
        self._rng = np.random.default_rng(0)
        self.words: list[str] = []
        self._ranks: list[int] = []  # of the right word, from 1; 0 if not among the first five
        self._confidence: list[float] = []
        self._confused: Counter[tuple[str, str]] = Counter()
        self._hits: Counter[str] = Counter()
        self._unknown = self._points = 0
        self._nats = 0.0

    def add(self, sketches: list[Sketch], places: Ints) -> None:
        words = [self._model.categories[place] for place in places]
        self.words += words
        if "draw" in self._model.abilities:
            self._nats -= float(self._model.log_likelihood(sketches, words).sum())
            self._points += len(prepare(Batch.of(sketches), self._model.decoder.tolerance).points)
        if "recognize" not in self._model.abilities:
            return
        for word, (_, guesses) in zip(words, self._model.recognize_all(sketches, top=5)):
            named = [guess.word for guess in guesses]
            self._ranks.append(named.index(word) + 1 if word in named else 0)
            self._confidence.append(guesses[0].p)
            self._unknown += guesses.unknown
            if named[0] != word:
                self._confused[word, named[0]] += 1
        if not self._quick:
            batch = Batch.of(sketches)
            probes = {str(share): augment.first_share(batch, share) for share in SHARES}
            probes["scrambled"] = augment.scramble(batch, self._rng, np.ones(len(batch), bool))
            for name, probe in probes.items():
                self._hits[name] += self._count_right(probe.sketches(), sketches, words)

    def _count_right(
        self, probes: list[Sketch], originals: list[Sketch], words: Sequence[str]
    ) -> int:
        for probe, original in zip(probes, originals):
            probe.traced = original.traced
        pairs = self._model.recognize_all(probes, top=1)
        return sum(guesses[0].word == word for word, (_, guesses) in zip(words, pairs))

    def _calibration_error(self, right: np.ndarray) -> float:
        """The gap between confidence and accuracy, averaged over equal bins of confidence."""
        confidence = np.array(self._confidence)
        bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
        return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))

    def result(self, skipped: int) -> Evaluation:
        count = len(self.words)
        result = Evaluation(count, skipped)
        if self._points:
            result.nats_per_point = self._nats / self._points
        if not self._ranks:
            return result
        ranks = np.array(self._ranks)
        result.top1, result.top5 = float(np.mean(ranks == 1)), float(np.mean(ranks > 0))
        result.map3 = float(np.mean(np.array([0, 1, 1 / 2, 1 / 3, 0, 0])[ranks]))
        result.calibration_error = self._calibration_error(ranks == 1)
        result.unknown = self._unknown / count
        result.confused = [Confusion(*pair, n) for pair, n in self._confused.most_common(_LISTED)]
        right = Counter(word for word, rank in zip(self.words, self._ranks) if rank == 1)
        accuracy = {word: right[word] / total for word, total in Counter(self.words).items()}
        result.weakest = dict(sorted(accuracy.items(), key=lambda item: item[1])[:_LISTED])
        if not self._quick:
            result.top1_scrambled = self._hits["scrambled"] / count
            by_share = {str(share): self._hits[str(share)] / count for share in SHARES}
            result.top1_by_share = by_share | {"1.0": result.top1}
        return result
