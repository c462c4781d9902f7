"""What the bundled model draws, as a judge that had no part in it sees it."""

from itertools import combinations, pairwise

import numpy as np

import sketchrnn
from sketchrnn import Model, Sketch
from sketchrnn.inference.best_of_n import CANDIDATES
from sketchrnn.parallel import chunks, in_parallel
from sketchrnn.sketch.measure import chamfer, stroke_lengths
from sketchrnn.sketch.prepare import MODEL_POINTS

from .common import beginnings, data, displaced, drawings, report, timed
from .judge import recognised

_SETTINGS = (("raw", 1), ("default", CANDIDATES))


def _share(sketches: list[Sketch]) -> str:
    return f"{recognised(sketches).mean():.1%}"


def _overrun(sketches: list[Sketch]) -> str:
    return f"{np.mean([len(sketch.points) >= MODEL_POINTS for sketch in sketches]):.1%}"


def generating() -> None:
    """How many samples are recognised, out of 345 categories, and how much they differ."""
    model, people = sketchrnn.load(), {}
    for sketch in drawings():
        people.setdefault(sketch.word, []).append(sketch)
    report("people: recognised", _share(drawings()[::4]))
    between_people = np.mean([chamfer(*own[:2], 4) for own in people.values()])
    for (name, candidates), count in zip(_SETTINGS, (8, 4)):
        every = model.generate(list(people), count, candidates=candidates, seed=0)
        report(f"{name}: recognised", _share(every))
        gaps = [chamfer(own[0], own[-1], 4) for own in chunks(every, count)]
        variety = np.mean(gaps) / between_people
        report(f"{name}: distance between two, over people's", f"{variety:.0%}")
        report(f"{name}: reach the length limit", _overrun(every))
    for file in sorted(data("magenta").glob("*.gen.json")):
        google = sketchrnn.load(file)
        word, style = google.categories[0], {"candidates": 1, "seed": 0}
        shares = (_share(loaded.generate(word, 300, **style)) for loaded in (model, google))
        report(f"{word}, raw: ours, Google's", ", ".join(shares))


def completing() -> None:
    """Endings of the first half of each of about 340 drawings."""
    model, wholes = sketchrnn.load(), drawings()[:: len(drawings()) // 340]
    halves = beginnings(wholes, 0.5)
    report("halves as they are: recognised", _share(halves))
    for name, candidates in _SETTINGS:
        endings = _ended(model, halves, candidates)
        report(f"{name}, category given: recognised", _share(endings))
        report(f"{name}: reach the length limit", _overrun(endings))
    ink = np.array(
        [[stroke_lengths(s).sum() for s in three] for three in zip(halves, endings, wholes)]
    )
    added, remainder = (ink[:, 1:] - ink[:, :1]).T
    ratio = np.median(added / (remainder + 1e-9))
    report("ink added over the true remainder, median", f"{ratio:.2f}")
    report("the same endings on another start: recognised", _share(_pasted(halves, endings)))

    nines = chunks(model.complete(displaced(halves), 9, candidates=1, seed=0), 9)
    found = np.mean([half.word in {e.word for e in nine} for half, nine in zip(halves, nines)])
    report("true category among nine endings", f"{found:.1%}")
    alone = np.mean([a == b for a, b in zip(model.complete(wholes, candidates=1, seed=0), wholes)])
    report("finished drawings left alone", f"{alone:.1%}")
    for share in (0.1, 0.25, 0.5):
        sizes = [ending.size for ending in _ended(model, beginnings(wholes, share), 1)]
        error = np.median(np.abs(np.divide(sizes, [whole.size for whole in wholes]) - 1))
        report(f"median error in final size, {share:.0%} drawn", f"{error:.0%}")

    nines = []
    seconds = [timed(lambda h=h: nines.append(model.complete(h, 9))) for h in halves[::10]]
    gaps = [chamfer(a, b, 4) / a.size for nine in nines for a, b in combinations(nine, 2)]
    report("nine endings: distance between two, of their size", f"{np.median(gaps):.1%}")
    report("nine endings, median", f"{np.median(seconds) * 1000:.0f} ms")


def _ended(model: Model, starts: list[Sketch], candidates: int) -> list[Sketch]:
    """Each as its own category."""

    def end(seed: int) -> Sketch:
        start = starts[seed]
        return model.complete(start, category=start.word, candidates=candidates, seed=seed)[0]

    return in_parallel(end, range(len(starts)))


def _pasted(halves: list[Sketch], endings: list[Sketch]) -> list[Sketch]:
    """Each ending's new strokes, going on from the tip of another start of the same category."""
    others = {sketch.word: sketch for sketch in drawings()[1::2]}
    results = []
    for half, ending, other in zip(
        halves, endings, beginnings([others[h.word] for h in halves], 0.5)
    ):
        shift = other.points[-1] - half.points[-1]
        added = [stroke + shift for stroke in ending.strokes[len(half.ends) :]]
        results.append(Sketch([*other.strokes, *added], half.word))
    return results


def varying() -> None:
    """How often a redrawing is nearer to its original than to another drawing of the category."""
    model, sample = sketchrnn.load(), drawings()
    pairs: list[tuple[Sketch, Sketch]] = list(pairwise(sample))[:: len(sample) // 340]
    pairs = [(a, b) for a, b in pairs if a.word == b.word]
    for name, candidates in _SETTINGS:
        redrawn = model.vary([a for a, _ in pairs], temperature=0.1, candidates=candidates, seed=0)
        nearer = np.mean([chamfer(r, a, 4) < chamfer(r, b, 4) for r, (a, b) in zip(redrawn, pairs)])
        report(f"{name}: nearer to its own", f"{nearer:.1%}")
    others = in_parallel(
        lambda n: model.vary(pairs[n][0], category=pairs[n - 100][0].word, seed=n)[0],
        range(len(pairs)),
    )
    report("as another category: recognised as that", _share(others))


BENCHMARKS = (generating, completing, varying)
