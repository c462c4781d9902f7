"""`sketchrnn recognize`."""

from typing import Annotated

from typer import Option

import sketchrnn

from . import options
from .console import Inputs, print_json, printable


def recognize(
    files: options.Paths,
    top: Annotated[int, Option(help="How many guesses.")] = 5,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Expect beginnings of drawings, as the pad does.")
    ] = False,
    json: options.Json = False,
    model: options.ModelPath = None,
) -> None:
    """Guess what each drawing is."""
    recognizer = sketchrnn.load(model)
    with Inputs() as inputs:
        sketches = inputs.read(*files)
        for sketch, guesses in recognizer.recognize_all(sketches, top, unfinished=unfinished):
            if json:
                listed = [{"word": word, "p": round(p, 6)} for word, p in guesses]
                print_json({"source": sketch.source, "guesses": listed, "unknown": guesses.unknown})
            else:
                text = ", ".join(f"{word} {p:.0%}" for word, p in guesses)
                print(printable(f"{sketch.source}: {'(not sure) ' * guesses.unknown}{text}"))
