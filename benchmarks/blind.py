"""Comparing drawings by eye, blind. SKETCHRNN_SHEETS names a folder for the sheets.

The first run of a comparison writes sheets of numbered pairs, both sides at one size and line width
and in random order, and keeps the key to itself. Look at them, and for each pair write L or R in
NAME.txt for the one that a person would rather keep. The second run scores those. Set
SKETCHRNN_SEED to new pairs whenever the model has been changed in the light of old ones.
"""

import json
import os
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.stats import binomtest

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.parallel import chunks
from sketchrnn.sketch.render import portrait

from .common import beginnings, data, drawings, measured_model, report, setting
from .drawing import ended

PAIRS = 208

_SEED = int(os.environ.get("SKETCHRNN_SEED", "0"))
_SIDE, _ACROSS, _DOWN = 104, 6, 9  # px; pairs on a sheet


def _compare(name: str, ours: list[Sketch], theirs: list[Sketch]) -> None:
    folder = Path(setting("SKETCHRNN_SHEETS"))
    key, choices = folder / f".{name}.key", folder / f"{name}.txt"
    if choices.exists():
        sides, chosen = json.loads(key.read_text()), re.findall("[LR]", choices.read_text())
        wins = sum(a == b for a, b in zip(sides, chosen, strict=True))
        low, high = binomtest(wins, len(sides)).proportion_ci()
        report("ours preferred; 95% interval", f"{wins} of {len(sides)}; {low:.0%} to {high:.0%}")
        return
    folder.mkdir(parents=True, exist_ok=True)
    sides = np.random.default_rng().choice(["L", "R"], len(ours)).tolist()
    key.write_text(json.dumps(sides))
    pairs = [(a, b) if side == "L" else (b, a) for a, b, side in zip(ours, theirs, sides)]
    width, height = 2 * _SIDE + 34, _SIDE + 16
    for page, some in enumerate(chunks(enumerate(pairs, 1), _ACROSS * _DOWN), 1):
        sheet = Image.new("RGB", (_ACROSS * width, _DOWN * height), "#ddd")
        for index, (number, pair) in enumerate(some):
            left, top = index % _ACROSS * width, index // _ACROSS * height
            ImageDraw.Draw(sheet).text((left + 2, top + 2), f"{number} {pair[0].word}", "black")
            for side, sketch in enumerate(pair):
                sheet.paste(portrait(sketch, _SIDE), (left + side * (_SIDE + 2), top + 15))
        sheet.save(folder / f"{name}_{page}.png")
    report("now write your choices in", choices)


def _against_google(name: str, candidates: int) -> None:
    """Google's samples are drawn as curves too, so that the smoothing gives neither side away."""
    model, rng = measured_model(), np.random.default_rng(_SEED)
    every = list(sketchrnn.read(data("magenta/samples.ndjson.gz")))
    theirs = [every[index] for index in rng.permutation(len(every))[:PAIRS]]
    for sketch in theirs:
        sketch.word, sketch.generated = (
            model.categories[model.categories.require(sketch.word)],
            len(sketch.ends),
        )
    _compare(
        name, model.generate([s.word for s in theirs], candidates=candidates, seed=_SEED), theirs
    )


def defaults() -> None:
    """Our best of eight beside raw samples of Google's single-category models."""
    _against_google("defaults", 8)


def raw() -> None:
    """Our raw samples beside Google's."""
    _against_google("raw", 1)


def endings() -> None:
    """Endings of the same half drawings, beside those of the model that SKETCHRNN_OTHER names."""
    chosen = np.random.default_rng(_SEED).permutation(len(drawings()))[:PAIRS]
    starts = beginnings([drawings()[index] for index in chosen], 0.5)
    other = sketchrnn.load(setting("SKETCHRNN_OTHER"))
    _compare("endings", ended(measured_model(), starts), ended(other, starts))


BENCHMARKS = (defaults, raw, endings)
