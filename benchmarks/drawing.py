"""What the bundled model draws. Its own recogniser judges, and also picks among candidates, so only
the figures for raw samples are free of that bias.
"""

from itertools import pairwise

import numpy as np

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.inference.artist import CANDIDATES
from sketchrnn.sketch.measure import chamfer, stroke_lengths
from sketchrnn.sketch.prepare import MODEL_POINTS

from .common import beginnings, displaced, drawings, report, timed, top1


def generating() -> None:
    """How many samples are recognised, out of 345 categories, and how much they differ."""
    model, people = sketchrnn.load(), {}
    for sketch in drawings():
        people.setdefault(sketch.word, []).append(sketch)
    between_people = np.mean([chamfer(*own[:2], 4) for own in people.values()])
    for name, count, candidates in (("raw", 8, 1), ("default", 2, CANDIDATES)):
        drawn = [
            model.generate(w, count, candidates=candidates, seed=n) for n, w in enumerate(people)
        ]
        every = [sketch for own in drawn for sketch in own]
        report(f"{name}: recognised", f"{top1(model, every):.1%}")
        variety = np.mean([chamfer(*own[:2], 4) for own in drawn]) / between_people
        report(f"{name}: distance between two, over people's", f"{variety:.0%}")
        overrun = np.mean([len(sketch.points) >= MODEL_POINTS for sketch in every])
        report(f"{name}: reach the length limit", f"{overrun:.1%}")


def completing() -> None:
    """Endings of the first half of each of about 340 drawings."""
    model, wholes = sketchrnn.load(), drawings()[:: len(drawings()) // 340]
    halves = beginnings(wholes, 0.5)
    for name, candidates in (("raw", 1), ("default", CANDIDATES)):
        endings = [
            model.complete(h, category=h.word, candidates=candidates, seed=0)[0] for h in halves
        ]
        report(f"{name}, category given: recognised", f"{top1(model, endings):.1%}")
    ink = np.array(
        [[stroke_lengths(s).sum() for s in three] for three in zip(halves, endings, wholes)]
    )
    added, remainder = (ink[:, 1:] - ink[:, :1]).T
    report(
        "ink added over the true remainder, median", f"{np.median(added / (remainder + 1e-9)):.2f}"
    )
    nines = [model.complete(half, 9, candidates=1, seed=0) for half in displaced(halves)]
    found = np.mean([half.word in {e.word for e in nine} for half, nine in zip(halves, nines)])
    report("true category among nine endings", f"{found:.1%}")
    alone = np.mean([model.complete(whole, candidates=1, seed=0) == [whole] for whole in wholes])
    report("finished drawings left alone", f"{alone:.1%}")
    for share in (0.1, 0.25, 0.5):
        parts = beginnings(wholes, share)
        sizes = [model.complete(p, category=p.word, candidates=1, seed=0)[0].size for p in parts]
        error = np.median(np.abs(np.divide(sizes, [whole.size for whole in wholes]) - 1))
        report(f"median error in final size, {share:.0%} drawn", f"{error:.0%}")
    nine = np.median([timed(lambda h=half: model.complete(h, 9)) for half in halves[::20]])
    report("nine endings, median", f"{nine * 1000:.0f} ms")


def varying() -> None:
    """How often a redrawing is nearer to its original than to another drawing of the category."""
    model, sample = sketchrnn.load(), drawings()
    pairs: list[tuple[Sketch, Sketch]] = list(pairwise(sample))[:: len(sample) // 340]
    pairs = [(a, b) for a, b in pairs if a.word == b.word]
    for name, candidates in (("raw", 1), ("default", CANDIDATES)):
        redrawn = [
            model.vary(a, temperature=0.1, candidates=candidates, seed=0)[0] for a, _ in pairs
        ]
        nearer = np.mean([chamfer(r, a, 4) < chamfer(r, b, 4) for r, (a, b) in zip(redrawn, pairs)])
        report(f"{name}: nearer to its own", f"{nearer:.1%}")
    others = [
        model.vary(a, category=pairs[n - 100][0].word, seed=0)[0] for n, (a, _) in enumerate(pairs)
    ]
    report("as another category: recognised as that", f"{top1(model, others):.1%}")


BENCHMARKS = (generating, completing, varying)
