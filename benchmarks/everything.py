"""Every feature through every interface, on a usual input and on one ten times as large."""

import gc
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdp import rdp

import sketchrnn
from sketchrnn import Gallery, Recipe, Sketch, read
from sketchrnn.download import KINDS, download
from sketchrnn.inference.evaluation import evaluate

from . import floor, pad, versus_magenta
from .common import SCRATCH, SKETCHRNN, beginnings, data, drawings, report, run, timed

_FACTOR = 10
_FRESH = (SCRATCH / f"output_{number}" for number in count())


class Job(NamedTuple):
    name: str
    command: tuple[object, ...]
    call: Callable[[], object]
    inputs: Sequence[Path] = ()


class _Bucket(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """Stays quiet."""


@cache
def _mixed() -> list[Sketch]:
    return [drawings()[i] for i in np.random.default_rng(1).permutation(len(drawings()))]


def _file(name: str, sketches: list[Sketch]) -> Path:
    sketchrnn.write(sketches, SCRATCH / name)
    return SCRATCH / name


def _index(name: str, paths: list[Path], method: str, model: sketchrnn.Model) -> Job:
    command = ("index", *paths, "--method", method, "-o", next(_FRESH))
    call = partial(sketchrnn.index, paths, next(_FRESH), model, method=method)
    return Job(name, command, call, paths)


def _photos(count: int) -> list[Path]:
    return sorted(data("photos").glob("*/*"))[3::4][:count]


def _model_jobs(factor: int) -> Iterator[Job]:
    model, mixed, out = sketchrnn.load(), _mixed(), SCRATCH / "out.ndjson"
    many, some, few = (_file(f"{n}.ndjson", mixed[: n * factor]) for n in (1000, 100, 10))
    halves = _file("halves.ndjson", beginnings(mixed[: 10 * factor], 0.5))
    words, first = [sketch.word for sketch in read(few)], _file("one.svg", mixed[-1:])
    icons = list(read(data("symbols/nicicon.test.ndjson.gz")))
    examples = _file("icons.ndjson", icons[:: len(icons) // (70 * factor)])
    apart = [s.transformed(1, (400 * (n % 8), 400 * (n // 8))) for n, s in enumerate(mixed[:40])]
    scene = _file("scene.ndjson", [Sketch(k for s in apart[: 4 * factor] for k in s.strokes)])

    def on(path: Path, name: str, call: Callable[..., object], *options: object) -> Job:
        return Job(name, (name.split()[0], path, *options), lambda: call(read(path)), [path])

    yield on(many, "recognize 1,000", lambda given: list(model.recognize_all(given)))
    yield on(some, "evaluate 100", partial(evaluate, model))
    yield Job("generate 10", ("generate", *words, "-o", out), partial(model.generate, words))
    yield on(halves, "complete 10", model.complete, "-o", out)
    yield on(few, "vary 10", model.vary, "-o", out)
    command = ("interpolate", first, few, "-n", 8 * factor, "-o", out)
    morph = partial(model.interpolate, mixed[-1], mixed[0], 8 * factor)
    yield Job("interpolate in 8", command, morph)
    yield on(some, "search for 100", lambda given: list(Gallery().search_all(model, given)))
    yield (indexing := _index("index 1,000 drawings", [many], "default", model))
    held = indexing.command[-1]
    search = partial(Gallery(held).search_all, model)
    yield on(some, "search those for 100", lambda given: list(search(given)), "--gallery", held)
    yield _index("index 50 photos by edges", _photos(50 * factor), "edges", model)
    yield on(examples, "teach 70", sketchrnn.teach, "-o", next(_FRESH))
    yield on(scene, "find 4", lambda given: sketchrnn.find(model, next(given)))


def _file_jobs(factor: int) -> Iterator[Job]:
    many = _file(f"bucket/{KINDS['simplified'].format('cat')}", _mixed()[: 1000 * factor])
    few = _file("few.ndjson", _mixed()[: 10 * factor])
    scans = sorted(data("tuberlin").glob("*/*"))[7::13][: 10 * factor]
    for name, paths, output in (
        ("convert 1,000 to SVG", [many], SCRATCH / "out.svg"),
        ("convert 10 to GIF", [few], SCRATCH / "out.gif"),
        ("trace 10 pictures", scans, SCRATCH / "out.ndjson"),
        ("10 photos to lines", _photos(50 * factor)[::5], SCRATCH / "out.ndjson"),
    ):
        call = partial(sketchrnn.write, read(*paths), output)
        yield Job(name, ("convert", *paths, "-o", output), call, paths)

    os.environ["no_proxy"] = "127.0.0.1"
    handler = partial(_Bucket, directory=SCRATCH / "bucket")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        command = ("download", "cat", "--base-url", address, "-o", next(_FRESH))
        call = partial(download, "cat", next(_FRESH), base_url=address)
        yield Job("download 1,000, on loopback", command, call)
        server.shutdown()


def _extra_jobs(factor: int) -> Iterator[Job]:
    model, steps, pairs = sketchrnn.load(), 3 * factor, next(_FRESH)
    cats = _file("cats.ndjson", list(read(data(versus_magenta.CATS)))[: 400 * factor])
    command = ("train", cats, "--steps", steps, "-o", next(_FRESH))
    call = partial(sketchrnn.train, read(cats), next(_FRESH), Recipe(steps=steps))
    yield Job("train 3 steps on 400", command, call, [cats])
    yield _index("index 5 photos by category", _photos(5 * factor), "default", model)
    for kind in ("sketches", "photos"):
        (pairs / kind).mkdir(parents=True)
        for file in sorted(data(f"qmul/shoe_v1/train/{kind}").iterdir())[: 10 * factor]:
            shutil.copy(file, pairs / kind)
    photos = pairs / "photos"
    yield Job(
        "learn from 10 pairs",
        ("index", photos, "--pairs", pairs, "-o", next(_FRESH)),
        lambda: sketchrnn.index([photos], next(_FRESH), model, learnt=sketchrnn.learn_pairs(pairs)),
        list(pairs.glob("*/*")),
    )


def _compare(jobs: Callable[[int], Iterator[Job]]) -> None:
    def measure(job: Job) -> tuple[str, float, float, float, float]:
        command = run(SKETCHRNN, *job.command)
        gc.freeze()  # or a job would pay for sweeping the benchmark's own 34,000 drawings
        with floor.products() as least:
            seconds = timed(job.call)
        least.append(floor.decoding(job.inputs))
        return job.name, command.seconds, command.megabytes, seconds, sum(least)

    for small, large in zip(*(list(map(measure, jobs(factor))) for factor in (1, _FACTOR))):
        report(
            small[0],
            f"command {small[1]:.2f}, {large[1]:.2f} s, {small[2]:.0f}, {large[2]:.0f} MB; "
            f"Python {small[3]:.2f}, {large[3]:.2f} s ({large[3] / small[3]:.1f}x); "
            f"floor {large[4]:.2f} s",
        )


def with_the_model() -> None:
    """Seconds for the size that is named and for ten times it, memory, and the larger's floor."""
    report("float32 products", f"{floor.flops() / 1e9:.0f} GFLOP/s")
    report("starting Python", f"{run(sys.executable, '-c', '').seconds:.2f} s")
    _compare(_model_jobs)


def with_files() -> None:
    """The same for converting and downloading."""
    _compare(_file_jobs)


def with_extras() -> None:
    """The same for what needs TensorFlow or PyTorch. Their products are not in the floor."""
    _compare(_extra_jobs)


def simplifying() -> None:
    """A stroke of 1,000 points, beside the `rdp` package."""
    walk = np.random.default_rng(0).normal(size=(1000, 2)).cumsum(axis=0)
    stroke = (walk - walk.min(axis=0)) / np.ptp(walk, axis=0).max() * 255
    ours = timed(lambda: sketchrnn.simplify(Sketch([stroke])), times=9)
    # It takes cross products, which NumPy now gives only in three dimensions.
    theirs = timed(lambda: rdp(np.pad(stroke, [(0, 0), (0, 1)]), 2), times=3)
    report("rdp, sketchrnn", f"{theirs * 1e3:.0f} ms, {ours * 1e3:.2f} ms ({theirs / ours:.0f}x)")


def starting_to_train() -> None:
    """From process start to the first step of `train`, twice, with nothing compiled at first."""
    script = """
import os, sys, sketchrnn
os.environ.pop("TF_XLA_FLAGS", None)  # an earlier benchmark's, which names the usual cache
os.environ["SKETCHRNN_CACHE"] = sys.argv[1]
class Stop(sketchrnn.Reporter):
    def stepped(self, status):
        os._exit(0)
sketchrnn.train(sketchrnn.read(sys.argv[2]), sys.argv[1] + ".sketchrnn", reporter=Stop())
"""
    command = (sys.executable, "-c", script, SCRATCH / "cache", data("quickdraw/ndjson/cat.ndjson"))
    report("first run, second", ", ".join(f"{run(*command).seconds:.0f} s" for _ in range(2)))


BENCHMARKS = (
    *(with_the_model, with_files, with_extras, pad.on_the_pad, simplifying, starting_to_train),
    *(versus_magenta.training, versus_magenta.sampling),
)
