"""`sketchrnn evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

import sketchrnn
from sketchrnn.inference import evaluation

from . import extras, options
from .console import Inputs, print_json, printable


def evaluate(
    paths: options.Paths,
    json: options.Json = False,
    model: options.ModelPath = None,
    quick: Annotated[
        bool, Option("--quick", help="Leave out the partly drawn and scrambled copies.")
    ] = False,
    plots: Annotated[Path | None, Option(help="A folder to write plots into.")] = None,
) -> None:
    """Measure a model on labelled drawings."""
    if plots:
        extras.require("plots", "plotting")
    judged = sketchrnn.load(model)
    with Inputs() as inputs:
        result = evaluation.evaluate(judged, inputs.read(*paths), quick)
        if json:
            print_json(msgspec.to_builtins(result))
        else:
            print("\n".join(printable(f"{name:<20}{value}") for name, value in _rows(result)))
        if plots:
            from .plots import plot_recognition

            plot_recognition(result, plots)


def _rows(result: evaluation.Evaluation) -> Iterator[tuple[str, str]]:
    yield "drawings", f"{result.drawings:,}"
    if result.skipped:
        yield "skipped", f"{result.skipped:,}, of categories that the model lacks"
    for name, value, style in (
        ("top-1", result.top1, ".1%"),
        ("top-5", result.top5, ".1%"),
        ("MAP@3", result.map3, ".3f"),
        ("nats per point", result.nats_per_point, ".3f"),
        ("calibration error", result.calibration_error, ".3f"),
        ("unknown", result.unknown, ".1%"),
        ("top-1, scrambled", result.top1_scrambled, ".1%"),
    ):
        if value is not None:
            yield name, format(value, style)
    for share, top1 in (result.top1_by_share or {}).items():
        yield f"top-1, {float(share):.0%} drawn", f"{top1:.1%}"
    for place, pair in enumerate(result.confused or ()):
        yield "" if place else "most confused", f"{pair.word} as {pair.taken_for}: {pair.count}"
    if result.weakest:
        yield "weakest", ", ".join(f"{word} {top1:.0%}" for word, top1 in result.weakest.items())
