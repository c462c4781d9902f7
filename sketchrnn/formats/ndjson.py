"""Quick, Draw!'s ndjson, raw or simplified: one record a line."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec

from sketchrnn.errors import InputError
from sketchrnn.formats import record
from sketchrnn.sketch.sketch import Sketch

_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*(\{|$)")


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    for number, line in enumerate(record.lines(file), 1):
        if line.isspace():
            continue
        if number == 1 and _ARRAY_OF_RECORDS.match(line):
            raise InputError("this is a JSON array, not one record a line; name it .json")
        try:
            yield record.to_sketch(record.parse(line))
        except InputError as error:
            yield InputError(f"line {number}: {error}")


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    for sketch in sketches:
        file.write(msgspec.json.encode(record.to_fields(sketch)) + b"\n")
