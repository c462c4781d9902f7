"""Which module handles which extension. Each is imported only when a file needs it."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sketchrnn.errors import InputError


class Format(NamedTuple):
    module: str  # has `read(file)`, `write(sketches, file)` or both
    many: bool = False  # whether a file usually holds many drawings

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
READERS = {
    **_RECORDS,
    ".svg": Format("svg_reader"),
    ".inkml": Format("inkml"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp"), Format("picture")),
}
WRITERS = {
    **_RECORDS,
    ".svg": Format("svg_writer"),
    ".inkml": Format("inkml"),
    ".png": Format("png"),
    ".gif": Format("gif"),
}


def extension(path: Path) -> str:
    """In lower case, and without any final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def find(path: Path, formats: dict[str, Format]) -> Format:
    if found := formats.get(extension(path)):
        return found
    raise InputError(f"{path}: the name must end in one of {' '.join(formats)}")
