"""Every shape method, on finding the very photo that was drawn and photos of its category."""

import shutil
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import sketchrnn
from sketchrnn import Gallery
from sketchrnn.search.evaluation import evaluate_search

from .common import SCRATCH, SKETCHRNN, SPLIT, data, drawings, report, run, timed

KINDS = ("shoe_v1", "chair_v1")


def _split(kind: str) -> tuple[Path, Path]:
    """Folders of pairs to learn from and to search. When tuning, the second is a third of train."""
    if SPLIT == "test":
        return data(f"qmul/{kind}/train"), data(f"qmul/{kind}/test")
    for file in data(f"qmul/{kind}/train").glob("*/*"):
        part = SCRATCH / kind / ("held" if int(file.stem) % 3 == 0 else "train") / file.parent.name
        part.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, part)
    return SCRATCH / kind / "train", SCRATCH / kind / "held"


def instances() -> None:
    """The right photo first, with its 95% Wilson interval, and among the first ten."""
    model = sketchrnn.load()
    for kind in KINDS:
        (pairs, asked), index = _split(kind), SCRATCH / f"{kind}.index"
        seconds = run(SKETCHRNN, "index", asked / "photos", "--pairs", pairs, "-o", index).seconds
        report(f"{kind}: index --pairs", f"{seconds:.0f} s")
        gallery, queries = Gallery(index), list(sketchrnn.read(asked / "sketches"))
        for method in gallery.methods:
            hits = np.array(
                [
                    [match.path.stem == Path(sketch.source).stem for match in matches]
                    for sketch, matches in gallery.search_all(model, queries, 10, method=method)
                ]
            )
            low, high = binomtest(hits[:, 0].sum(), len(hits)).proportion_ci(method="wilson")
            figures = (
                f"{hits[:, 0].mean():.1%} ({low:.0%} to {high:.0%}), {hits.sum() / len(hits):.1%}"
            )
            report(f"{kind} ({len(hits)}), {method}", figures)


def categories() -> None:
    """mAP among 2,519 photos for every tenth drawing of their categories, and each method's times.

    `triplet` is as it was learnt from the chairs.
    """
    model, index = sketchrnn.load(), SCRATCH / "shapes.index"
    words = {folder.name for folder in data("photos").iterdir()}
    queries = [sketch for sketch in drawings() if sketch.word in words][::10]
    run(SKETCHRNN, "index", data("photos"), "--pairs", _split(KINDS[1])[0], "-o", index)
    gallery = Gallery(index)
    for method in gallery.methods:
        describing = timed(lambda m=method: gallery.scorers(m))
        asking = timed(lambda m=method: gallery.search(model, queries[0], method=m), 20)
        found = evaluate_search(gallery, model, queries, method).map
        report(
            f"{method}: mAP; describing; a query",
            f"{found:.3f}; {describing:.1f} s; {asking * 1e3:.1f} ms",
        )


BENCHMARKS = (instances, categories)
