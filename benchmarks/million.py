"""Searching Quick, Draw!'s training set by drawing, at three sizes."""

import json
import sys
import time
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

import sketchrnn
from sketchrnn import Gallery, Sketch
from sketchrnn.search import drawing_vectors
from sketchrnn.search.indexing import index
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.batch import Batch

from .common import EXAMPLES, SCRATCH, SKETCHRNN, data, median_run, report, run, timed

_QUERIES = SCRATCH / "queries.ndjson"


def scale() -> None:
    """Building and searching. The exact top ten is by brute force, on vectors before rounding."""
    sketchrnn.write(list(sketchrnn.read(data("quickdraw/test")))[::34], _QUERIES)
    files = sorted(data("quickdraw/train").iterdir())
    for each in (39, 397, None):
        source, path = data("quickdraw/train"), SCRATCH / f"{each}.index"
        if each:
            source = SCRATCH / f"{each}.ndjson"
            sketchrnn.write(chain(*(islice(sketchrnn.read(f), each) for f in files)), source)
        step = (sys.executable, "-m", __name__)
        built, asked = (run(*step, name, _QUERIES, path, source) for name in ("build", "ask"))
        building, asking = (json.loads(done.messages.splitlines()[-1]) for done in (built, asked))
        found = np.mean([len({*a} & {*b}) for a, b in zip(building["best"], asking["best"])]) / 10
        name = f"{building['count']:,}"
        disk = sum(f.stat().st_size for f in SCRATCH.glob(f"{path.name}*/*")) + path.stat().st_size
        figures = f"{building['seconds']:.0f} s, {built.megabytes:.0f} MB; {disk / 1e6:.0f} MB"
        report(f"{name}: building; on disk", figures)
        figures = "{:.1f}, {:.1f} ms".format(*asking["ms"])
        report(f"{name}: a query, median and 95th; memory", f"{figures}; {asked.megabytes:.0f} MB")
        report(
            f"{name}: of the exact top ten; first tag right", f"{found:.1%}; {asking['tag']:.1%}"
        )
        whole = median_run(SKETCHRNN, "search", EXAMPLES / "cat.svg", "--gallery", path, times=3)
        report(f"{name}: the search command", f"{whole:.2f} s")


def _build(queries: list[Sketch], path: str, source: str) -> dict[str, object]:
    model, write_shard = sketchrnn.load(), drawing_vectors.write_shard
    looks = model.probabilities_by_look(Batch.of(queries))
    vectors = drawing_vectors.vectors(Outlines.of(queries), looks, model.categories)
    rivals, aside = [[] for _ in queries], []

    def compare(rows: np.ndarray, ids: np.ndarray) -> None:
        for start in range(0, len(vectors), 50):
            for own, dots in zip(rivals[start:], vectors[start : start + 50] @ rows.T):
                best = np.argpartition(-dots, 10)[:10]
                own += zip(dots[best].tolist(), ids[best].tolist())

    def watching(file: Path, rows: np.ndarray, ids: np.ndarray) -> None:
        write_shard(file, rows, ids)
        aside.append(timed(partial(compare, rows, ids)))

    drawing_vectors.write_shard, start = watching, time.perf_counter()
    count = index([source], path, model).added
    seconds, contents = time.perf_counter() - start - sum(aside), Gallery(path).contents
    best = [contents.items([key for _, key in sorted(own)[-10:]]) for own in rivals]
    return {"count": count, "seconds": seconds, "best": [list(map(str, ten)) for ten in best]}


def _ask(queries: list[Sketch], path: str, _: str) -> dict[str, object]:
    search, results = partial(Gallery(path).search, sketchrnn.load()), []
    seconds = [timed(lambda q=query: results.append(search(q))) for query in queries]
    return {
        "ms": (np.percentile(seconds, [50, 95]) * 1000).tolist(),
        "best": [[str(match.item) for match in matches] for matches in results],
        "tag": np.mean([found.tags[0].word == q.word for q, found in zip(queries, results)]),
    }


BENCHMARKS = (scale,)

if __name__ == "__main__":  # each step has a process of its own, so that its memory can be read
    step, queries, *paths = sys.argv[1:]
    result = {"build": _build, "ask": _ask}[step](list(sketchrnn.read(queries)), *paths)
    print(json.dumps(result), file=sys.stderr)
