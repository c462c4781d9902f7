"""Training, learning and sampling beside Magenta's Sketch-RNN, on 4,000 cats."""

import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

import sketchrnn
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.reporting import Reporter, Status

from .common import EXAMPLES, SCRATCH, SKETCHRNN, data, magenta, median_run, report, run, top1

CATS = "quickdraw/ndjson/cat.ndjson"
_PEERS_LONGEST = 130  # points; the peer leaves longer drawings out
_SAMPLES = 1000


class Stopwatch(Reporter):
    def __init__(self) -> None:
        self.steps: list[float] = []
        self._last = time.perf_counter()

    def stepped(self, status: Status) -> None:
        now = time.perf_counter()
        self.steps.append(now - self._last)
        self._last = now

    def validated(self, status: Status, terms: dict[str, float], best: bool) -> None:
        self._last = time.perf_counter()


@cache
def _paper_run() -> tuple[Path, list[float]]:
    cats = [cat for cat in sketchrnn.read(data(CATS)) if len(cat.points) <= _PEERS_LONGEST]
    path, stopwatch = SCRATCH / "paper.sketchrnn", Stopwatch()
    sketchrnn.train(cats, path, Recipe(size="paper", steps=96), valid=cats[:50], reporter=stopwatch)
    return path, stopwatch.steps


def training() -> None:
    """Sketches a second at the paper's size, batch 100, encoder and decoder both learning."""
    peer, steps = magenta()["train_sketches_per_s"], np.array(_paper_run()[1])
    compiling = steps > 5 * np.median(steps)  # the peer's start-up is not timed either
    ours = 100 / steps[~compiling].mean()
    report("Magenta, sketches/s", peer)
    report("sketchrnn, sketches/s", f"{ours:.0f} ({ours / peer:.2f}x)")
    report("left out, for compiling", f"{compiling.sum()} steps, {steps[compiling].sum():.0f} s")


def sampling() -> None:
    """Points delivered a second by `generate cat -n 2000 --candidates 1`, start-up included."""
    _sample("bundled", "bundled")


def sampling_at_paper_size() -> None:
    """The same with the paper's network, as `training` leaves it."""
    _sample("paper size", _paper_run()[0])


def _sample(name: str, model: object) -> None:
    peer, output = magenta()["sample_points_per_s"], SCRATCH / "cats.ndjson"
    options = ("-n", 2000, "--candidates", 1, "--seed", 0, "--model", model, "-o", output)
    seconds = median_run(SKETCHRNN, "generate", "cat", *options, times=3)
    ours = sum(len(sketch.points) for sketch in sketchrnn.read(output)) / seconds
    report("Magenta, points/s", peer)
    report(f"sketchrnn, {name}, points/s", f"{ours:,.0f} ({ours / peer:.1f}x), in {seconds:.2f} s")


def sampling_one_at_a_time() -> None:
    """Points a second in a warm process, one raw cat a call, as Magenta samples."""
    model, peer = sketchrnn.load(), magenta()["sample_points_per_s"]
    model.generate("cat", candidates=1)
    start = time.perf_counter()
    points = sum(len(model.generate("cat", candidates=1, seed=n)[0].points) for n in range(100))
    ours = points / (time.perf_counter() - start)
    report("Magenta; sketchrnn, points/s", f"{peer:,.0f}; {ours:,.0f} ({ours / peer:.1f}x)")


def start_up() -> None:
    """`recognize` on one file, from process start to answer, beside `import tensorflow`."""
    theirs = median_run(sys.executable, "-c", "import tensorflow")
    ours = median_run(SKETCHRNN, "recognize", EXAMPLES / "cat.svg")
    report("import tensorflow", f"{theirs:.2f} s")
    report("recognize", f"{ours:.2f} s ({ours / theirs:.2f} of it)")


def learning_in_3_minutes() -> None:
    """The share of raw samples that the bundled recogniser calls cats, after three minutes."""
    _learn(3)


def learning_in_10_minutes() -> None:
    """The same after ten minutes."""
    _learn(10)


def _learn(minutes: int) -> None:
    judge, path = sketchrnn.load(), SCRATCH / f"cat{minutes}.sketchrnn"
    result = run(SKETCHRNN, "train", data(CATS), "--minutes", minutes, "-o", path)
    report("whole command", f"{result.seconds:.0f} s")
    for name, file in (("sketchrnn", path), ("Google's cat model", data("magenta/cat.gen.json"))):
        cats = sketchrnn.load(file).generate(n=_SAMPLES, candidates=1, temperature=0.25, seed=0)
        report(f"{name}, called cats", f"{top1(judge, cats):.1%}")


BENCHMARKS = (
    *(training, sampling, sampling_at_paper_size, sampling_one_at_a_time, start_up),
    *(learning_in_3_minutes, learning_in_10_minutes),
)
