"""The CSV of Kaggle's doodle competition: a `drawing` column of strokes in JSON."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from sketchrnn.errors import InputError
from sketchrnn.formats import record
from sketchrnn.sketch.sketch import Sketch

_COLUMNS = ("countrycode", "drawing", "key_id", "recognized", "timestamp", "word")
_HEADER = re.compile(r'(^|[,;\t])[\s"]*drawing[\s"]*([,;\t]|$)', re.I)
_TITLE_ROWS = 20  # the header may come after a spreadsheet's title
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")  # the last, so that the guard can be undone


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    csv.field_size_limit(max(csv.field_size_limit(), record.MAX_RECORD_CHARACTERS))
    lines = record.lines(file)
    headers = (
        (n, line) for n, line in enumerate(islice(lines, _TITLE_ROWS)) if _HEADER.search(line)
    )
    skipped, header = next(headers, (0, ""))
    rows = csv.reader(chain([header], lines), delimiter=max(",;\t", key=header.count))
    try:
        names = [name.strip().lower() for name in next(rows, [])]
        if "drawing" not in names:
            raise InputError("a row at the top must name the columns, and one must be `drawing`")
        for row in rows:
            try:
                if any(cell.strip() for cell in row):
                    yield _to_sketch(dict(zip(names, row)))
            except InputError as error:
                yield InputError(f"line {skipped + rows.line_num}: {error}")
    except csv.Error as error:
        raise InputError(f"line {skipped + rows.line_num}: {error}") from None


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    rows = csv.DictWriter(text, _COLUMNS, extrasaction="ignore")
    rows.writeheader()
    for sketch in sketches:
        fields = record.to_fields(sketch)
        fields["drawing"] = msgspec.json.encode(fields["drawing"]).decode()
        rows.writerow({name: guarded(value) for name, value in fields.items()})
    text.detach()


def guarded(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _to_sketch(cells: dict[str, str]) -> Sketch:
    if not cells.get("drawing", "").strip():
        raise InputError("the row has no drawing")
    parsed = record.parse(cells["drawing"])
    for name in ("word", "key_id", "countrycode", "timestamp"):
        value = cells.get(name, "").strip()
        marked = value.startswith("'") and value[1:].startswith(_FORMULA_STARTS)
        setattr(parsed, name, value[marked:] or None)
    flag = cells.get("recognized", "").strip().lower()
    parsed.recognized = {"true": True, "1": True, "false": False, "0": False}.get(flag)
    return record.to_sketch(parsed)
