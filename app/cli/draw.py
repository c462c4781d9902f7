"""The commands that draw: generate, complete, vary and interpolate."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from typing import Annotated, Any

from typer import Argument, Option

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.inference.artist import CANDIDATES, TEMPERATURE, Style

from . import options
from .console import Inputs, save, say

SWEEP = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def generate(
    categories: Annotated[list[str], Argument(help="What to draw.")],
    output: options.Output,
    n: Annotated[int, Option("-n", help="Drawings of each category.")] = 1,
    model: options.ModelPath = None,
    temperature: options.Temperature = TEMPERATURE,
    candidates: options.Candidates = CANDIDATES,
    seed: options.Seed = None,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Draw new sketches."""
    styles, artist = _styles(temperature, candidates, seed), sketchrnn.load(model)
    for category in categories:
        artist.categories.require(category)
    drawn = (s for name in categories for s in artist.generate(name, n, **next(styles)))
    save(drawn, output, each, animate, n * len(categories))


def complete(
    file: options.File,
    output: options.Output,
    category: options.Category = None,
    unconditional: Annotated[
        bool, Option("--unconditional", help="Use the decoder alone, without z.")
    ] = False,
    n: Annotated[int, Option("-n", help="Endings of each drawing, best first.")] = 1,
    model: options.ModelPath = None,
    temperature: options.Temperature = TEMPERATURE,
    candidates: options.Candidates = CANDIDATES,
    seed: options.Seed = None,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Finish each drawing in a file. Its own strokes stay as they are."""
    styles, artist = _styles(temperature, candidates, seed), sketchrnn.load(model)

    def endings(inputs: Inputs) -> Iterator[Sketch]:
        for number, sketch in enumerate(inputs.read(file), 1):
            found = artist.complete(
                sketch, n, category=category, unconditional=unconditional, **next(styles)
            )
            if found[0] == sketch:
                say(
                    f"{file}: drawing {number} looks like a finished {found[0].word}; left as it is"
                )
            yield from found

    with Inputs(output) as inputs:
        save(endings(inputs), output, each, animate, n)


def vary(
    file: options.File,
    output: options.Output,
    category: options.Category = None,
    n: Annotated[int, Option("-n", help="Variations of each drawing.")] = 1,
    sweep: Annotated[
        bool, Option("--sweep", help="Instead, one at each temperature from 0.01 to 1.")
    ] = False,
    model: options.ModelPath = None,
    temperature: options.Temperature = TEMPERATURE,
    candidates: options.Candidates = CANDIDATES,
    seed: options.Seed = None,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Redraw each drawing in a file, with variations or as another category."""
    if sweep and n != 1:
        raise sketchrnn.InputError("give -n or --sweep, not both")
    styles, artist = _styles(temperature, candidates, seed), sketchrnn.load(model)
    with Inputs(output) as inputs:
        variations = (
            variation
            for sketch in inputs.read(file)
            for heat in (SWEEP if sweep else [temperature])
            for variation in artist.vary(
                sketch, n, category=category, **dict[str, Any](next(styles), temperature=heat)
            )
        )
        save(variations, output, each, animate, n)


def interpolate(
    first: options.File,
    last: options.File,
    output: options.Output,
    n: Annotated[int, Option("-n", help="Drawings in the series.")] = 8,
    model: options.ModelPath = None,
    temperature: options.Temperature = TEMPERATURE,
    candidates: options.Candidates = CANDIDATES,
    seed: options.Seed = None,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Turn the first drawing of one file into the first of another, step by step."""
    styles, artist = _styles(temperature, candidates, seed), sketchrnn.load(model)
    ends = next(sketchrnn.read(first)), next(sketchrnn.read(last))
    save(artist.interpolate(*ends, n, **next(styles)), output, each, animate)


def _styles(temperature: float, candidates: int, seed: int | None) -> Iterator[dict[str, Any]]:
    """Sampling arguments for one call after another. The first has `seed`, as the API would."""
    style = asdict(Style(temperature, candidates, seed))
    return (style | {"seed": None if seed is None else seed + (call << 32)} for call in count())
