"""The commands for matching pictures and drawings: index and search."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn
from sketchrnn import InputError, Match, Matches
from sketchrnn.files import check_writable
from sketchrnn.search import methods, store

from . import options
from .console import Inputs, print_json, printable, progress_bar, say

_TAGS_SHOWN = 5


def index(
    paths: Annotated[list[Path], Argument(help="Pictures, files of drawings, or folders of them.")],
    output: Annotated[Path, Option("-o", "--output", help="The index to make or update.")],
    method: options.Method = None,
    pairs: Annotated[
        Path | None, Option(help="Learn to find the very object from sketches/ and photos/ here.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Also write the descriptors to this table.")] = None,
    embedder: Annotated[
        str | None,
        Option(help="A vision-language model: a hub name or a folder.", show_default="SigLIP"),
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Index pictures and drawings for search. Run again, it handles only what has changed."""
    from sketchrnn.search.descriptor_table import check_replaceable, write_table

    if pairs and method not in (None, methods.LEARNT):
        raise InputError(f"--pairs makes the method {methods.LEARNT}; leave --method out")
    # Mistakes are told before the minutes of work, not after.
    for path in paths:
        path.stat()
    if csv:
        check_replaceable(csv)
    check_writable(output)
    if output.exists():
        with store.opened(output):
            pass
    with Inputs() as inputs, progress_bar() as advance:
        summary = sketchrnn.index(
            paths,
            output,
            sketchrnn.load(model),
            method=method,
            learnt=sketchrnn.learn_pairs(pairs, model, advance) if pairs else None,
            embedder=embedder,
            on_progress=advance,
        )
        for problem in summary.problems:
            say(f"skipped {problem}")
        for error in summary.bad_records:
            inputs.report(error)
        say(
            f"{output}: {summary.added:,} added, {summary.unchanged:,} unchanged, "
            f"{summary.removed:,} removed, {summary.skipped:,} files skipped"
        )
        if csv:
            write_table(sketchrnn.Gallery(output), csv)


def search(
    files: Annotated[list[Path], Argument(help="Drawings or photos to look for.", readable=False)],
    gallery: options.GalleryPath = None,
    method: options.Method = None,
    top: Annotated[int, Option(help="How many matches.")] = 10,
    text: Annotated[str | None, Option(help="Words that refine the query, such as 'red'.")] = None,
    json: options.Json = False,
    sheet: Annotated[
        Path | None, Option("-o", "--output", help="A contact sheet to write.")
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Find the pictures and drawings that match each query."""
    from sketchrnn.search.contact_sheet import check_sheet, write_sheet

    if sheet:
        check_sheet(sheet)
    recognizer, held = sketchrnn.load(model), sketchrnn.Gallery(gallery)
    for line in held.advice(recognizer):
        say(f"note: {line}")
    results = []
    with Inputs() as inputs:
        for sketch, matches in held.search_all(recognizer, inputs.read(*files), top, text, method):
            if matches.unknown:
                say(f"{sketch.source}: {matches.by_shape}; ranking by shape")
            if json:
                print_json({"source": sketch.source, **_fields(matches)})
            elif not sheet:
                print("\n".join(map(printable, [sketch.source, *_lines(matches)])))
            if sheet:
                results.append((sketch, matches))
                check_sheet(sheet, len(results) * len(matches))
        if sheet:
            write_sheet(held, results, sheet)
        if held.credit:
            say(held.credit)


def _fields(matches: Matches) -> dict[str, object]:
    def listed(match: Match) -> dict[str, object]:
        path, number, word = match.item
        drawing = {"number": number, "word": word} if number else {}
        return {"path": str(path), "score": round(match.score, 6), **drawing}

    tags = [{"word": word, "p": round(p, 6)} for word, p in matches.tags]
    fields = {"matches": list(map(listed, matches)), "unknown": matches.unknown}
    return fields | ({"tags": tags} if tags else {})


def _lines(matches: Matches) -> list[str]:
    lines = [
        f"  {score:.3f}  {path}" + (f", drawing {number} ({word})" if number else "")
        for (path, number, word), score in matches
    ]
    if tags := [f"{word} {p:.0%}" for word, p in matches.tags[:_TAGS_SHOWN] if p >= 0.005]:
        lines.append(f"  tags: {', '.join(tags)}")
    return lines
