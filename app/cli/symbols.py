"""The commands for people's own symbols: teach and find."""

from pathlib import Path
from typing import Annotated

from typer import Option

import sketchrnn
from sketchrnn.spec.archive import check_replaceable
from sketchrnn.symbols.features import METHODS

from . import options
from .console import Inputs, print_json, printable, say


def teach(
    paths: options.Paths,
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    method: Annotated[str, Option(help=f"The features: {', '.join(METHODS)}.")] = METHODS[0],
    any_rotation: Annotated[
        bool, Option("--any-rotation", help="A symbol is the same at any angle.")
    ] = False,
) -> None:
    """Build a recogniser from a few labelled drawings, or from labelled diagrams."""
    check_replaceable(output)
    with Inputs() as inputs:
        model = sketchrnn.teach(inputs.read(*paths), method, any_rotation)
        model.save(output)
        say(f"Wrote {output}: {len(model.categories)} categories, {len(model.examples):,} examples")


def find(
    files: options.Paths,
    json: options.Json = False,
    output: Annotated[
        Path | None, Option("-o", "--output", help="An SVG to write, with labelled boxes.")
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Locate and name every symbol in each diagram or scene."""
    from sketchrnn.symbols.boxes import write_boxes

    if output and output.suffix.lower() != ".svg":
        raise sketchrnn.InputError(f"{output}: the name must end in .svg; --json prints the data")
    finder, results = sketchrnn.load(model), []
    with Inputs() as inputs:
        for sketch in inputs.read(*files):
            symbols = sketchrnn.find(finder, sketch)
            if json:
                listed = [symbol._replace(p=round(symbol.p, 6))._asdict() for symbol in symbols]
                print_json({"source": sketch.source, "symbols": listed})
            elif not output:
                print(printable(sketch.source))
                for word, p, strokes, _ in symbols:
                    print(printable(f"  {word} {p:.0%}: strokes {' '.join(map(str, strokes))}"))
            if output:
                results.append((sketch, symbols))
        if output:
            write_boxes(results, output)
