"""Every feature, from the command line and from Python, on a usual input and a far larger one."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdp import rdp

import sketchrnn
from sketchrnn import Gallery, Sketch, read

from .common import SCRATCH, SKETCHRNN, beginnings, data, drawings, report, run, timed

_FACTOR = 10


class Job(NamedTuple):
    name: str
    command: tuple[object, ...]
    call: Callable[[], object]


def _file(name: str, sketches: list[Sketch]) -> Path:
    sketchrnn.write(sketches, SCRATCH / name)
    return SCRATCH / name


def _jobs(factor: int) -> Iterator[Job]:
    model, gallery, out = sketchrnn.load(), Gallery(), SCRATCH / "out.ndjson"
    mixed = [drawings()[i] for i in np.random.default_rng(1).permutation(len(drawings()))]
    many, some, few = (_file(f"{n}.ndjson", mixed[: n * factor]) for n in (1000, 100, 10))
    halves = _file("halves.ndjson", beginnings(mixed[: 10 * factor], 0.5))
    words = [sketch.word for sketch in mixed[: 10 * factor]]
    scans = sorted(data("tuberlin").glob("*/*"))[7::13][: 10 * factor]
    photos = sorted(data("photos").glob("*/*"))[3::4][: 50 * factor]
    icons = list(read(data("symbols/nicicon.test.ndjson.gz")))
    examples = _file("icons.ndjson", icons[:: len(icons) // (70 * factor)])
    apart = [s.transformed(1, (400 * (n % 8), 400 * (n // 8))) for n, s in enumerate(mixed[:40])]
    scene = _file("scene.svg", [Sketch(k for s in apart[: 4 * factor] for k in s.strokes)])
    ends, indexes = _file("one.svg", mixed[:1]), (SCRATCH / f"{factor}.{n}.index" for n in range(9))

    def each(method: Callable[[Sketch], object], path: Path) -> Callable[[], object]:
        return lambda: [method(sketch) for sketch in read(path)]

    def index(paths: list[Path], method: str) -> tuple[tuple[object, ...], Callable[[], object]]:
        command = ("index", *paths, "--method", method, "-o", next(indexes))
        return command, lambda: sketchrnn.index(paths, next(indexes), model, method=method)

    yield Job("recognize 1,000", ("recognize", many), lambda: list(model.recognize_all(read(many))))
    yield Job("generate 10", ("generate", *words, "-o", out), lambda: [*map(model.generate, words)])
    yield Job("complete 10", ("complete", halves, "-o", out), each(model.complete, halves))
    yield Job("vary 10", ("vary", few, "-o", out), each(model.vary, few))
    yield Job(
        "interpolate in 8",
        ("interpolate", ends, few, "-n", 8 * factor, "-o", out),
        lambda: model.interpolate(mixed[0], mixed[1], 8 * factor),
    )
    for name, paths, output in (
        ("convert 1,000 to SVG", [many], SCRATCH / "out.svg"),
        ("convert 10 to GIF", [few], SCRATCH / "out.gif"),
        ("trace 10 pictures", scans, out),
        ("10 photos to lines", photos[::5], out),
    ):
        command = ("convert", *paths, "-o", output)
        yield Job(name, command, lambda p=paths, o=output: sketchrnn.write(read(*p), o))
    yield Job("search for 100", ("search", some), lambda: [*gallery.search_all(model, read(some))])
    yield Job("index 1,000 drawings", *index([many], "default"))
    yield Job("index 50 photos by edges", *index(photos, "edges"))
    taught = SCRATCH / "taught.sketchrnn"
    yield Job(
        "teach 70", ("teach", examples, "-o", taught), lambda: sketchrnn.teach(read(examples))
    )
    yield Job("find 4", ("find", scene), each(lambda sketch: sketchrnn.find(model, sketch), scene))


def features() -> None:
    """Seconds for the size that is named, then for ten times it; and the command's peak memory."""
    square = np.ones((2048, 2048), np.float32)
    report(
        "floor: float32 products",
        f"{2 * 2048**3 / timed(lambda: square @ square, 5) / 1e9:.0f} GFLOP/s",
    )
    report(
        "floor: starting Python",
        f"{timed(lambda: subprocess.run([sys.executable, '-c', '']), 5):.2f} s",
    )
    small, large = (
        [(job.name, run(SKETCHRNN, *job.command), timed(job.call)) for job in _jobs(factor)]
        for factor in (1, _FACTOR)
    )
    for (name, command, call), (_, big_command, big_call) in zip(small, large):
        report(
            name,
            f"command {command.seconds:.2f}, {big_command.seconds:.2f} s, "
            f"{command.megabytes:.0f}, {big_command.megabytes:.0f} MB; "
            f"Python {call:.2f}, {big_call:.2f} s ({big_call / call:.1f}x)",
        )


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
os.environ["SKETCHRNN_CACHE"] = sys.argv[1]
class Stop(sketchrnn.Reporter):
    def stepped(self, status):
        os._exit(0)
sketchrnn.train(sketchrnn.read(sys.argv[2]), sys.argv[1] + ".sketchrnn", reporter=Stop())
"""
    command = (sys.executable, "-c", script, SCRATCH / "cache", data("quickdraw/ndjson/cat.ndjson"))
    report("first run, second", ", ".join(f"{run(*command).seconds:.0f} s" for _ in range(2)))


BENCHMARKS = (features, simplifying, starting_to_train)
