"""Where a command's drawings go."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchrnn import InputError, Sketch
from sketchrnn.files import check_output
from sketchrnn.formats import registry
from sketchrnn.formats.page import PageOptions
from sketchrnn.formats.writing import Output

from . import options
from .console import say
from .inputs import STANDARD, Inputs


@dataclass
class Look:
    """How a picture looks."""

    color: Annotated[
        str | None,
        Option(help="The ink's colour; after a comma, that of endings.", show_default="black"),
    ] = None
    width: Annotated[str | None, Option(help="The ink's width, such as 3 (px) or 0.5mm.")] = None
    background: Annotated[str | None, Option(help="A colour, or none.", show_default="white")] = (
        None
    )
    page: Annotated[
        str | None, Option(help="A4, A4-landscape, letter, or such as 300x200mm or 800x600px.")
    ] = None
    columns: Annotated[int | None, Option(help="Drawings in each row of a grid.")] = None
    no_labels: Annotated[bool, Option("--no-labels", help="Leave the labels out.")] = False

    def options(self) -> PageOptions:
        style = (self.color, self.width, self.background, self.page, self.columns)
        return PageOptions(False, *style, labels=not self.no_labels)


@dataclass(kw_only=True)
class Destination(Look):
    output: Annotated[
        str,
        Option(
            "-o",
            "--output",
            help="The file to write, in the format that its extension names; a folder, ending in "
            "/, to get a file for each drawing; or - for standard output.",
        ),
    ]
    format: options.Format = None
    force: options.Force = False
    animate: Annotated[bool, Option("--animate", help="Make an SVG draw itself.")] = False
    scene: Annotated[
        bool, Option("--scene", help="Keep the drawings where they are, in one picture.")
    ] = False

    @property
    def is_folder(self) -> bool:
        return self.output.endswith(("/", os.sep)) or Path(self.output).is_dir()

    @property
    def name(self) -> Path:
        """Of a file in the format to write."""
        if self.is_folder or self.output == "-":
            usual = "svg" if self.is_folder else "ndjson"
            return Path(f"drawing.{(self.format or usual).lstrip('.')}")
        return Path(self.output)

    def prepare(
        self, count: int = 1, inputs: Inputs | None = None, paths: Sequence[Path] = ()
    ) -> None:
        """Refuses what cannot be written, before any work. At least `count` will come."""
        is_file = not self.is_folder and self.output != "-"
        Output(self.name, self._options(), 1 if self.is_folder else count)
        if is_file:
            named = f".{(self.format or '').lstrip('.').lower()}"
            if self.format and STANDARD not in paths and named != registry.extension(self.name):
                raise InputError(f"{self.output}: its name and --format {self.format} disagree")
            check_output(self.name, force=self.force)
        elif inputs:
            inputs.format = None  # it is the output's
        if inputs and self.output != "-":
            if self.is_folder:
                Path(self.output).mkdir(parents=True, exist_ok=True)
            inputs.protect(Path(self.output), self.force)

    def save(
        self,
        sketches: Iterable[Sketch],
        labels: Sequence[str] | None = None,
        morph: bool = False,
        by_source: bool = False,
    ) -> None:
        look = self._options()
        if labels and not self.no_labels and not self.is_folder:
            look = replace(look, labels=labels)
        output = Output(self.name, replace(look, animate="morph") if morph else look)
        if self.is_folder:
            output.to_folder(sketches, Path(self.output), by_source)
        elif self.output != "-":
            output.to_file(sketches)
        elif registry.extension(self.name) in (".ndjson", ".jsonl"):
            output.to_stream(sketches, sys.stdout.buffer)
        else:  # some writers seek, and none should leave half a file
            output.to_stream(sketches, whole := io.BytesIO())
            sys.stdout.buffer.write(whole.getbuffer())
        sys.stdout.flush()
        if loss := output.loss():
            say(f"note: {loss}")

    def _options(self) -> PageOptions:
        return replace(self.options(), animate=self.animate, scene=self.scene)
