"""`sketchrnn train`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from sketchrnn import extras
from sketchrnn.inference.model_file import ModelFile, model_path
from sketchrnn.inference.sizes import PRESETS
from sketchrnn.training.recipe import DEFAULT_MINUTES, make_recipe
from sketchrnn.training.report import DivergedError

from . import options
from .console import Inputs, say


def train(
    paths: options.Paths,
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    minutes: Annotated[
        float | None, Option(help="How long to train.", show_default=f"{DEFAULT_MINUTES:g}")
    ] = None,
    steps: Annotated[int | None, Option(help="How many batches to train on, instead.")] = None,
    size: Annotated[
        str | None, Option(help=f"One of {', '.join(PRESETS)}.", show_default="to suit the data")
    ] = None,
    base: Annotated[
        Path | None, Option("--from", help="A model to go on from, or 'bundled'.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
    valid: Annotated[
        list[Path] | None, Option(help="Drawings to validate on.", show_default="a twentieth")
    ] = None,
    recipe: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    decoder_only: Annotated[
        bool, Option("--decoder-only", help="No encoder: the model only draws.")
    ] = False,
    recognized_only: options.RecognizedOnly = False,
    seed: options.Seed = None,
) -> None:
    """Train a model on labelled drawings."""
    settings = make_recipe(
        recipe,
        minutes=minutes,
        steps=steps,
        size=size,
        seed=seed,
        decoder_only=decoder_only or None,
        recognized_only=recognized_only or None,
    )
    start = ModelFile.load(model_path(base)) if base else None
    for path in (*paths, *(valid or ())):
        path.stat()  # a mistyped path should not have to wait for TensorFlow, or cost a whole run
    extras.require("train", "training")
    with quiet_start():
        from sketchrnn.training import run

    from .progress import TrainingProgress

    with Inputs() as inputs, TrainingProgress() as progress:
        try:
            run.train(
                inputs.read(*paths),
                output,
                settings,
                valid=inputs.read(*valid) if valid else None,
                base=start,
                resume=resume,
                reporter=progress,
            )
        except KeyboardInterrupt:
            say("Stopped. The same command with --resume goes on from the last checkpoint.")
            raise
        except DivergedError as error:
            say(f"error: {error}. The last checkpoint is good: lower learning_rate, then --resume.")
            raise Exit(1) from None
        say(f"Wrote {output}")


@contextmanager
def quiet_start() -> Iterator[None]:
    """TensorFlow's libraries write banners straight to the terminal as they load."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    terminal = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
