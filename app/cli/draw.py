"""The commands that draw: generate, complete, vary and interpolate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain, count, tee
from typing import Annotated, Any

from typer import Argument, Option

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.inference.artist import CANDIDATES, TEMPERATURE, Style
from sketchrnn.inference.runtime import streamed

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
    style, artist = Style(temperature, candidates, seed), sketchrnn.load(model)
    for category in categories:
        artist.categories.require(category)
    drawn = _each(partial(artist.generate, n=n), categories, style)
    save(chain.from_iterable(drawn), output, each, animate, n * len(categories))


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
    style, artist = Style(temperature, candidates, seed), sketchrnn.load(model)
    finish = partial(artist.complete, n=n, category=category, unconditional=unconditional)

    def endings(inputs: Inputs) -> Iterator[Sketch]:
        asked, sketches = tee(inputs.read(file))
        for number, found, sketch in zip(count(1), _each(finish, asked, style), sketches):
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
    style, artist = Style(temperature, candidates, seed), sketchrnn.load(model)

    def redraw(sketch: Sketch, temperature: float, **rest: Any) -> list[Sketch]:
        heats = SWEEP if sweep else [temperature]
        redrawn = (artist.vary(sketch, n, category=category, temperature=t, **rest) for t in heats)
        return list(chain.from_iterable(redrawn))

    with Inputs(output) as inputs:
        save(chain.from_iterable(_each(redraw, inputs.read(file), style)), output, each, animate, n)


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
    style, artist = Style(temperature, candidates, seed), sketchrnn.load(model)
    ends = next(sketchrnn.read(first)), next(sketchrnn.read(last))
    save(artist.interpolate(*ends, n, **asdict(style)), output, each, animate)


def _each(
    draw: Callable[..., list[Sketch]], subjects: Iterable[object], style: Style
) -> Iterator[list[Sketch]]:
    """On every core. Each subject has a seed of its own; the first has the one that was given."""

    def one(job: tuple[int, object]) -> list[Sketch]:
        number, subject = job
        seed = None if style.seed is None else style.seed + (number << 32)
        return draw(subject, **asdict(style) | {"seed": seed})

    return streamed(one, enumerate(subjects))
