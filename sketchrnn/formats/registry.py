"""Which function handles which extension. Each is imported only when a file needs it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from sketchrnn.errors import InputError

Lines = Literal["ink", "canny", "salient"]  # which of a picture's lines are traced


class Reader(NamedTuple):
    function: str  # "module.name", which takes a file and yields sketches and errors
    many: bool = False  # whether a file usually holds many drawings

    def load(self) -> Callable[..., Any]:
        return _load(self.function)


class Writer(NamedTuple):
    function: str  # "module.name", which takes sketches and a file; a picture's, options too
    room: int | None = None  # the most drawings that a file may hold
    picture: bool = False
    times: bool = True  # whether it keeps pen times
    fields: tuple[str, ...] | None = None  # the only ones that it keeps, if it has such a limit
    bytes_only: bool = False  # whether its coordinates are whole numbers from 0 to 255

    def load(self) -> Callable[..., None]:
        return _load(self.function)


PICTURES = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff")
VECTORS = (".svg", ".svgz")
READERS = {
    **dict.fromkeys((".ndjson", ".jsonl"), Reader("json_records.read_lines", many=True)),
    ".json": Reader("json_records.read_array", many=True),
    ".bin": Reader("quickdraw_bin.read", many=True),
    ".csv": Reader("kaggle_csv.read", many=True),
    ".npz": Reader("numpy_files.read_npz", many=True),
    ".npy": Reader("numpy_files.read_npy", many=True),
    **dict.fromkeys(VECTORS, Reader("svg_reader.read")),
    **dict.fromkeys((".inkml", ".xml"), Reader("inkml.read")),
    **dict.fromkeys(PICTURES, Reader("picture.read")),
}
_BIN_FIELDS = ("key_id", "countrycode", "timestamp", "recognized")
WRITERS = {
    **dict.fromkeys((".ndjson", ".jsonl"), Writer("json_records.write_lines")),
    ".json": Writer("json_records.write_array"),
    ".bin": Writer("quickdraw_bin.write", times=False, fields=_BIN_FIELDS, bytes_only=True),
    ".csv": Writer("kaggle_csv.write"),
    ".npz": Writer("numpy_files.write_npz", times=False, bytes_only=True),
    ".svg": Writer("svg_writer.write", 10_000, picture=True, times=False),
    ".inkml": Writer("inkml.write", 1),
    ".png": Writer("raster_writer.write_png", 2_500, True, times=False, fields=("word", "traced")),
    ".gif": Writer("raster_writer.write_gif", 144, True, times=False, fields=("word", "traced")),
}


def extension(path: Path) -> str:
    """In lower case, and without any final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_picture(path: Path) -> bool:
    return extension(path) in PICTURES


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".svgz")


def reader_for(path: Path) -> Reader:
    if found := READERS.get(extension(path)):
        return found
    raise InputError(f"{path}: the name must end in one of {' '.join(READERS)}")


def writer_for(path: Path, count: int = 1) -> Writer:
    """Refuses a format that has no room for `count` drawings."""
    if not (found := WRITERS.get(extension(path))):
        raise InputError(f"{path}: the name must end in one of {' '.join(WRITERS)}")
    if found.room is not None and count > found.room:
        most = "one drawing" if found.room == 1 else f"{found.room:,} drawings"
        raise InputError(f"{path}: this format holds at most {most}; write to a folder instead")
    return found


def read_whole(file: BinaryIO, limit: int) -> bytes:
    """For a format that must be held in memory. `limit` is in bytes, after any gzip is undone."""
    data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"is larger than {limit >> 20} MB, the limit for this format")
    return data


def _load(function: str) -> Callable[..., Any]:
    module, name = function.split(".")
    return getattr(import_module(f"sketchrnn.formats.{module}"), name)
