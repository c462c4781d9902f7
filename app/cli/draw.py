"""The commands that draw: generate, complete, vary and interpolate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from typer import Argument, Option

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.formats import registry
from sketchrnn.inference.best_of_n import check_count
from sketchrnn.inference.completion import check_options
from sketchrnn.parallel import chunks

from . import options
from .console import say
from .inputs import Inputs
from .options import Sampling
from .outputs import Destination

SWEEP = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)

_AT_ONCE = 1024  # results
_STEPS, _FRAMES = 8, 24  # of an interpolation on a sheet, and in a GIF

Subject = TypeVar("Subject")


def generate(
    categories: Annotated[list[str], Argument(help="What to draw; `info` lists the categories.")],
    out: Destination,
    sampling: Sampling,
    n: Annotated[int, Option("-n", help="Drawings of each category.")] = 1,
    model: options.ModelPath = None,
) -> None:
    """Draw new sketches."""
    loaded = sketchrnn.load(model)
    for category in categories:
        loaded.categories.require(category)
    out.prepare(n * len(categories))
    drawn = _each(partial(loaded.generate, n=n), categories, n, sampling)
    out.save(sketch for _, own in drawn for sketch in own)


def complete(
    file: options.File,
    out: Destination,
    sampling: Sampling,
    inputs: Inputs,
    category: options.Category = None,
    n: Annotated[int, Option("-n", help="Endings of each drawing, best first.")] = 1,
    strokes: Annotated[int | None, Option(help="Add at most this many strokes.")] = None,
    size: Annotated[
        float | None,
        Option(help="How large the drawing will be, in its own units.", show_default="guessed"),
    ] = None,
    insist: Annotated[bool, Option("--insist", help="Add to one that looks finished too.")] = False,
    pen: Annotated[
        Literal["down", "up"] | None,
        Option(help="Whether the last stroke is still being drawn.", show_default="guessed"),
    ] = None,
    unconditional: Annotated[
        bool, Option("--unconditional", help="Keep z from a decoder that takes it: the paper's.")
    ] = False,
    model: options.ModelPath = None,
) -> None:
    """Finish each drawing in a file. Its own strokes stay as they are."""
    check_options(pen, strokes, size)
    out.prepare(n, inputs, [file])
    how: dict[str, Any] = {"strokes": strokes, "size": size, "insist": insist, "pen": pen}
    finish = partial(
        sketchrnn.load(model).complete, n=n, category=category, unconditional=unconditional, **how
    )
    sketches = inputs.read(file)

    def endings() -> Iterator[Sketch]:
        for number, (sketch, found) in enumerate(_each(finish, sketches, n, sampling), 1):
            if found[0] == sketch:
                say(f"{file}: drawing {number} looks finished ({found[0].word}); see --insist")
            yield from found

    with inputs:
        out.save(endings())


def vary(
    file: options.File,
    out: Destination,
    sampling: Sampling,
    inputs: Inputs,
    category: options.Category = None,
    n: Annotated[int, Option("-n", help="Variations of each drawing.")] = 1,
    sweep: Annotated[
        bool, Option("--sweep", help="Instead, one at each temperature from 0.01 to 1.")
    ] = False,
    model: options.ModelPath = None,
) -> None:
    """Redraw each drawing in a file, with variations or as another category."""
    if sweep and n != 1:
        raise sketchrnn.InputError("give -n or --sweep, not both")
    count = len(SWEEP) if sweep else n
    out.prepare(count, inputs, [file])
    loaded = sketchrnn.load(model)

    def redraw(sketches: list[Sketch], temperature: float, **rest: Any) -> list[Sketch]:
        heats = SWEEP if sweep else [temperature]
        rows = (loaded.vary(sketches, n, category=category, temperature=t, **rest) for t in heats)
        return [sketch for own in zip(*rows) for sketch in own]

    with inputs:
        drawn = (s for _, own in _each(redraw, inputs.read(file), count, sampling) for s in own)
        if sweep and registry.writer_for(out.name).picture and not out.is_folder:
            sheet, out.columns = list(drawn), out.columns or count
            out.save(sheet, [f"T = {t:g}" for t in SWEEP] * (len(sheet) // count))
        else:
            out.save(drawn)


def interpolate(
    first: options.File,
    last: options.File,
    out: Destination,
    sampling: Sampling,
    inputs: Inputs,
    n: Annotated[
        int | None,
        Option("-n", help="Drawings in the series.", show_default=f"{_STEPS}; {_FRAMES} in a GIF"),
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Turn the first drawing of one file into the first of another. A GIF shows it happening."""
    morph = registry.extension(out.name) == ".gif" and not out.is_folder
    n = (_FRAMES if morph else _STEPS) if n is None else n
    check_count(n, least=2)
    out.prepare(n, inputs, [first, last])
    with inputs:
        ends = inputs.read(first), inputs.read(last)
        start = next(ends[0])
        end = next(ends[0] if first == last and str(first) == "-" else ends[1], start)
        series = sketchrnn.load(model).interpolate(start, end, n, **asdict(sampling))
        labels = [f"{share:.0%} {series[-1].word}" for share in np.linspace(0, 1, n)]
        out.save(series, [series[0].word or "", *labels[1:-1], series[-1].word or ""], morph)


def _each(
    draw: Callable[..., list[Sketch]], subjects: Iterable[Subject], n: int, sampling: Sampling
) -> Iterator[tuple[Subject, list[Sketch]]]:
    """Pairs each subject with its `n` drawings, which are made in chunks that fit in memory."""
    check_count(n)
    for number, some in enumerate(chunks(subjects, max(1, _AT_ONCE // n))):
        seed = None if sampling.seed is None else sampling.seed + (number << 32)
        yield from zip(some, chunks(draw(some, **asdict(sampling) | {"seed": seed}), n))
