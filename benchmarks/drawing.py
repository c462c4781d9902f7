"""What the bundled model draws, as a judge that had no part in it sees it.

SKETCHRNN_MODEL names another model to measure. Every figure is at the default temperature unless it
says otherwise; "raw" is one candidate.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

import sketchrnn
from sketchrnn import Model, Sketch
from sketchrnn.inference.best_of_n import CANDIDATES
from sketchrnn.inference.selection import silhouettes
from sketchrnn.parallel import chunks, in_parallel
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer, crossings, resample, stroke_lengths
from sketchrnn.sketch.prepare import MODEL_POINTS, prepare

from .common import beginnings, data, displaced, drawings, measured_model, report
from .judge import recognised

ANIMALS = [
    "bear",
    "cat",
    "cow",
    "dog",
    "elephant",
    "frog",
    "horse",
    "lion",
    "monkey",
    "mouse",
    "owl",
    "pig",
    "rabbit",
    "sheep",
]

_SETTINGS = (("raw", 1), ("default", CANDIDATES))


def _share(sketches: list[Sketch]) -> str:
    return f"{recognised(sketches).mean():.1%}"


def _by_word() -> dict[str, list[Sketch]]:
    people = defaultdict(list)
    for sketch in drawings():
        people[sketch.word].append(sketch)
    return people


def _spread(count: int) -> list[Sketch]:
    return drawings()[:: len(drawings()) // count]


def generating() -> None:
    """How many samples are recognised, out of 345 categories; their variety and their crossings."""
    model, people = measured_model(), _by_word()
    report("people: recognised", _share(drawings()[::4]))
    between_people = np.mean([chamfer(*own[:2], 4) for own in people.values()])
    for (name, candidates), count in zip(_SETTINGS, (8, 4)):
        every = model.generate(list(people), count, candidates=candidates, seed=0)
        report(f"{name}: recognised", _share(every))
        variety = np.mean([chamfer(own[0], own[-1], 4) for own in chunks(every, count)])
        report(f"{name}: distance between two, over people's", f"{variety / between_people:.0%}")
        overrun = np.mean([len(sketch.points) >= MODEL_POINTS for sketch in every])
        report(f"{name}: reach the length limit", f"{overrun:.1%}")
    loose = model.generate(list(people), 8, candidates=1, temperature=1, seed=0)
    report("raw at temperature 1: recognised", _share(loose))
    ours, theirs = (
        crossings(prepare(Batch.of(animals))).clip(max=20).mean()
        for animals in (
            model.generate(ANIMALS, 50, candidates=1, seed=0),
            [s for w in ANIMALS for s in people[w]],
        )
    )
    report("raw animals' crossings, over people's", f"{ours / theirs:.2f}")


def likelihood() -> None:
    """Nats a point of people's drawings, told only the category."""
    sample = drawings()[::4]
    nats = -measured_model().log_likelihood(sample, [sketch.word for sketch in sample]).sum()
    report("nats a point", f"{nats / len(prepare(Batch.of(sample)).points):.3f}")


def copying() -> None:
    """How near samples and unseen drawings are to their nearest training drawing, in px of 255.

    The nearest are shortlisted by silhouette. A tidy drawing is nearer than a scruffy one to other
    tidy ones without copying any, so samples are also compared with drawings that were not learnt.
    """
    model, people, gaps = measured_model(), _by_word(), defaultdict(list)

    def nearest(sketches: list[Sketch], known: list[Sketch]) -> list[float]:
        looks = silhouettes(Batch.of(sketches)) @ silhouettes(Batch.of(known)).T
        shortlists = np.argsort(-looks, axis=1)[:, :5]
        return [min(chamfer(s, known[i], 5) for i in row) for s, row in zip(sketches, shortlists)]

    for word in list(people)[::15]:
        train = list(sketchrnn.read(data(f"quickdraw/train/{word}.bin.gz")))
        samples, unseen = model.generate(word, 20, seed=0), people[word]
        gaps["samples to training"] += nearest(samples, train)
        gaps["unseen drawings to training"] += nearest(unseen[:20], train)
        gaps["samples to as few training as unseen"] += nearest(samples, train[: len(unseen)])
        gaps["samples to unseen"] += nearest(samples, unseen)
    for name, found in gaps.items():
        report(f"{name}: median, least", f"{np.median(found):.1f}, {min(found):.1f}")


