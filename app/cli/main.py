"""The entry point: the list of commands, and what becomes of their errors."""

import io
import os
import signal
import sys
from typing import Annotated

import typer

from sketchrnn import InputError

from . import data, draw, evaluate, info, pad, recognize, search, serve, symbols, train
from .console import BAD_INPUT, say
from .options import with_groups

app = typer.Typer(
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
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
    info.info,
    serve.serve,
):
    app.command()(with_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sketchrnn {version('sketchrnn')}")
        raise typer.Exit


@app.callback()
def _overall(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Guess what a sketch is, finish it, and draw new ones."""


def main(arguments: list[str] | None = None) -> None:
    if sys.stderr.isatty():  # the first `index` of photos has a large model to fetch
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0")
    if (
        sys.platform == "darwin"
    ):  # FAISS, scikit-learn and PyTorch each bring an OpenMP of their own
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it is not Unicode
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding, rather than dying on the spot, removes half-written files and locks.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="sketchrnn")
    except (InputError, FloatingPointError) as error:
        say(f"error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(BAD_INPUT)
    finally:
        signal.signal(signal.SIGTERM, usual)
