"""`sketchrnn train`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import sketchrnn
from sketchrnn import extras
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import model_path
from sketchrnn.training.checkpoint import checkpoint_path
from sketchrnn.training.recipe import DEFAULT_MINUTES, make_recipes
from sketchrnn.training.reporting import DivergedError

from . import options
from .console import say
from .inputs import Inputs


def train(
    paths: options.Paths,
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    inputs: Inputs,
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
    force: options.Force = False,
) -> None:
    """Train a model on labelled drawings."""
    settings = make_recipes(
        recipe,
        minutes=minutes,
        steps=steps,
        size=size,
        seed=seed,
        decoder_only=decoder_only or None,
        recognized_only=recognized_only or None,
    )
    for path in (*paths, *(valid or ()), model_path(base)):
        if str(path) != "-":  # a mistyped path should not wait for TensorFlow, or cost a whole run
            path.stat()
    extras.require("train", "training")
    from .progress import TrainingProgress

    run_folder = checkpoint_path(output).parent
    inputs.protect(run_folder if run_folder.is_dir() else None, force)
    with inputs, TrainingProgress() as progress:
        try:
            sketchrnn.train(
                inputs.read(*paths),
                output,
                settings,
                valid=inputs.read(*valid) if valid else None,
                base=base,
                resume=resume,
                reporter=progress,
                force=force,
            )
        except KeyboardInterrupt:
            say("Stopped. The same command with --resume goes on from the last checkpoint.")
            raise
        except DivergedError as error:
            say(f"error: {error}. The last checkpoint is good: lower learning_rate, then --resume.")
            raise Exit(1) from None
        progress.sum_up()
        if sheets := sorted(
            run_folder.glob("samples/*.png"), key=lambda path: path.stat().st_mtime
        ):
            progress.note(f"Its samples are in {sheets[-1]}")
        if progress.undertrained_stages:
            progress.note(
                f"{output} is NOT trained yet. Go on with --from {output} and more steps."
            )
        else:
            progress.note(f"Wrote {output}; use it with --model.")
