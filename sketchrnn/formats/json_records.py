"""JSON: one record a line (ndjson), an array of records, or just one drawing's strokes."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec

from sketchrnn.errors import InputError
from sketchrnn.formats import layouts, record
from sketchrnn.formats.registry import read_whole
from sketchrnn.sketch.sketch import Sketch

MAX_BYTES = 256 << 20

_ARRAY_OF_RECORDS = re.compile(r'\s*\[\s*(\{.*"drawing"|\{?\s*$)')
_RECORD_A_LINE = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")


def read_lines(file: BinaryIO) -> Iterator[Sketch | InputError]:
    for number, line in enumerate(record.lines(file), 1):
        if line.isspace():
            continue
        if number == 1 and _ARRAY_OF_RECORDS.match(line):
            raise InputError("this is a JSON array, not one record a line; name it .json")
        try:
            yield record.to_sketch(record.decode(line))
        except InputError as error:
            yield InputError(f"line {number}: {error}")


def write_lines(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    for sketch in sketches:
        file.write(record.encode(record.to_fields(sketch)) + b"\n")


def read_array(file: BinaryIO) -> Iterator[Sketch | InputError]:
    data = read_whole(file, MAX_BYTES)
    text = data.decode("utf-8-sig")
    if _RECORD_A_LINE.match(text):
        yield from read_lines(io.BytesIO(data))
        return
    try:
        is_list = text.lstrip().startswith("[")
        items = msgspec.json.decode(text, type=list[msgspec.Raw]) if is_list else []
    except (msgspec.DecodeError, RecursionError) as error:
        raise record.explain(error, text) from None
    first = next((item for item in items if len(item) > 8), None)  # the shorter have no points
    if first is None or layouts.is_drawing([record.decode(bytes(first).decode())]):
        yield record.to_sketch(record.decode(text))
        return
    for number, item in enumerate(items, 1):
        try:
            yield record.to_sketch(record.decode(bytes(item).decode()))
        except InputError as error:
            yield InputError(f"drawing {number}: {error}")


def write_array(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    for number, sketch in enumerate(sketches):
        file.write((b",\n" if number else b"[\n") + record.encode(record.to_fields(sketch)))
    file.write(b"\n]\n")
