"""The ways of scoring an index's items against sketches: by default, or by one shape method."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchrnn import extras
from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference.model import Model
from sketchrnn.inference.recognizer import softmax
from sketchrnn.search import descriptors, methods, ranking, store
from sketchrnn.search.contents import Contents
from sketchrnn.search.methods.method import unit
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats, Ints, Sketch

_MOST_FEATURED = 10_000  # pictures; the image branch would take seconds over more
_LEAST_KNOWN = 0.5  # of a model's belief, in the categories that drawings were described with


class Scores(NamedTuple):
    """Of one sketch, against at least its nearest items."""

    numbers: Ints  # of the items
    values: Floats  # from 0 to 1
    by_shape: str | None = None  # why categories were of no use, when they were asked and were not


class ShapeScorer:
    def __init__(self, contents: Contents, name: str) -> None:
        with store.opened(contents.index) as database:
            ids = descriptors.drawing_keys(database)
            self.method, self.rows = descriptors.describe(database, name, [*contents.digests, *ids])
        self.numbers = np.array([*contents.picture_numbers, *ids])
        self._match = self.method.matcher(self.rows)

    def score(self, model: Model, sketches: Sequence[Sketch], depth: int) -> list[Scores]:
        likeness = self._match(self.method.describe(Outlines.of(sketches)))
        return [Scores(self.numbers, row) for row in likeness]


class PictureScorer:
    """The default for pictures: category, then shape."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        with store.opened(contents.index) as database:
            self._settings = store.settings(database)
            self.categories = Categories(list(store.categories(database)))
            scores = dict(database.execute("SELECT digest, scores FROM embeddings"))
            self._method, self.shapes = descriptors.describe(
                database, methods.BEST, contents.digests
            )
        if not scores.keys() >= set(contents.digests):
            raise InputError(
                f"{contents.index}: some pictures are indexed by shape alone; "
                f"run `sketchrnn index` on their folders with --method {methods.DEFAULT}"
            )
        # (pictures, categories)
        self.logits = store.unpack([scores[d] for d in contents.digests]) * self._settings["scale"]
        self._features: tuple[object, Floats, Floats] | None = None
        self._ranker = lru_cache(4)(self.ranker)

    def ranker(self, names: tuple[str, ...]) -> ranking.Ranker:
        places = [self.categories.place(name) for name in names]
        return ranking.Ranker(self.logits, self.shapes, names, places)

    def score(self, model: Model, sketches: Sequence[Sketch], depth: int) -> list[Scores]:
        # People search while they draw.
        guess = partial(model.probabilities, sketches, unfinished=True)
        probabilities, fallbacks = _guess(model, sketches, guess)
        shapes = self._method.describe(Outlines.of(sketches))
        logs, reasons = self._ranker(model.categories).rank(probabilities, shapes)
        return [
            Scores(self._contents.picture_numbers, row, fallback or reason)
            for row, fallback, reason in zip(np.exp(logs).clip(0, 1), fallbacks, reasons)
        ]

    @cached_property
    def kinds(self) -> dict[Path, str]:
        beliefs = softmax(self.logits)
        rows = zip(self._contents.paths, beliefs.argmax(axis=1), beliefs.max(axis=1))
        return {path: self.categories[index] for path, index, p in rows if p > 0.5}

    def likeness(self, model: Model, sketch: Sketch) -> Floats:
        """(pictures,) by the edges' directions, and by what the image branch sees in the lines."""
        shapes = self.shapes @ self._method.describe(Outlines.of([sketch]))[0]
        if "recognize" not in model.abilities or len(self.shapes) > _MOST_FEATURED:
            return shapes
        recognizer = model.recognizer
        if self._features is None or self._features[0] is not recognizer:
            with store.opened(self._contents.index) as database:
                blobs = dict(database.execute("SELECT digest, lines FROM pictures"))
            lines = store.unpack_lines([blobs[digest] for digest in self._contents.digests])
            features = recognizer.classify_image(lines)["features"]
            self._features = (
                recognizer,
                features.mean(axis=0),
                unit(features - features.mean(axis=0)),
            )
        _, mean, pictures = self._features
        return (
            shapes
            + pictures @ unit(recognizer.classify_image(Batch.of([sketch]))["features"] - mean)[0]
        )

    def text_factors(self, text: str) -> Floats:
        """What each picture's score is multiplied by, for fitting some words."""
        extras.require("photos", "searching with text")
        from sketchrnn.search.embedder import embedder_named

        with store.opened(self._contents.index) as database:
            vectors = dict(database.execute("SELECT digest, vector FROM embeddings"))
        pictures = store.unpack([vectors[digest] for digest in self._contents.digests])
        embedder = embedder_named(self._settings["embedder"])
        logits = pictures @ embedder.texts([text.lower()])[0] * embedder.scale
        return np.exp(ranking.text_bias(logits))


class DrawingScorer:
    """The default for drawings: see `drawing_vectors`."""

    def __init__(self, contents: Contents) -> None:
        from sketchrnn.search import drawing_vectors  # FAISS is slow to import

        self._describe = drawing_vectors.vectors
        with store.opened(contents.index) as database:
            files = [name for (name,) in database.execute("SELECT name FROM shards")]
            names = [name for (name,) in database.execute("SELECT name FROM drawing_categories")]
            if store.unsharded(database):
                raise InputError(f"{contents.index}: indexing did not finish; run it again")
        self.categories = Categories(names)
        folder = store.vector_folder(contents.index)
        self._shards = drawing_vectors.Shards([folder / name for name in files])
        self._known = lru_cache(4)(
            lambda names: np.array([self.categories.place(name) is not None for name in names])
        )

    def score(self, model: Model, sketches: Sequence[Sketch], depth: int) -> list[Scores]:
        probabilities, fallbacks = _guess(
            model, sketches, lambda: model.probabilities_by_look(Batch.of(sketches))
        )
        probabilities = probabilities * self._known(model.categories)
        known = probabilities.sum(axis=1) >= _LEAST_KNOWN
        outlines = Outlines.of(sketches)
        queries = self._describe(outlines, probabilities * known[:, None], model.categories)
        reason = "the index was made with a model of other categories"
        return [
            Scores(ids[ids >= 0], dots[ids >= 0].clip(0, 1), None if ok else fallback or reason)
            for dots, ids, ok, fallback in zip(
                *self._shards.nearest(queries, depth), known, fallbacks
            )
        ]


def _guess(
    model: Model, sketches: Sequence[Sketch], ask: Callable[[], Floats]
) -> tuple[Floats, list[str | None]]:
    """Probabilities that are all zero for a sketch where they would mean nothing, and why."""
    if "recognize" not in model.abilities:
        nothing = np.zeros((len(sketches), len(model.categories)), np.float32)
        return nothing, ["this model does not recognise drawings"] * len(sketches)
    photos = np.array([sketch.photo is not None for sketch in sketches])
    return ask() * ~photos[:, None], ["it is a photo" if photo else None for photo in photos]
