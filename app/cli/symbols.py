"""The commands for people's own symbols: teach and find."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

import sketchrnn
from sketchrnn.files import check_output
from sketchrnn.symbols.features import METHODS
from sketchrnn.symbols.taught import MAX_EXAMPLES

from .. import records
from . import options
from .console import numbered, print_json, printable, progress_bar, say, subject
from .inputs import Inputs
from .outputs import Look


def teach(
    paths: options.Paths,
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    inputs: Inputs,
    method: Annotated[str, Option(help=f"The features: {', '.join(METHODS)}.")] = METHODS[0],
    any_rotation: Annotated[
        bool, Option("--any-rotation", help="A symbol is the same at any angle.")
    ] = False,
    force: options.Force = False,
) -> None:
    """Build a recogniser from a few labelled drawings, or from labelled diagrams."""
    check_output(output, paths, force, is_model=True)
    with inputs, progress_bar() as advance:
        advance("reading examples", 0, None)
        examples = list(islice(inputs.read(*paths), MAX_EXAMPLES + 1))
        advance(f"learning from {len(examples):,} examples", 0, None)
        model = sketchrnn.teach(examples, method, any_rotation)
        model.save(output, force=force)
        say(f"Wrote {output}: {len(model.categories)} categories, {len(model.examples):,} examples")


def find(
    files: options.Paths,
    inputs: Inputs,
    look: Look,
    json: options.Json = False,
    output: Annotated[
        Path | None, Option("-o", "--output", help="An SVG to write, with labelled boxes.")
    ] = None,
    force: options.Force = False,
    model: options.ModelPath = None,
) -> None:
    """Locate and name every symbol in each diagram or scene."""
    from sketchrnn.symbols.boxes import write_boxes

    if output and output.suffix.lower() != ".svg":
        raise sketchrnn.InputError(f"{output}: the name must end in .svg; --json prints the data")
    finder, results = sketchrnn.load(model), []
    page = look.options()
    inputs.protect(output, force)

    def found() -> Iterator[tuple[sketchrnn.Sketch, list[sketchrnn.Symbol]]]:
        for sketch in sketches:
            try:
                yield sketch, sketchrnn.find(finder, sketch)
            except sketchrnn.InputError as error:
                inputs.report(sketchrnn.InputError(f"{sketch.source}: {error}"))

    with inputs:
        sketches = inputs.read(*files)
        for sketch, symbols, number in numbered(found()):
            if json:
                listed = [symbol._replace(p=round(symbol.p, 6))._asdict() for symbol in symbols]
                print_json({**records.subject(sketch, number), "symbols": listed})
            elif not output:
                print(printable(subject(sketch, number)))
                for word, p, strokes, _ in symbols:
                    print(printable(f"  {word} {p:.0%}: strokes {' '.join(map(str, strokes))}"))
            if output:
                results.append((sketch, symbols))
        if output and results:
            write_boxes(results, output, page)
