"""The commands for matching pictures: index and search."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn

from . import extras, options
from .console import Inputs, print_json, printable, progress_bar, say


def index(
    paths: Annotated[list[Path], Argument(help="Folders of pictures.")],
    output: Annotated[Path, Option("-o", "--output", help="The index to make or update.")],
    embedder: Annotated[
        str | None,
        Option(help="A vision-language model: a hub name or a folder.", show_default="SigLIP"),
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Index pictures for search. Run again, it handles only what has changed."""
    from sketchrnn.search import indexing

    extras.require("photos", "indexing pictures")
    categories = sketchrnn.load(model).categories
    with progress_bar("indexing") as advance:
        summary = indexing.index(paths, output, categories, embedder, advance)
    for problem in summary.problems:
        say(f"skipped {problem}")
    say(
        f"{output}: {summary.added:,} added, {summary.unchanged:,} unchanged, "
        f"{summary.removed:,} removed, {summary.skipped:,} skipped as not pictures"
    )


def search(
    files: options.Paths,
    gallery: options.GalleryPath = None,
    top: Annotated[int, Option(help="How many pictures.")] = 10,
    text: Annotated[str | None, Option(help="Words that refine the query, such as 'red'.")] = None,
    json: options.Json = False,
    sheet: Annotated[
        Path | None, Option("-o", "--output", help="A contact sheet to write.")
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Find the pictures that match each drawing."""
    from sketchrnn.search.contact_sheet import check_sheet, write_sheet

    if text:
        extras.require("photos", "--text")
    if sheet:
        check_sheet(sheet)
    recognizer, pictures = sketchrnn.load(model), sketchrnn.Gallery(gallery)
    for line in pictures.advice(recognizer):
        say(f"note: {line}")
    results = []
    with Inputs() as inputs:
        for sketch, matches in pictures.search_all(recognizer, inputs.read(*files), top, text):
            if matches.unknown:
                say(f"{sketch.source}: {matches.by_shape}; ranking by shape")
            if json:
                listed = [{"path": str(path), "score": round(score, 6)} for path, score in matches]
                print_json({"source": sketch.source, "matches": listed, "unknown": matches.unknown})
            elif not sheet:
                print(printable(sketch.source))
                print("\n".join(printable(f"  {score:.3f}  {path}") for path, score in matches))
            if sheet:
                results.append((sketch, matches))
                check_sheet(sheet, len(results) * len(matches))
        if sheet:
            write_sheet(pictures, results, sheet)
        if pictures.credit:
            say(pictures.credit)
