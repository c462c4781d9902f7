"""Quick, Draw!'s record of one drawing, which ndjson, JSON and CSV share."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, BinaryIO

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import layouts
from sketchrnn.sketch.sketch import Floats, Sketch

MAX_RECORD_CHARACTERS = 1 << 24
_MAX_LISTS = 400_000  # a stroke takes three or four

_NOT_A_NUMBER = re.compile(r"[\[,:]\s*-?(NaN|Infinity|nan|inf)\b")


class Marked(msgspec.Struct, gc=False):
    """One symbol of a diagram."""

    label: str
    strokes: list[int]


def decode(text: str) -> Any:
    """The JSON of one record, or of just its strokes."""
    if len(text) > MAX_RECORD_CHARACTERS:
        raise InputError(f"the record is longer than {MAX_RECORD_CHARACTERS:,} characters")
    if len(text) > _MAX_LISTS and text.count("[") > _MAX_LISTS:  # decoding them would take seconds
        raise InputError(f"the record has more than {_MAX_LISTS // 4:,} strokes")
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise explain(error, text) from None


def explain(error: Exception, text: str) -> InputError:
    """Puts the JSON decoder's complaint in a user's terms."""
    if _NOT_A_NUMBER.search(text):
        return InputError("a coordinate is NaN or infinite")
    if "truncated" in str(error):
        return InputError("the record is cut off")
    return InputError(f"not a Quick, Draw! record ({error})")


def to_sketch(value: Any) -> Sketch:
    """From decoded JSON, which becomes the sketch's `info`."""
    if not isinstance(value, dict) or (isinstance(value.get("x"), list) and "drawing" not in value):
        return layouts.from_json(value, in_record=False)[0]
    key = "drawing" if "drawing" in value else "strokes"
    if key not in value:
        raise InputError("the record has no `drawing`")
    sketch, inked = layouts.from_json(value.pop(key), in_record=key == "drawing")
    return with_fields(sketch, value, inked)


def with_fields(sketch: Sketch, fields: dict[str, Any], inked: list[bool] | None = None) -> Sketch:
    """Gives a sketch the rest of its record. `inked` says which of the listed strokes it kept."""
    word = fields.pop("word", None)
    if isinstance(word, list | dict):
        raise InputError("`word` must be text")
    sketch.word = None if word is None else str(word).strip() or None
    if fields.get("traced") is True:
        sketch.traced = fields.pop("traced")
    if type(fields.get("generated")) is int and 0 < fields["generated"] <= len(sketch.ends):
        sketch.generated = fields.pop("generated")
    if isinstance(flag := fields.get("recognized"), str | int) and not isinstance(flag, bool):
        fields["recognized"] = _FLAGS.get(str(flag).strip().lower(), flag)
    if fields.get("symbols"):
        fields["symbols"] = _symbols(fields["symbols"], inked or [True] * len(sketch.ends))
    sketch.info = fields
    return sketch


_FLAGS = {"true": True, "1": True, "false": False, "0": False}


def _symbols(listed: Any, inked: list[bool]) -> list[Marked]:
    """Strokes with no points are dropped, so those after them are numbered again."""
    try:
        symbols = msgspec.convert(listed, list[Marked], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"`symbols` must be a list of {{label, strokes}} ({error})") from None
    numbers = [*accumulate(inked, initial=0)]
    for symbol in symbols:
        if not all(0 <= index < len(inked) for index in symbol.strokes):
            raise InputError(f"the symbol {symbol.label!r} names a stroke that is not there")
        symbol.strokes = [numbers[index] for index in symbol.strokes if inked[index]]
    return [symbol for symbol in symbols if symbol.strokes]


def fields_of(sketch: Sketch) -> dict[str, Any]:
    """A sketch's record, without its strokes."""
    fields = {"word": sketch.word}
    fields |= {
        name: value for name, value in sketch.info.items() if name not in ("word", "drawing")
    }
    marks = {"traced": sketch.traced, "generated": sketch.generated}
    return fields | {name: value for name, value in marks.items() if value}


def to_fields(sketch: Sketch) -> dict[str, Any]:
    """The record to write."""
    axes = _numbers(sketch.points.T) + ([] if sketch.times is None else [_numbers(sketch.times)])
    drawing = [[axis[a:b] for axis in axes] for a, b in zip((0, *sketch.ends), sketch.ends)]
    return fields_of(sketch) | {"drawing": drawing}


def encode(value: Any) -> bytes:
    """As JSON. NumPy's numbers and arrays are welcome in a sketch's `info`."""
    try:
        return _encode(value)
    except (TypeError, AttributeError, UnicodeEncodeError) as error:
        raise InputError(f"a drawing's word or info cannot be written as JSON ({error})") from None


_encode = msgspec.json.Encoder(enc_hook=lambda value: value.tolist()).encode


def _numbers(array: Floats) -> list[Any]:
    """Whole numbers are written without a decimal point."""
    whole = array.astype(np.int64)
    return (whole if np.array_equal(whole, array) else array).tolist()


def lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a text file, refusing one so long that it could fill memory."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    while line := text.readline(MAX_RECORD_CHARACTERS + 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            raise InputError(f"a line is longer than {MAX_RECORD_CHARACTERS:,} characters")
        yield line