def completing() -> None:
    """Endings of the first part of each of about 340 drawings."""
    model, wholes = measured_model(), _spread(340)
    halves = beginnings(wholes, 0.5)
    report("halves as they are: recognised", _share(halves))
    for name, candidates in _SETTINGS:
        endings = ended(model, halves, candidates)
        report(f"{name}, category given: recognised", _share(endings))
    mixed = augment.scramble(Batch.of(halves), np.random.default_rng(0), np.ones(len(halves), bool))
    shuffled = [Sketch(s.strokes, half.word) for s, half in zip(mixed.sketches(), halves)]
    report("default, the start shuffled and reversed", _share(ended(model, shuffled)))
    for name, starts in (
        ("half", halves),
        ("three-quarter", beginnings(wholes, 0.75)),
        ("whole", wholes),
    ):
        same = [a == b for a, b in zip(model.complete(starts, candidates=1, seed=0), starts)]
        report(f"{name} drawings returned unchanged", f"{np.mean(same):.1%}")
    spoilt = recognised(wholes) & ~recognised(
        [Sketch(e.strokes, w.word) for e, w in zip(model.complete(wholes, seed=0), wholes)]
    )
    report("whole drawings that it makes unrecognisable", f"{spoilt.mean():.1%}")

    starts = displaced(halves)
    nines = list(chunks(model.complete(starts, 9, seed=0), 9))
    idle = [sum(ending == start for ending in nine) for start, nine in zip(starts, nines)]
    report("of nine endings, those that add nothing", f"{np.mean(idle):.2f}")
    judged = recognised([Sketch(e.strokes, s.word) for s, nine in zip(starts, nines) for e in nine])
    report(
        "one of nine is judged the true category", f"{judged.reshape(-1, 9).any(axis=1).mean():.1%}"
    )


def restoring() -> None:
    """With a middle stroke taken out (6% to 30% of the ink), how often most of it comes back."""
    rng, starts, removed = np.random.default_rng(0), [], []
    for sketch in _spread(700):
        shares = stroke_lengths(sketch) / max(stroke_lengths(sketch).sum(), 1)
        if len(found := 1 + np.flatnonzero((shares[1:-1] >= 0.06) & (shares[1:-1] <= 0.3))):
            strokes = sketch.strokes
            removed.append(resample(Sketch([strokes.pop(rng.choice(found))]), 2).points)
            starts.append(Sketch(strokes, sketch.word))
    back = []
    for start, ending, gone in zip(starts, ended(measured_model(), starts), removed):
        added = ending.strokes[len(start.ends) :]
        near = added and KDTree(resample(Sketch(added), 2).points).query(gone)[0] <= 15
        back.append(bool(added) and np.mean(near) > 0.5)
    report(f"put back within 15 px, of {len(back)}", f"{np.mean(back):.1%}")


def ended(model: Model, starts: list[Sketch], candidates: int = CANDIDATES) -> list[Sketch]:
    """Each as its own category."""

    def end(seed: int) -> Sketch:
        start = starts[seed]
        return model.complete(start, category=start.word, candidates=candidates, seed=seed)[0]

    return in_parallel(end, range(len(starts)))


def varying() -> None:
    """How often a raw redrawing is nearer to its original than to another of the category."""
    model, sample = measured_model(), drawings()
    pairs = [(a, b) for a, b in list(pairwise(sample))[:: len(sample) // 340] if a.word == b.word]
    redrawn = model.vary([a for a, _ in pairs], candidates=1, seed=0)
    nearer = np.mean([chamfer(r, a, 4) < chamfer(r, b, 4) for r, (a, b) in zip(redrawn, pairs)])
    report("raw: nearer to its own", f"{nearer:.1%}")


BENCHMARKS = (generating, likelihood, copying, completing, restoring, varying)
