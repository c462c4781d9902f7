"""What commands read, write and say."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

import sketchrnn
from sketchrnn.formats import registry
from sketchrnn.formats.writing import write_each

BAD_INPUT = 2  # exit code


def printable(text: str) -> str:
    """Keeps a name from a file to one line, and its control characters away from the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value))  # ASCII, so that it survives any terminal and any file name


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yields a function to call with a label, how much is done, and of how much. For terminals."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda label, done, total: bar.update(
            task, description=escape(printable(label)), completed=done, total=total
        )


class Inputs:
    """Reads a batch, reporting each bad record and going on. The block sets the exit code."""

    def __init__(self, output: str = "") -> None:
        self._output = Path(output).resolve()
        self._errors = 0

    def __enter__(self) -> "Inputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self._errors:
            raise typer.Exit(BAD_INPUT)

    def read(self, *paths: Path, lines: registry.Lines | None = None) -> Iterator[sketchrnn.Sketch]:
        """Ends the command if there turns out to be nothing good, before anything is written."""
        found = False
        # Writing over a file would lose its bad records, so then the first one stops everything.
        in_place = self._output.is_file() and self._output in (path.resolve() for path in paths)
        on_error = None if in_place else self.report
        for sketch in sketchrnn.read(*paths, on_error=on_error, lines=lines):
            found = True
            yield sketch
        if not found:
            raise typer.Exit(BAD_INPUT)

    def report(self, error: sketchrnn.InputError) -> None:
        self._errors += 1
        say(f"error: {error}")


def save(
    sketches: Iterable[sketchrnn.Sketch], output: str, each: str, animate: bool, least: int = 1
) -> None:
    """`least` is how many there are sure to be, so that too many are refused before any is made."""
    if output.endswith(("/", os.sep)) or Path(output).is_dir():
        write_each(sketches, output, each, animate=animate)
    else:
        registry.check_room(Path(output), least)
        sketchrnn.write(sketches, output, animate=animate)
