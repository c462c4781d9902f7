"""The CSV of Kaggle's doodle competition: a `drawing` column of strokes in JSON."""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from sketchrnn.errors import InputError
from sketchrnn.formats import record
from sketchrnn.sketch.sketch import Sketch

_COLUMNS = ("countrycode", "drawing", "key_id", "recognized", "timestamp", "word")
_REST = "other_fields"
_HEADER = re.compile(r'(^|[,;\t])[\s"]*drawing[\s"]*([,;\t]|$)', re.I)
_LIMITING = threading.Lock()
_TITLE_ROWS = 20  # the header may come after a spreadsheet's title
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")  # the last, so that the guard can be undone


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    lines = record.lines(file)
    headers = (
        (n, line) for n, line in enumerate(islice(lines, _TITLE_ROWS)) if _HEADER.search(line)
    )
    skipped, header = next(headers, (0, ""))
    rows = csv.reader(chain([header], lines), delimiter=max(",;\t", key=header.count))
    try:
        names = [name.strip() for name in _next_row(rows) or []]
        names = [name.lower() if name.lower() in _COLUMNS else name for name in names]
        if "drawing" not in names:
            raise InputError("a row at the top must name the columns, and one must be `drawing`")
        while (row := _next_row(rows)) is not None:
            try:
                if any(cell.strip() for cell in row):
                    yield _to_sketch(dict(zip(names, row)))
            except InputError as error:
                yield InputError(f"line {skipped + rows.line_num}: {error}")
    except csv.Error as error:
        raise InputError(f"line {skipped + rows.line_num}: {error}") from None


def _next_row(rows: Iterator[list[str]]) -> list[str] | None:
    """The module's limit on a cell is shared by the whole program, so it is raised only briefly."""
    with _LIMITING:
        usual = csv.field_size_limit(record.MAX_RECORD_CHARACTERS)
        try:
            return next(rows, None)
        finally:
            csv.field_size_limit(usual)


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    """Whatever Kaggle's columns cannot hold goes in one more, as JSON."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    rows = csv.writer(text)
    rows.writerow([*_COLUMNS, _REST])
    for sketch in sketches:
        fields = record.to_fields(sketch)
        fields["drawing"] = record.encode(fields["drawing"]).decode()
        cells = [guarded(fields.get(name)) for name in _COLUMNS]
        rest = {n: v for n, v in fields.items() if n not in _COLUMNS or not _survives(n, v)}
        rows.writerow([*cells, record.encode(rest).decode() if rest else ""])
    text.detach()


def _survives(name: str, value: object) -> bool:
    """Whether a value would be read back from its cell as it is."""
    if name == "recognized":
        return isinstance(value, bool)
    return (name, value) == ("word", None) or (
        isinstance(value, str) and value == value.strip() != ""
    )


def guarded(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _to_sketch(cells: dict[str, str]) -> Sketch:
    if not cells.get("drawing", "").strip():
        raise InputError("the row has no drawing")
    fields: dict[str, Any] = {"drawing": record.decode(cells.pop("drawing"))}
    rest = cells.pop(_REST, "").strip()
    for name, cell in cells.items():
        value = cell.strip()
        marked = value.startswith("'") and value[1:].startswith(_FORMULA_STARTS)
        if name and value:
            fields[name] = value[marked:]
    if rest and not isinstance(others := record.decode(rest), dict):
        raise InputError(f"`{_REST}` must be a JSON object")
    return record.to_sketch(fields | others if rest else fields)
