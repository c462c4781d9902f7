"""A `.json` file: an array of Quick, Draw! records, one record, or just one drawing's strokes."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec

from sketchrnn.errors import InputError
from sketchrnn.formats import ndjson, record
from sketchrnn.formats.limits import read_whole
from sketchrnn.sketch.sketch import Sketch

MAX_BYTES = 256 << 20

_ONE_DRAWING = re.compile(r"\s*(\{|\[\s*\[\s*\[\s*[^\[\s])")
_RECORD_A_LINE = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    data = read_whole(file, MAX_BYTES)
    text = data.decode("utf-8-sig")
    if _RECORD_A_LINE.match(text):
        yield from ndjson.read(io.BytesIO(data))
        return
    if _ONE_DRAWING.match(text):
        yield record.to_sketch(record.parse(text))
        return
    try:
        items = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise record.explain(error, text) from None
    for number, item in enumerate(items, 1):
        try:
            yield record.to_sketch(record.parse(bytes(item).decode()))
        except InputError as error:
            yield InputError(f"drawing {number}: {error}")


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    for number, sketch in enumerate(sketches):
        file.write((b",\n" if number else b"[\n") + msgspec.json.encode(record.to_fields(sketch)))
    file.write(b"\n]\n")
