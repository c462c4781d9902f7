"""The commands that move drawings about: convert and download."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn
from sketchrnn.formats.reading import only_recognized
from sketchrnn.formats.registry import Lines

from . import options
from .console import Inputs, progress_bar, save, say


def convert(
    files: options.Paths,
    output: options.Output,
    simplify: Annotated[
        bool, Option("--simplify", help="Apply Google's recipe: 0 to 255, few points.")
    ] = False,
    lines: Annotated[
        Lines | None,
        Option(
            help="What to trace in a picture: a drawing's ink, all of a photo's edges, or only its "
            "subject's.",
            show_default="ink or salient, by its look",
        ),
    ] = None,
    recognized_only: options.RecognizedOnly = False,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Convert drawings from one format to another, tracing pictures into strokes."""
    with Inputs(output) as inputs:
        sketches = inputs.read(*files, lines=lines)
        if recognized_only:
            sketches = only_recognized(sketches, say)
        save(map(sketchrnn.simplify, sketches) if simplify else sketches, output, each, animate)


def download(
    categories: Annotated[list[str], Argument(help="Quick, Draw! categories, or 'all'.")],
    output: Annotated[Path, Option("-o", "--output", help="The folder to put them in.")],
    limit: Annotated[int | None, Option(help="Stop after this many drawings of each.")] = None,
    kind: Annotated[str, Option(help="simplified, raw, binary or npz.")] = "simplified",
    base_url: Annotated[
        str | None, Option(help="A mirror of the bucket.", show_default="Google's")
    ] = None,
) -> None:
    """Fetch Quick, Draw! drawings. Run it again to go on after an interruption."""
    from sketchrnn import download as bucket

    known = sketchrnn.load().categories
    names = known if categories == ["all"] else [known[known.require(c)] for c in categories]
    for name in names:
        with progress_bar() as advance:
            source = base_url or bucket.BASE_URL
            path = bucket.download(name, output, kind, limit, source, partial(advance, name))
        say(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
