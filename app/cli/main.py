"""The entry point: the list of commands, and what becomes of their errors."""

import os
import sys

import typer

from sketchrnn import InputError

from . import data, draw, evaluate, pad, recognize, search, symbols, train
from .console import BAD_INPUT, say

app = typer.Typer(
    help="Guess what a sketch is, finish it, and draw new ones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    pad.pad,
    draw.generate,
    draw.complete,
    draw.vary,
    draw.interpolate,
    recognize.recognize,
    data.convert,
    data.download,
    train.train,
    evaluate.evaluate,
    search.index,
    search.search,
    symbols.teach,
    symbols.find,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    if sys.stderr.isatty():  # the first `index` of photos has a large model to fetch
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0")
    try:
        app(arguments, prog_name="sketchrnn")
    except (InputError, FloatingPointError) as error:
        say(f"error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(BAD_INPUT)
