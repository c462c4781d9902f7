"""What commands say."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import TypeVar

from sketchrnn import Sketch

BAD_INPUT = 2  # exit code

Result = TypeVar("Result")


def printable(text: str) -> str:
    """Keeps a name from a file to one line, and its control characters away from the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value))  # ASCII, so that it survives any terminal and any file name


def numbered(
    results: Iterable[tuple[Sketch, Result]],
) -> Iterator[tuple[Sketch, Result, int | None]]:
    """Adds each drawing's number among the good ones of its file, where that has several."""
    number = 0
    for this, after in pairwise(chain(results, [None])):
        assert this is not None
        number, more = number + 1, after is not None and after[0].source == this[0].source
        yield *this, number if more or number > 1 else None
        number *= more


def subject(sketch: Sketch, number: int | None) -> str:
    return f"{sketch.source}, drawing {number} ({sketch.word})" if number else sketch.source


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
