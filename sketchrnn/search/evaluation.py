"""How well sketches find pictures of their own category, in a labelled gallery."""

from collections.abc import Iterable

import msgspec
import numpy as np

from sketchrnn.categories import Categories, category_key
from sketchrnn.errors import InputError
from sketchrnn.inference.model import Model
from sketchrnn.search import store
from sketchrnn.search.descriptors import drawing_keys
from sketchrnn.search.gallery import Gallery
from sketchrnn.sketch.sketch import Bools, Floats, Sketch

RECALLS = np.linspace(0.05, 1, 20)


class SearchEvaluation(msgspec.Struct):
    queries: int
    skipped: int  # sketches of a category that no folder is named after
    map: float
    precision_at_3: float
    by_shape: float  # the share of queries that categories could not answer
    precision_by_recall: dict[str, float]
    unmatched_folders: list[str]  # that no sketch is named after


def evaluate_search(
    gallery: Gallery, model: Model, sketches: Iterable[Sketch], method: str | None = None
) -> SearchEvaluation:
    """A picture's label is its folder's name, and a drawing's its word. No ranking reads them."""
    with store.opened(gallery.contents.index) as database:
        numbers = np.sort([*gallery.contents.picture_numbers, *drawing_keys(database)])
    words = [
        item.word or item.path.parent.name for item in gallery.contents.items(numbers.tolist())
    ]
    folders = Categories(sorted(set(map(category_key, words))))
    labels = np.array(list(map(folders.place, words)))
    asked, skipped = set(), 0

    def queries() -> Iterable[Sketch]:
        nonlocal skipped
        for sketch in sketches:
            if folders.place(sketch.word or "") is None:
                skipped += 1
            else:
                asked.add(category_key(sketch.word or ""))
                yield sketch

    rows = []
    for sketch, found in gallery.score_all(model, queries(), len(numbers), method=method):
        scores, by_shape = np.zeros(len(numbers)), found.by_shape
        scores[np.searchsorted(numbers, found.numbers)] = found.values
        precisions, first_three = precision(scores, labels == folders.place(sketch.word or ""))
        curve = precisions[np.ceil(RECALLS * len(precisions) - 1e-9).astype(int) - 1]
        rows.append([precisions.mean(), first_three, by_shape is not None, *curve])
    if not rows:
        raise InputError("no drawing's word is the name of a folder of the gallery's pictures")
    mean_ap, at_three, by_shape_share, *mean_curve = np.mean(rows, axis=0).tolist()
    by_recall = {f"{recall:.2f}": value for recall, value in zip(RECALLS, mean_curve)}
    unmatched = sorted(set(folders) - asked)
    return SearchEvaluation(
        len(rows), skipped, mean_ap, at_three, by_shape_share, by_recall, unmatched
    )


def precision(scores: Floats, relevant: Bools) -> tuple[Floats, float]:
    """The precision on reaching each relevant picture, whose mean is AP; and in the first three."""
    ranks = np.flatnonzero(relevant[np.argsort(-scores, kind="stable")]) + 1
    return np.arange(1, len(ranks) + 1) / ranks, float((ranks <= 3).sum() / 3)
