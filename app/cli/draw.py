"""The commands that draw: generate, complete, vary and interpolate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.inference.best_of_n import CANDIDATES, TEMPERATURE, SamplingOptions, check_count
from sketchrnn.parallel import chunks

from . import options
from .console import Inputs, save, say

SWEEP = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)

_AT_ONCE = 1024  # results

Subject = TypeVar("Subject")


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
    style, loaded = SamplingOptions(temperature, candidates, seed), sketchrnn.load(model)
    for category in categories:
        loaded.categories.require(category)
    drawn = _each(partial(loaded.generate, n=n), categories, n, style)
    save((sketch for _, own in drawn for sketch in own), output, each, animate, n * len(categories))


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
    style, loaded = SamplingOptions(temperature, candidates, seed), sketchrnn.load(model)
    finish = partial(loaded.complete, n=n, category=category, unconditional=unconditional)

    def endings(inputs: Inputs) -> Iterator[Sketch]:
        for number, (sketch, found) in enumerate(_each(finish, inputs.read(file), n, style), 1):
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
    style, loaded = SamplingOptions(temperature, candidates, seed), sketchrnn.load(model)

    def redraw(sketches: list[Sketch], temperature: float, **rest: Any) -> list[Sketch]:
        heats = SWEEP if sweep else [temperature]
        rows = (loaded.vary(sketches, n, category=category, temperature=t, **rest) for t in heats)
        return [sketch for own in zip(*rows) for sketch in own]

    count = len(SWEEP) if sweep else n
    with Inputs(output) as inputs:
        drawn = _each(redraw, inputs.read(file), count, style)
        save((sketch for _, own in drawn for sketch in own), output, each, animate, count)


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
    style, loaded = SamplingOptions(temperature, candidates, seed), sketchrnn.load(model)
    ends = next(sketchrnn.read(first)), next(sketchrnn.read(last))
    save(loaded.interpolate(*ends, n, **asdict(style)), output, each, animate)


def _each(
    draw: Callable[..., list[Sketch]], subjects: Iterable[Subject], n: int, style: SamplingOptions
) -> Iterator[tuple[Subject, list[Sketch]]]:
    """Pairs each subject with its `n` drawings, which are made in lots that fit in memory."""
    check_count(n)
    for number, some in enumerate(chunks(subjects, max(1, _AT_ONCE // n))):
        seed = None if style.seed is None else style.seed + (number << 32)
        yield from zip(some, chunks(draw(some, **asdict(style) | {"seed": seed}), n))
