"""Writing drawings to one file, or to a file each."""

import gzip
import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, replacing
from sketchrnn.formats import registry
from sketchrnn.sketch.sketch import Sketch

_UNSAFE_IN_NAMES = re.compile(r"[^\w +=&()-]+")


def write(sketches: Sketch | Iterable[Sketch], path: PathLike, *, animate: bool = False) -> None:
    """Writes in the format that the extension names. If anything fails, the path is left as it was.

    Several drawings in one picture make a labelled grid. `animate` makes an SVG draw itself.
    """
    path = Path(path)
    writer = _writer(path, animate)
    stream = iter([sketches] if isinstance(sketches, Sketch) else sketches)
    if room := registry.find(path, registry.WRITERS).room:
        drawings = list(islice(stream, room + 1))
        registry.check_room(path, len(drawings))
        stream = iter(drawings)
    with replacing(path) as file:
        if (first := next(stream, None)) is None:
            raise InputError(f"{path}: there are no drawings to write")
        if registry.is_gzipped(path):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                writer(chain([first], stream), packed)
        else:
            writer(chain([first], stream), file)


def write_each(
    sketches: Iterable[Sketch], folder: PathLike, extension: str = "svg", *, animate: bool = False
) -> None:
    """Writes `cat_0001.svg` and so on into `folder`, passing over names that are taken."""
    suffix = f".{extension.lstrip('.')}"
    _writer(Path(f"drawing{suffix}"), animate)
    counts: dict[str, int] = {}
    for sketch in sketches:
        stem = file_stem(sketch.word)
        number = counts.get(stem, 0) + 1
        while (path := Path(folder, f"{stem}_{number:04}{suffix}")).exists():
            number += 1
        counts[stem] = number
        write(sketch, path, animate=animate)


def file_stem(word: str | None) -> str:
    """A label as part of a file's name: never a path, a hidden file or an option."""
    return _UNSAFE_IN_NAMES.sub("_", word or "")[:60].strip(" -") or "drawing"


def _writer(path: Path, animate: bool) -> Callable[[Iterable[Sketch], Any], None]:
    module = registry.find(path, registry.WRITERS).load()
    if animate and registry.extension(path) not in (".svg", ".gif"):
        raise InputError(f"{path}: only SVG and GIF can be animated")
    return getattr(module, "write_animated", module.write) if animate else module.write
