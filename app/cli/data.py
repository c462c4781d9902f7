"""The commands that move drawings about: convert and download."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn
from sketchrnn.formats.reading import only_recognized

from . import options
from .console import progress_bar, say
from .inputs import Inputs
from .outputs import Destination


def convert(
    files: options.Paths,
    out: Destination,
    inputs: Inputs,
    simplify: Annotated[
        bool, Option("--simplify", help="Apply Google's recipe: 0 to 255, few points.")
    ] = False,
    recognized_only: options.RecognizedOnly = False,
) -> None:
    """Convert drawings from one format to another, tracing pictures into strokes."""
    out.prepare(1, inputs, files)
    with inputs:
        sketches = inputs.read(*files)
        if recognized_only:
            sketches = only_recognized(sketches, say)
        out.save(map(sketchrnn.simplify, sketches) if simplify else sketches, by_source=True)


def download(
    categories: Annotated[list[str], Argument(help="Quick, Draw! categories, or 'all'.")],
    output: Annotated[Path, Option("-o", "--output", help="The folder to put them in.")],
    limit: Annotated[int | None, Option(help="Stop after this many drawings of each.")] = None,
    kind: Annotated[str, Option(help="simplified, raw, binary or npz.")] = "simplified",
    base_url: Annotated[
        str | None, Option(help="A mirror of the bucket.", show_default="Google's")
    ] = None,
    force: options.Force = False,
) -> None:
    """Fetch Quick, Draw! drawings. Run it again to go on after an interruption."""
    from sketchrnn import download as bucket

    known = sketchrnn.load().categories
    names = known if categories == ["all"] else [known[known.require(c)] for c in categories]
    for name in names:
        with progress_bar() as advance:
            source = base_url or bucket.BASE_URL
            path = bucket.download(name, output, kind, limit, source, partial(advance, name), force)
        say(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
