"""Quick, Draw!'s record of one drawing, which ndjson, JSON and CSV share."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.sketch.sketch import Sketch

MAX_RECORD_CHARACTERS = 1 << 24
_MAX_LISTS = 400_000  # a stroke takes three or four
INFO_FIELDS = ("key_id", "countrycode", "timestamp", "recognized", "symbols")

Drawing = list[list[list[float]]]  # each stroke is [xs, ys] or [xs, ys, times]


class Marked(msgspec.Struct, gc=False):
    """One symbol of a diagram."""

    label: str
    strokes: list[int]


class Record(msgspec.Struct, gc=False):
    drawing: Drawing
    word: str | int | None = None
    key_id: str | int | None = None
    countrycode: str | None = None
    timestamp: str | float | None = None
    recognized: bool | None = None
    symbols: list[Marked] | None = None


_decode = msgspec.json.Decoder(Record | Drawing, strict=False).decode
_NOT_A_NUMBER = re.compile(r"[\[,]\s*-?(NaN|Infinity|nan|inf)\b")


def parse(text: str) -> Record:
    """Reads one record, or just the strokes of one."""
    if len(text) > MAX_RECORD_CHARACTERS:
        raise InputError(f"the record is longer than {MAX_RECORD_CHARACTERS:,} characters")
    if len(text) > _MAX_LISTS and text.count("[") > _MAX_LISTS:  # decoding them would take seconds
        raise InputError(f"the record has more than {_MAX_LISTS // 4:,} strokes")
    try:
        record = _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise explain(error, text) from None
    return record if isinstance(record, Record) else Record(record)


def explain(error: Exception, text: str) -> InputError:
    """Puts the JSON decoder's complaint in a user's terms."""
    if _NOT_A_NUMBER.search(text):
        return InputError("a coordinate is NaN or infinite")
    if "truncated" in str(error):
        return InputError("the record is cut off")
    return InputError(f"not a Quick, Draw! record ({error})")


def to_sketch(record: Record) -> Sketch:
    xs: list[float] = []
    ys: list[float] = []
    ends = []
    for stroke in record.drawing:
        if stroke and (len(stroke) not in (2, 3) or len(stroke[0]) != len(stroke[1])):
            raise InputError("each stroke must be [[x, ...], [y, ...]], with as many x as y")
        if stroke and stroke[0]:
            xs += stroke[0]
            ys += stroke[1]
            ends.append(len(xs))
    xs += ys
    points = np.ndarray((len(ys), 2), np.float64, struct.pack(f"{len(xs)}d", *xs), order="F")
    info = {name: value for name in INFO_FIELDS if (value := getattr(record, name)) is not None}
    word = None if record.word is None else str(record.word).strip() or None
    return Sketch.from_points(points, ends, word, "", info)


def to_fields(sketch: Sketch) -> dict[str, Any]:
    """The record to write. Whole numbers are written without a decimal point."""
    whole = sketch.points.astype(np.int64)
    xs, ys = (whole if np.array_equal(whole, sketch.points) else sketch.points).T.tolist()
    drawing = [[xs[a:b], ys[a:b]] for a, b in zip((0, *sketch.ends), sketch.ends)]
    info = {name: sketch.info[name] for name in INFO_FIELDS if name in sketch.info}
    return {"word": sketch.word, **info, "drawing": drawing}


def lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a text file, refusing one so long that it could fill memory."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    while line := text.readline(MAX_RECORD_CHARACTERS + 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            raise InputError(f"a line is longer than {MAX_RECORD_CHARACTERS:,} characters")
        yield line
