"""`sketchrnn recognize`."""

from typing import Annotated

from typer import Option

import sketchrnn

from .. import records
from . import options
from .console import numbered, print_json, printable, subject
from .inputs import Inputs


def recognize(
    files: options.Paths,
    inputs: Inputs,
    top: Annotated[int, Option(help="How many guesses.")] = 5,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Expect beginnings of drawings, as the pad does.")
    ] = False,
    json: options.Json = False,
    model: options.ModelPath = None,
) -> None:
    """Guess what each drawing is."""
    recognizer = sketchrnn.load(model)
    with inputs:
        results = recognizer.recognize_all(inputs.read(*files), top, unfinished=unfinished)
        for sketch, guesses, number in numbered(results):
            if json:
                print_json(records.recognition(sketch, guesses, number))
            else:
                text = "(not sure) " * guesses.unknown + ", ".join(
                    f"{w} {p:.0%}" for w, p in guesses
                )
                print(printable(f"{subject(sketch, number)}: {text}"))
