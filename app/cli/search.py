"""The commands for matching pictures and drawings: index and search."""

import stat
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn
from sketchrnn import InputError, Matches
from sketchrnn.files import check_output, is_read_only
from sketchrnn.search import methods, store

from .. import records
from . import options
from .console import numbered, print_json, printable, progress_bar, say, subject
from .inputs import Inputs
from .outputs import Look

_TAGS_SHOWN = 5


def index(
    output: Annotated[Path, Option("-o", "--output", help="The index to make or update.")],
    paths: Annotated[
        list[Path] | None, Argument(help="Pictures, files of drawings, or folders of them.")
    ] = None,
    forget: Annotated[
        list[Path] | None, Option(help="A file or folder to take out of the index.", readable=False)
    ] = None,
    method: options.Method = None,
    pairs: Annotated[
        Path | None, Option(help="Learn to find the very object from sketches/ and photos/ here.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Also write the descriptors to this table.")] = None,
    embedder: Annotated[
        str | None,
        Option(help="A vision-language model: a hub name or a folder.", show_default="SigLIP"),
    ] = None,
    force: options.Force = False,
    model: options.ModelPath = None,
) -> None:
    """Index pictures and drawings for search. Run again, it handles only what has changed."""
    from sketchrnn.search.descriptor_table import check_table, write_table

    if pairs and method not in (None, methods.LEARNT):
        raise InputError(f"--pairs makes the method {methods.LEARNT}; leave --method out")
    # Mistakes are told before the minutes of work, not after.
    for path in paths or ():
        path.stat()
    if csv:
        check_table(csv, force)
    if not paths and not forget:
        raise InputError("give pictures, files of drawings or folders to index")
    check_output(output, force=force)
    if force and is_read_only(output):
        output.chmod(output.stat().st_mode | stat.S_IWUSR)
    if output.exists():
        with store.opened(output):
            pass
    with Inputs() as inputs, progress_bar() as advance:
        summary = sketchrnn.index(
            paths or [],
            output,
            sketchrnn.load(model),
            method=method,
            learnt=sketchrnn.learn_pairs(pairs, model, advance) if pairs else None,
            embedder=embedder,
            forget=forget or (),
            without=[csv] if csv else (),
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
    inputs: Inputs,
    look: Look,
    gallery: options.GalleryPath = None,
    method: options.Method = None,
    top: Annotated[int, Option(help="How many matches.")] = 10,
    text: Annotated[str | None, Option(help="Words that refine the query, such as 'red'.")] = None,
    json: options.Json = False,
    sheet: Annotated[
        Path | None, Option("-o", "--output", help="A contact sheet to write.")
    ] = None,
    force: options.Force = False,
    model: options.ModelPath = None,
) -> None:
    """Find the pictures and drawings that match each query."""
    from sketchrnn.search.contact_sheet import check_sheet, write_sheet

    if sheet:
        check_sheet(sheet)
    recognizer, held = sketchrnn.load(model), sketchrnn.Gallery(gallery)
    for line in held.advice(recognizer):
        say(f"note: {line}")
    results, page = [], look.options()
    if sheet:
        check_output(sheet, held.contents.paths, force)
        inputs.protect(sheet, force)
    with inputs:
        found = held.search_all(recognizer, inputs.read(*files), top, text, method)
        for sketch, matches, number in numbered(found):
            if matches.unknown:
                say(f"{sketch.source}: {matches.by_shape}; ranking by shape")
            if json:
                print_json(records.search(sketch, matches, number))
            elif not sheet:
                print("\n".join(map(printable, [subject(sketch, number), *_lines(matches)])))
            if sheet:
                results.append((sketch, matches))
                check_sheet(sheet, len(results) * len(matches))
        if sheet:
            write_sheet(held, results, sheet, page)
        if held.credit:
            say(held.credit)


def _lines(matches: Matches) -> list[str]:
    lines = []
    for item, score in matches:
        drawing = f", drawing {item.number} ({item.word})" if item.number else ""
        titled = not item.number and item.name != item.path.stem
        lines.append(f"  {score:.3f}  {f'{item.name}  ' * titled}{item.path}{drawing}")
    if tags := [f"{word} {p:.0%}" for word, p in matches.tags[:_TAGS_SHOWN] if p >= 0.005]:
        lines.append(f"  tags: {', '.join(tags)}")
    return lines
