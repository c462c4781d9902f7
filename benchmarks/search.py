"""Finding photos by drawing, in a gallery of 2,519 photos in 145 categories."""

import os
import shutil
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import sketchrnn
from sketchrnn import Gallery, Sketch
from sketchrnn.search import methods, ranking, store
from sketchrnn.search.evaluation import evaluate_search, precision
from sketchrnn.search.indexing import index
from sketchrnn.search.outlines import Outlines

from .common import (
    EXAMPLES,
    SCRATCH,
    SKETCHRNN,
    beginnings,
    data,
    displaced,
    drawings,
    median_run,
    report,
    timed,
)


@cache
def _index() -> Path:
    """Takes some minutes, unless SKETCHRNN_INDEX names one made earlier."""
    path = Path(os.environ.get("SKETCHRNN_INDEX") or SCRATCH / "photos.index")
    index([data("photos")], path, sketchrnn.load())
    return path


@cache
def _setting() -> tuple[Gallery, np.ndarray, list[Sketch]]:
    gallery = Gallery(_index())
    labels = np.array([path.parent.name for path in gallery.contents.paths])
    words = set(labels)
    return gallery, labels, [sketch for sketch in drawings() if sketch.word in words]


def _shapes(subjects: list) -> np.ndarray:
    return methods.method_named(methods.BEST).describe(Outlines.of(subjects))


def accuracy() -> None:
    """mAP and precision at 3, from whole and half drawings."""
    model, (gallery, _, queries) = sketchrnn.load(), _setting()
    for name, asked in (("whole", queries), ("first half", displaced(beginnings(queries, 0.5)))):
        result = evaluate_search(gallery, model, asked)
        figures = f"{result.map:.3f}, {result.precision_at_3:.3f}, {result.by_shape:.1%}"
        report(f"{name} ({result.queries:,}): mAP, P@3, by shape", figures)


def by_source() -> None:
    """mAP when the only right answers left in the gallery are from one source."""
    model, (gallery, labels, queries) = sketchrnn.load(), _setting()
    sources = np.array([path.name.split("_")[0] for path in gallery.contents.paths])
    results: dict[str, list[float]] = {}
    for sketch, (_, scores, _) in gallery.score_all(model, queries[::5], len(labels)):
        right = labels == sketch.word
        for source in set(sources[right]):
            kept = ~right | (sources == source)
            results.setdefault(source, []).append(precision(scores[kept], right[kept])[0].mean())
    for source, values in sorted(results.items()):
        report(f"{source} ({np.sum(sources == source)} photos)", f"{np.mean(values):.3f}")


def hidden_categories() -> None:
    """With a third of the categories hidden, from the recogniser or from the gallery."""
    model, (gallery, labels, queries) = sketchrnn.load(), _setting()
    queries, hidden = queries[::5], set(sorted(set(labels))[::3])
    unseen = np.array([sketch.word in hidden for sketch in queries])
    probabilities, shapes = model.probabilities(queries, unfinished=True), _shapes(queries)
    (held,) = gallery.scorers()

    known = [place for place, name in enumerate(model.categories) if name not in hidden]
    names, blind = [model.categories[place] for place in known], probabilities[:, known]
    logits = held.logits[:, [held.categories.place(name) for name in names]]
    ranker = ranking.Ranker(logits, held.shapes, names, range(len(names)))
    for name, least in (("default", None), ("always the classifier", 0), ("always shape", 2)):
        scores, _ = ranker.rank(blind / blind.sum(axis=1, keepdims=True), shapes, least)
        ap = np.array([precision(s, labels == q.word)[0].mean() for s, q in zip(scores, queries)])
        report(
            f"unknown to the model, {name}: hidden, rest",
            f"{ap[unseen].mean():.3f}, {ap[~unseen].mean():.3f}",
        )

    kept, places = (
        ~np.isin(labels, list(hidden)),
        list(map(held.categories.place, model.categories)),
    )
    ranker = ranking.Ranker(held.logits[kept], held.shapes[kept], model.categories, places)
    said = np.array([reason is not None for reason in ranker.rank(probabilities, shapes)[1]])
    report(
        "not in the gallery, and it says so: hidden, rest",
        f"{said[unseen].mean():.1%}, {said[~unseen].mean():.1%}",
    )


def pose() -> None:
    """How often a sketch of a shoe or a chair prefers its own photo to the mirror image."""
    for kind in ("shoe_v1", "chair_v1"):
        preferred = []
        for file in sorted(data(f"qmul/{kind}/test/sketches").iterdir()):
            photo = Image.open(
                next(file.parent.with_name("photos").glob(f"{file.stem}.*"))
            ).convert("RGB")
            query, own, mirrored = _shapes([*sketchrnn.read(file), photo, ImageOps.mirror(photo)])
            preferred.append(query @ own > query @ mirrored)
        report(kind, f"{np.mean(preferred):.0%}")


def speed() -> None:
    """A query beside `recognize`, and indexing beside a plain batched transformers loop."""
    import torch
    import transformers

    model, (gallery, _, queries) = sketchrnn.load(), _setting()
    cat = EXAMPLES / "cat.svg"
    recognize, search = (
        median_run(SKETCHRNN, *c, cat) for c in (["recognize"], ["search", "--gallery", _index()])
    )
    report(
        "command: recognize, search",
        f"{recognize:.2f} s, {search:.2f} s ({search / recognize:.2f}x)",
    )
    calls = (model.recognize, lambda sketch: gallery.search(model, sketch))
    recognize, search = (
        np.median([timed(partial(call, s)) for s in queries[::50]]) for call in calls
    )
    report(
        "call: recognize, search",
        f"{recognize * 1e3:.1f} ms, {search * 1e3:.1f} ms ({search / recognize:.2f}x)",
    )

    (SCRATCH / "some").mkdir()
    files = [
        shutil.copy(path, SCRATCH / f"some/{n}.jpg")
        for n, path in enumerate(gallery.contents.paths[::20])
    ]

    @torch.inference_mode()
    def plain() -> None:
        processor = transformers.AutoProcessor.from_pretrained(store.DEFAULT_EMBEDDER)
        network = transformers.AutoModel.from_pretrained(store.DEFAULT_EMBEDDER)
        for start in range(0, len(files), 16):
            pictures = [Image.open(file).convert("RGB") for file in files[start : start + 16]]
            network.get_image_features(**processor(images=pictures, return_tensors="pt"))

    ours = timed(lambda: index([SCRATCH / "some"], SCRATCH / "some.index", model))
    theirs = timed(plain)
    report(
        f"{len(files)} photos: plain loop, index",
        f"{theirs:.1f} s, {ours:.1f} s ({theirs / ours:.2f}x)",
    )


BENCHMARKS = (accuracy, by_source, hidden_categories, pose, speed)
