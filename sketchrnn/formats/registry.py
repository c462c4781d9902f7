"""Which module handles which extension. Each is imported only when a file needs it."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from sketchrnn.errors import InputError

Lines = Literal["ink", "canny", "salient"]  # which of a picture's lines are traced


class Format(NamedTuple):
    module: str  # has `read(file)`, `write(sketches, file)` or both
    many: bool = False  # whether a file usually holds many drawings
    room: int | None = None  # the most drawings that a written file may hold

    def load(self) -> ModuleType:
        return import_module(f"sketchrnn.formats.{self.module}")


_RECORDS = {
    ".ndjson": Format("ndjson", many=True),
    ".jsonl": Format("ndjson", many=True),
    ".json": Format("json_array", many=True),
    ".bin": Format("quickdraw_bin", many=True),
    ".csv": Format("kaggle_csv", many=True),
    ".npz": Format("npz", many=True),
}
_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
READERS = {
    **_RECORDS,
    ".svg": Format("svg_reader"),
    ".inkml": Format("inkml"),
    **dict.fromkeys(_PICTURES, Format("picture")),
}
WRITERS = {
    **_RECORDS,
    ".svg": Format("svg_writer", room=10_000),
    ".inkml": Format("inkml", room=1),
    ".png": Format("png", room=2_500),
    ".gif": Format("gif", room=144),
}


def extension(path: Path) -> str:
    """In lower case, and without any final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_picture(path: Path) -> bool:
    return extension(path) in _PICTURES


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def check_room(path: Path, count: int) -> None:
    room = find(path, WRITERS).room
    if room is not None and count > room:
        most = "one drawing" if room == 1 else f"{room:,} drawings"
        raise InputError(f"{path}: this format holds at most {most}; write to a folder instead")


def find(path: Path, formats: dict[str, Format]) -> Format:
    if found := formats.get(extension(path)):
        return found
    raise InputError(f"{path}: the name must end in one of {' '.join(formats)}")
