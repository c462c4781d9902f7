"""Recognition of other people's drawings, and of the same drawings in other forms."""

import sys

import numpy as np

import sketchrnn
from sketchrnn import Sketch

from .common import SCRATCH, SKETCHRNN, data, drawings, report, run, top1


def sizes() -> None:
    """How often the top guess is the same at another size, exactly and snapped to whole pixels."""
    model, sample = sketchrnn.load(), drawings()[::10]
    usual = model.probabilities(sample).argmax(axis=1)
    for size in (60, 250, 700):
        exact = [sketch.transformed(size / 255, 37) for sketch in sample]
        snapped = [Sketch.from_points(s.points.round(), s.ends) for s in exact]
        same = [np.mean(model.probabilities(s).argmax(axis=1) == usual) for s in (exact, snapped)]
        report(f"{size} px: exact, snapped", f"{same[0]:.1%}, {same[1]:.1%}")


def round_trips() -> None:
    """Top-1 of every twentieth drawing after it is written to SVG or PNG and read back."""
    model, sample = sketchrnn.load(), drawings()[::20]
    report(f"originals ({len(sample)})", f"{top1(model, sample):.1%}")
    for kind in ("svg", "png"):
        for number, sketch in enumerate(sample):
            sketchrnn.write(sketch, SCRATCH / kind / sketch.word / f"{number}.{kind}")
        report(kind, f"{top1(model, sketchrnn.read(SCRATCH / kind)):.1%}")


def tu_berlin() -> None:
    """Top-1, out of 345, on PNG sketches from another collection."""
    report("TU-Berlin", f"{top1(sketchrnn.load(), sketchrnn.read(data('tuberlin'))):.1%}")


def strangers() -> None:
    """The share of drawings from outside the categories that is flagged unknown."""
    model = sketchrnn.load()
    for path in ("formats/npz/short_kanji.npz", "symbols/flowcharts.test.ndjson.gz"):
        sample = list(sketchrnn.read(data(path)))[-500:]
        report(path, f"{model.assess(sample)[1].mean():.1%}")


def loading() -> None:
    """Time and peak memory to load all of `train`, with TensorFlow imported."""
    script = (
        "import sys, sketchrnn, sketchrnn.training.train as run; "
        "run.Dataset.collect(sketchrnn.read(sys.argv[1]), sys.argv[2]).drawings.points.max()"
    )
    result = run(sys.executable, "-c", script, data("quickdraw/train"), SCRATCH)
    report("1.35 million drawings", f"{result.seconds:.0f} s, {result.megabytes:.0f} MB")


def new_category() -> None:
    """`train --from bundled --minutes 3` on 100 SVGs of a NicIcon symbol."""
    word, path = "firebrigade", SCRATCH / "more.sketchrnn"
    train, test = (
        [s for s in sketchrnn.read(data(f"symbols/nicicon.{split}.ndjson.gz")) if s.word == word]
        for split in ("train", "test")
    )
    for number, sketch in enumerate(train[:: len(train) // 100][:100]):
        sketchrnn.write(sketch, SCRATCH / word / f"{number}.svg")
    result = run(
        SKETCHRNN, "train", SCRATCH / word, "--from", "bundled", "--minutes", 3, "-o", path
    )
    old, new, sample = sketchrnn.load(), sketchrnn.load(path), drawings()[::10]
    report("whole command", f"{result.seconds:.0f} s")
    report("new writers' icons recognised", f"{top1(new, test):.1%}")
    report(
        "its raw samples recognised",
        f"{top1(new, new.generate(word, 200, candidates=1, seed=0)):.1%}",
    )
    report(
        "old categories, top-1 before and after",
        f"{top1(old, sample):.1%}, {top1(new, sample):.1%}",
    )
    print(*(f"  {line}" for line in result.messages.splitlines() if "old cat" in line), sep="\n")


BENCHMARKS = (sizes, round_trips, tu_berlin, strangers, loading, new_category)
