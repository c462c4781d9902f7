"""The commands that move drawings about: convert and download."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn
from sketchrnn.formats.reading import only_recognized

from . import options
from .console import Inputs, progress_bar, save, say


def convert(
    files: options.Paths,
    output: options.Output,
    simplify: Annotated[
        bool, Option("--simplify", help="Apply Google's recipe: 0 to 255, few points.")
    ] = False,
    recognized_only: options.RecognizedOnly = False,
    animate: options.Animate = False,
    each: options.Each = "svg",
) -> None:
    """Convert drawings from one format to another, tracing pictures into strokes."""
    with Inputs(output) as inputs:
        sketches = inputs.read(*files)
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
        with progress_bar(name) as advance:
            path = bucket.download(name, output, kind, limit, base_url or bucket.BASE_URL, advance)
        say(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
