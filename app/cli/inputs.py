"""Where a command's drawings come from."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sketchrnn import InputError, Sketch
from sketchrnn.files import check_output
from sketchrnn.formats import registry
from sketchrnn.formats.reading import OnError, Reader, Source, find_sources, only_sketches

from . import options
from .console import BAD_INPUT, say

STANDARD = Path("-")


@dataclass
class Inputs:
    """Reads a batch, reporting each bad record and going on. The block sets the exit code."""

    lines: Annotated[
        registry.Lines | None,
        Option(
            help="What to trace in a picture: a drawing's ink, all of a photo's edges, or only its "
            "subject's.",
            show_default="ink or salient, by its look",
        ),
    ] = None
    format: options.Format = None

    def __post_init__(self) -> None:
        self._errors = 0
        self._outputs: list[Path] = []
        self._force = False

    def __enter__(self) -> "Inputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self._errors:
            raise typer.Exit(BAD_INPUT)

    def protect(self, output: Path | None, force: bool) -> None:
        """Names a file or folder that the command writes, so that `read` keeps them apart."""
        self._outputs += [output] if output else []
        self._force = force

    def read(self, *paths: Path) -> Iterator[Sketch]:
        """Refuses at once if an output is among the inputs. Ends the command if there turns out to
        be nothing good, before anything is written.
        """
        found = [None if path == STANDARD else self._sources(path) for path in paths]
        # Writing over a file would lose its bad records, so then the first one stops everything.
        in_place = any(_same(path, output) for path in paths for output in self._outputs)
        return self._sketches(found, None if in_place else self.report)

    def report(self, error: InputError) -> None:
        self._errors += 1
        say(f"error: {error}")

    def _sources(self, path: Path) -> Sequence[Source | InputError]:
        for output in self._outputs:
            if not output.is_dir():
                inside = path.is_dir() and output.resolve().is_relative_to(path.resolve())
                readable = inside and registry.extension(output) in registry.READERS
                check_output(output, [output if readable else path], self._force)
            elif _same(path, output) and not self._force:
                raise InputError(
                    f"{output}: is the folder that is read, so what is written would be read next "
                    "time; choose another, or add --force"
                )
        return find_sources(path, lambda note: say(f"note: {note}"), self._outputs)

    def _sketches(
        self, found: Iterable[Sequence[Source | InputError] | None], on_error: OnError | None
    ) -> Iterator[Sketch]:
        reader, any_good = Reader(self.lines), False
        for sources in found:
            if sources is None:
                name = Path(f"input.{(self.format or 'ndjson').lstrip('.')}")
                items = reader.stream(io.BufferedReader(sys.stdin.buffer), name, "-")  # type: ignore[arg-type]
            else:
                items = reader.read(sources)
            for sketch in only_sketches(items, on_error):
                any_good = True
                yield sketch
        if not any_good:
            raise typer.Exit(BAD_INPUT)


def _same(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)
