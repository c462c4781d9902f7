"""An index opened for searching. Needs neither PyTorch nor TensorFlow."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from shlex import quote
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.inference.model import Model
from sketchrnn.inference.recognizer import Guess
from sketchrnn.parallel import chunks
from sketchrnn.search import descriptors, methods, store
from sketchrnn.search.contents import Contents, Item
from sketchrnn.search.pictures import THUMBNAIL_SIDE
from sketchrnn.search.scorers import DrawingScorer, PictureScorer, Scores, ShapeScorer
from sketchrnn.sketch.sketch import Floats, Sketch

NEIGHBOURS = 30  # that vote for tags
MAX_TOP = 100_000

_SCORES_AT_ONCE = 1 << 22  # queries times items

Scorer = ShapeScorer | PictureScorer | DrawingScorer


class Match(NamedTuple):
    item: Item
    score: float  # from 0 to 1

    @property
    def path(self) -> Path:
        return self.item.path


class Matches(list[Match]):
    """Best first.

    Attributes:
        by_shape: why categories were of no use, when they were not.
        tags: in a labelled gallery, the labels of the 30 nearest as (word, p), likeliest first.
    """

    by_shape: str | None = None
    tags: tuple[Guess, ...] = ()

    @property
    def unknown(self) -> bool:
        return self.by_shape is not None


class Gallery:
    """Pictures and drawings to search by drawing; by default, the bundled pictures.

    Attributes:
        methods: those that `search` can use here; the first is what it uses unless told.
        credit: a line that must be shown with the pictures, or "".
    """

    def __init__(self, index: PathLike | None = None) -> None:
        self._index = store.bundled_index() if index is None else Path(index)
        self._preferred: list[str] = []
        self._open()

    def __reduce__(self) -> tuple[object, ...]:
        return _reopened, (self._index, self._preferred)

    def _open(self) -> None:
        self._version = store.version(self._index)
        self.contents = Contents(self._index)
        self.credit = self.contents.credit
        with store.opened(self._index) as database:
            held, self._drawings = store.held_methods(database), store.drawing_count(database)
            self._categories = Categories(list(store.categories(database)))
        others = methods.SHAPES if self._drawings <= descriptors.MAX_DRAWINGS else ()
        self.methods = tuple(dict.fromkeys([*self._preferred, *held, *others]))
        self._scorers: dict[str, list[Scorer]] = {}

    def prefer(self, method: str) -> None:
        """Makes it the one that `search` uses unless told."""
        self.scorers(method)
        self._preferred = [method]
        self.methods = tuple(dict.fromkeys([method, *self.methods]))

    def advice(self, model: Model) -> Iterator[str]:
        """What is out of date, and what to do about it. Searching still works."""
        for place in islice((place for place in self.contents.places if not place.exists()), 3):
            yield (
                f"{place} has moved or gone, so these paths are stale; "
                f"run: sketchrnn index ITS_NEW_PLACE --forget {quote(str(place))} "
                f"-o {quote(str(self._index))}"
            )
        lacking = [name for name in model.categories if self._categories.place(name) is None]
        if lacking and self._categories and "recognize" in model.abilities:
            yield (
                f"the index lacks {len(lacking)} of the model's categories, like {lacking[0]!r}; "
                "run `sketchrnn index` on its folder with the same --model"
            )

    def search(
        self,
        model: Model,
        sketch: Sketch,
        top: int = 10,
        text: str | None = None,
        method: str | None = None,
    ) -> Matches:
        """The items most like `sketch`. `text`, such as "red", needs the photos extra."""
        return next(self.search_all(model, [sketch], top, text, method))[1]

    def search_all(
        self,
        model: Model,
        sketches: Iterable[Sketch],
        top: int = 10,
        text: str | None = None,
        method: str | None = None,
    ) -> Iterator[tuple[Sketch, Matches]]:
        """Pairs each sketch with its matches. It is faster than `search` in a loop."""
        if not 1 <= top <= MAX_TOP:
            raise InputError(f"top must be from 1 to {MAX_TOP:,}, not {top}")
        depth = max(top, NEIGHBOURS + 1)
        for sketch, scores in self.score_all(model, sketches, depth, text, method):
            numbers, values, by_shape = scores
            best = np.argpartition(-values, min(depth, len(values)) - 1)[:depth]
            best = best[np.lexsort((np.abs(numbers[best]), -values[best]))]
            if store.version(self._index) != self._version:
                raise InputError(f"{self._index}: was changed during the search; search again")
            items = self.contents.items(numbers[best].tolist())
            matches = Matches(map(Match, items[:top], values[best].tolist()))
            matches.by_shape, matches.tags = by_shape, _tags(items, values[best])
            yield sketch, matches

    def score_all(
        self,
        model: Model,
        sketches: Iterable[Sketch],
        depth: int,
        text: str | None = None,
        method: str | None = None,
    ) -> Iterator[tuple[Sketch, Scores]]:
        """For each sketch, the scores of at least its `depth` nearest items."""
        scorers = self.scorers(method)
        factors: Floats | float = 1.0
        if text:
            if not isinstance(scorers[0], PictureScorer):
                raise InputError("text refines only the default search of pictures")
            factors = scorers[0].text_factors(text)
        items = len(self.contents.paths) + min(self._drawings, descriptors.MAX_DRAWINGS)
        for chunk in chunks(sketches, max(1, min(512, _SCORES_AT_ONCE // items))):
            for sketch, *parts in zip(chunk, *(s.score(model, chunk, depth) for s in scorers)):
                numbers, (first, *rest), reasons = zip(*parts)
                values = np.concatenate([first * factors, *rest])
                by_shape = reasons[0] if all(reasons) else None
                yield sketch, Scores(np.concatenate(numbers), values, by_shape)

    def scorers(self, method: str | None = None) -> list[Scorer]:
        """Made when first needed: a method that the index lacks describes every item then."""
        if store.version(self._index) != self._version:  # it has been indexed again since
            self._open()
        name, contents = method or self.methods[0], self.contents
        methods.check(name)
        if name not in self._scorers:
            if name != methods.DEFAULT:
                self._scorers[name] = [ShapeScorer(contents, name)]
            elif name in self.methods:
                kinds = ((PictureScorer, contents.paths), (DrawingScorer, self._drawings))
                self._scorers[name] = [kind(contents) for kind, present in kinds if present]
            else:
                raise InputError(
                    f"{contents.index} was indexed by shape alone; "
                    f"run `sketchrnn index` on it again with --method {name}"
                )
        return self._scorers[name]

    def look_alikes(self, model: Model, sketch: Sketch, top: int = 10) -> list[Item]:
        """The pictures that look most like a sketch, whether or not it is of a known category."""
        scorer = self.scorers(methods.DEFAULT)[0]
        if not isinstance(scorer, PictureScorer):
            return []
        best = np.argsort(-scorer.likeness(model, sketch))[:top]
        return self.contents.items(self.contents.picture_numbers[best].tolist())

    def kinds(self) -> dict[Path, str]:
        """The category of each picture that is surely of one, where the index has categories."""
        scorers = self.scorers(methods.DEFAULT) if methods.DEFAULT in self.methods else []
        return scorers[0].kinds if scorers and isinstance(scorers[0], PictureScorer) else {}

    def picture(self, item: Item, side: int = THUMBNAIL_SIDE) -> Image.Image:
        """At most `side` px. The thumbnail stands in for a file that can no longer be read."""
        return self.contents.picture(item, side)

    def drawing(self, item: Item) -> Sketch:
        """The strokes of a match that is a drawing, from 0 to 255."""
        return self.contents.drawing(item)


def _reopened(index: Path, preferred: list[str]) -> Gallery:
    gallery = Gallery(index)
    for method in preferred:
        gallery.prefer(method)
    return gallery


def _tags(items: list[Item], scores: Floats) -> tuple[Guess, ...]:
    """Votes for the nearest items' labels, each weighted by its lead over the first non-voter."""
    floor = scores[NEIGHBOURS] if len(scores) > NEIGHBOURS else 0
    votes: Counter[str] = Counter()
    for item, score in zip(items[:NEIGHBOURS], scores):
        if item.word:
            votes[item.word] += score - floor + 1e-6
    return tuple(Guess(word, float(vote / votes.total())) for word, vote in votes.most_common())
