"""What the benchmarks share."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sketchrnn
from sketchrnn import Model, Sketch
from sketchrnn.categories import category_key
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch

SKETCHRNN = Path(sys.executable).with_name("sketchrnn")
EXAMPLES = Path(__file__).parents[1] / "data"
SPLIT = os.environ.get("SKETCHRNN_SPLIT", "test")  # set it to valid when tuning

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
# A child starts out sharing its parent's memory, so a small go-between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, code)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # peak resident
    messages: str


def setting(name: str) -> str:
    return os.environ.get(name) or sys.exit(f"Set {name}; docs/figures.md says to what.")


def data(path: str) -> Path:
    return Path(setting("SKETCHRNN_DATA"), path)


@cache
def drawings() -> list[Sketch]:
    return list(sketchrnn.read(data(f"quickdraw/{SPLIT}")))


@cache
def measured_model() -> Model:
    return sketchrnn.load(os.environ.get("SKETCHRNN_MODEL"))


def report(name: str, value: object) -> None:
    print(f"  {name:<52} {value}", flush=True)


def run(*command: object, code: int = 0) -> Run:
    """Times a process from start to exit."""
    arguments = [sys.executable, "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    seconds, megabytes, exit_code = map(float, done.stdout.split())
    if exit_code != code:
        sys.exit(f"{command} exited with {exit_code}:\n{done.stderr}")
    return Run(seconds, megabytes, done.stderr)


def median_run(*command: object, times: int = 5) -> float:
    return statistics.median(run(*command).seconds for _ in range(times))


def timed(function: Callable[[], object], times: int = 1) -> float:
    """The median, in seconds."""
    results = []
    for _ in range(times):
        start = time.perf_counter()
        function()
        results.append(time.perf_counter() - start)
    return statistics.median(results)


@cache
def magenta() -> dict[str, float]:
    """Magenta's speeds on the cats, measured now."""
    command = [*shlex.split(setting("SKETCHRNN_PEER")), str(data("quickdraw/ndjson/cat.ndjson"))]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def top1(model: Model, sketches: Iterable[Sketch]) -> float:
    pairs = model.recognize_all(sketches, top=1)
    return float(np.mean([category_key(g[0].word) == category_key(s.word) for s, g in pairs]))


def beginnings(sketches: list[Sketch], share: float) -> list[Sketch]:
    """The first part of each drawing's points, in place."""
    parts = augment.first_share(Batch.of(sketches), share).sketches()
    for part, sketch in zip(parts, sketches):
        part.word = sketch.word
    return parts


def displaced(sketches: list[Sketch]) -> list[Sketch]:
    """Moved and rescaled at random."""
    rng = np.random.default_rng(0)
    return [s.transformed(2 ** rng.uniform(-2, 2), rng.uniform(-500, 500, 2)) for s in sketches]
