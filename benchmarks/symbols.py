"""Taught recognisers and finding symbols, on writers that were not taught from."""

from functools import cache, partial

import numpy as np

import sketchrnn
from sketchrnn import Sketch

from .common import SCRATCH, SKETCHRNN, data, drawings, report, run, timed, top1
from .point_cloud import PointCloud

_DRAWS = 3  # of five examples a symbol, at random


@cache
def _read(name: str, split: str) -> list[Sketch]:
    return list(sketchrnn.read(data(f"symbols/{name}.{split}.ndjson.gz")))


def _some_of_each(sketches: list[Sketch], count: int, seed: int) -> list[Sketch]:
    groups: dict[str, list[Sketch]] = {}
    for place in np.random.default_rng(seed).permutation(len(sketches)):
        groups.setdefault(sketches[place].word, []).append(sketches[place])
    return [sketch for group in groups.values() for sketch in group[:count]]


def _baseline(examples: list[Sketch], test: list[Sketch]) -> float:
    peer = PointCloud(examples)
    return float(np.mean([peer.recognize(sketch) == sketch.word for sketch in test]))


def accuracy() -> None:
    """From all examples and from five a symbol. $P takes 50 a symbol, and every fifth test."""
    for name in ("nicicon", "gestures"):
        train, test = _read(name, "train"), _read(name, "test")
        theirs = _baseline(_some_of_each(train, 50, 0), test[::5])
        report(
            f"{name}, all: sketchrnn, $P", f"{top1(sketchrnn.teach(train), test):.1%}, {theirs:.1%}"
        )
        fives = [_some_of_each(train, 5, seed) for seed in range(_DRAWS)]
        ours = np.mean([top1(sketchrnn.teach(five), test) for five in fives])
        theirs = np.mean([_baseline(five, test[::5]) for five in fives])
        report(f"{name}, five: sketchrnn, $P", f"{ours:.1%}, {theirs:.1%}")


def methods() -> None:
    """Each kind of feature from five NicIcon examples a symbol, and on icons turned at random."""
    five, test = _some_of_each(_read("nicicon", "train"), 5, 0), _read("nicicon", "test")[::5]
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, len(test))
    turns = (np.array([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]]) for a in angles)
    turned = [Sketch.from_points(s.points @ turn, s.ends, s.word) for s, turn in zip(test, turns)]
    for method in ("embedding", "parts", "both"):
        upright, free = (sketchrnn.teach(five, method, rotation) for rotation in (False, True))
        report(
            f"{method}: upright; turned, --any-rotation",
            f"{top1(upright, test):.1%}; {top1(free, turned):.1%}",
        )


def unknown() -> None:
    """The share flagged unknown, with four of the 14 icons left untaught."""
    train, test = _read("nicicon", "train"), _read("nicicon", "test")[::2]
    words = sorted({sketch.word for sketch in train})
    for name, count in (("five", 5), ("a hundred", 100)):
        shares = []
        for seed in range(_DRAWS):
            left_out = np.random.default_rng(seed).permutation(words)[:4]
            model = sketchrnn.teach(
                s for s in _some_of_each(train, count, seed) if s.word not in left_out
            )
            flagged, untaught = model.assess(test)[1], np.isin([s.word for s in test], left_out)
            shares.append([flagged[untaught].mean(), flagged[~untaught].mean()])
        report(f"from {name}: untaught, taught", "{:.1%}, {:.1%}".format(*np.mean(shares, axis=0)))


def speed() -> None:
    """`teach` from five examples of 14 icons, and one recognition beside $P's."""
    train, test = _read("nicicon", "train"), _read("nicicon", "test")[::40]
    sketchrnn.write(_some_of_each(train, 5, 0), SCRATCH / "five.ndjson")
    seconds = run(
        SKETCHRNN, "teach", SCRATCH / "five.ndjson", "-o", SCRATCH / "five.sketchrnn"
    ).seconds
    report("teach, whole command", f"{seconds:.1f} s")
    for count in (5, 50):
        examples = _some_of_each(train, count, 0)
        ours, theirs = (
            np.median([timed(partial(each.recognize, sketch)) for sketch in test]) * 1000
            for each in (sketchrnn.teach(examples), PointCloud(examples))
        )
        report(
            f"{count} a symbol: sketchrnn, $P in NumPy",
            f"{ours:.2f} ms, {theirs:.1f} ms ({theirs / ours:.1f}x)",
        )

        for method in ("both", "embedding"):
            model = sketchrnn.teach(examples, method)
            each = timed(partial(model.probabilities, test * 4), times=3) * 250 / len(test)
            report(f"  in batches, --method {method}", f"{each:.2f} ms ({theirs / each:.1f}x)")


def flowcharts() -> None:
    """F1 over all symbols but text: the right label, and boxes that share half of their union."""
    model, test = sketchrnn.teach(_read("flowcharts", "train")), _read("flowcharts", "test")
    hits = total = 0
    for diagram in test:
        strokes = diagram.strokes
        truth = [
            (mark.label, np.concatenate(Sketch(strokes[i] for i in mark.strokes).bounds))
            for mark in diagram.info["symbols"]
            if mark.label != "text"
        ]
        found = [symbol for symbol in sketchrnn.find(model, diagram) if symbol.word != "text"]
        total += len(truth) + len(found)
        for symbol in found:
            matching = (
                n
                for n, (w, box) in enumerate(truth)
                if w == symbol.word and _overlap(box, symbol.bbox) >= 0.5
            )
            if (place := next(matching, None)) is not None:
                hits += 1
                del truth[place]
    report(f"F1, {len(test)} diagrams", f"{2 * hits / total:.3f}")
    times = [timed(partial(sketchrnn.find, model, diagram)) for diagram in test[:10]]
    offsets = np.cumsum([diagram.size * 1.2 for diagram in test[:10]])
    large = Sketch(stroke + np.array([x, 0]) for d, x in zip(test, offsets) for stroke in d.strokes)
    report(
        "one diagram, mean; ten as one",
        f"{np.mean(times):.3f} s; {timed(partial(sketchrnn.find, model, large)):.2f} s",
    )


def scenes() -> None:
    """Doodles found exactly, and named too, in scenes of two to five, by the bundled model."""
    model, rng, results = sketchrnn.load(), np.random.default_rng(0), []
    for _ in range(150):
        strokes, truth, left = [], [], 0.0
        for place in rng.integers(len(drawings()), size=rng.integers(2, 6)):
            doodle = drawings()[place].transformed(
                rng.uniform(0.6, 1.4), (left, rng.uniform(0, 120))
            )
            truth.append((doodle.word, list(range(len(strokes), len(strokes) + len(doodle.ends)))))
            strokes += doodle.strokes
            left = doodle.bounds[1][0] + rng.uniform(25, 150)
        found = {tuple(s.strokes): s.word for s in sketchrnn.find(model, Sketch(strokes))}
        results += [(tuple(own) in found, found.get(tuple(own)) == word) for word, own in truth]
    report("grouped, and named", "{:.1%}, {:.1%}".format(*np.mean(results, axis=0)))


def _overlap(a: np.ndarray, b: list[float]) -> float:
    shared = np.maximum(0, np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).prod()
    return shared / (
        np.subtract(a[2:], a[:2]).prod() + np.subtract(b[2:], b[:2]).prod() - shared + 1e-9
    )


BENCHMARKS = (accuracy, methods, unknown, speed, flowcharts, scenes)
