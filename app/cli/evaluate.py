"""`sketchrnn evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

import sketchrnn
from sketchrnn import extras
from sketchrnn.environment import cache_folder, environment
from sketchrnn.files import check_output
from sketchrnn.inference import evaluation
from sketchrnn.search.evaluation import SearchEvaluation, evaluate_search

from . import options
from .console import print_json, printable, say
from .inputs import Inputs


def evaluate(
    paths: options.Paths,
    inputs: Inputs,
    gallery: Annotated[
        Path | None, Option(help="Measure search instead, in this index of labelled folders.")
    ] = None,
    method: options.Method = None,
    json: options.Json = False,
    model: options.ModelPath = None,
    quick: Annotated[
        bool, Option("--quick", help="Leave out the partly drawn and scrambled copies.")
    ] = False,
    plots: Annotated[Path | None, Option(help="A folder to write plots into.")] = None,
    force: options.Force = False,
) -> None:
    """Measure a model on labelled drawings."""
    if method and not gallery:
        raise sketchrnn.InputError("--method is a way to search, so it needs --gallery")
    if plots:
        extras.require("plots", "plotting")
        inputs.protect(plots, force)
        for earlier in plots.glob("*.png"):
            check_output(earlier, paths, force)
    judged = sketchrnn.load(model)
    with inputs:
        if gallery:
            found = evaluate_search(sketchrnn.Gallery(gallery), judged, inputs.read(*paths), method)
            if names := found.unmatched_folders:
                say(f"note: {len(names)} folders match no drawing's word, such as {names[0]!r}")
            _show(found, _search_rows(found), json)
        else:
            result = evaluation.evaluate(judged, inputs.read(*paths), quick)
            _show(result, _rows(result), json)
        if plots:
            with environment(MPLCONFIGDIR=str(cache_folder() / "matplotlib")):
                from .plots import plot_recognition, plot_search

            if gallery:
                plot_search(found, plots)
            else:
                plot_recognition(result, plots)


def _show(result: msgspec.Struct, rows: Iterator[tuple[str, str]], json: bool) -> None:
    if json:
        print_json(msgspec.to_builtins(result))
    else:
        print("\n".join(printable(f"{name:<20}{value}") for name, value in rows))


def _search_rows(result: SearchEvaluation) -> Iterator[tuple[str, str]]:
    yield "queries", f"{result.queries:,}"
    if result.skipped:
        yield "skipped", f"{result.skipped:,}, of categories that the gallery has no folder for"
    yield "mAP", f"{result.map:.3f}"
    yield "precision at 3", f"{result.precision_at_3:.3f}"
    yield "by shape alone", f"{result.by_shape:.1%}"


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
