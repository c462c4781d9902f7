"""Finding the drawings in files and folders, and naming them."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import get_args

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.formats import registry
from sketchrnn.sketch.sketch import Sketch

OnError = Callable[[InputError], None]

_WEB_PAGE = re.compile(rb"\W*(<!doctype html|<html|<head|<Error>|<\?xml[^>]*>\s*<Error>)", re.I)
_NUMBERING = re.compile(r"[\W_]*\d[\W\d_]*$")


def read(
    *paths: PathLike, on_error: OnError | None = None, lines: registry.Lines | None = None
) -> Iterator[Sketch]:
    """Yields every drawing in these files and folders, in order and as they are read.

    A drawing with no `word` of its own is named after its sub-folder or its file. A bad file or
    record raises `InputError`, unless `on_error` is given: that gets the error, and it goes on.
    `lines` is what to trace in a picture: a drawing's "ink", or a photo's edges, all ("canny") or
    only its subject's ("salient"). By default it is the first or the last, by the picture's look.
    """
    if lines not in (None, *get_args(registry.Lines)):
        raise InputError(f"lines must be ink, canny or salient, not {lines!r}")
    for path in map(Path, paths):
        for item in (
            _read_folder(path, lines) if path.is_dir() else _read_file(path, _name_of(path), lines)
        ):
            if isinstance(item, Sketch):
                yield item
            elif on_error:
                on_error(item)
            else:
                raise item


def only_recognized(sketches: Iterable[Sketch], tell: Callable[[str], None]) -> Iterator[Sketch]:
    """Leaves out what Quick, Draw! failed to recognise, much of which is scribble or writing."""
    dropped = 0
    for sketch in sketches:
        if sketch.info.get("recognized") is False:
            dropped += 1
        else:
            yield sketch
    tell(f"Left out {dropped:,} drawings that the game did not recognise.")


def _read_folder(folder: Path, lines: registry.Lines | None) -> Iterator[Sketch | InputError]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if registry.extension(path) in registry.READERS
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    if not files:
        yield InputError(f"{folder}: has no files of drawings ({' '.join(registry.READERS)})")
    # cat_1.svg, cat_2.svg, dog_1.svg name their categories; felix.svg, tom.svg do not.
    loose = [path for path in files if path.parent == folder and not _holds_many(path)]
    names_repeat = len(set(map(_name_of, loose))) < len(loose)
    for path in files:
        if path.parent == folder:
            by_file = _holds_many(path) or names_repeat
        else:  # train/owl.bin holds owls, but so does owl/part_1.bin
            by_file = _holds_many(path) and not _NUMBERING.search(_name_of(path))
        word = _name_of(path) if by_file else path.absolute().parent.name
        yield from _read_file(path, word, lines)


def _holds_many(path: Path) -> bool:
    found = registry.READERS.get(registry.extension(path))
    return bool(found and found.many)


def _name_of(path: Path) -> str:
    stem = Path(path.stem).stem if registry.is_gzipped(path) else path.stem
    if _holds_many(path):
        return stem.removesuffix(".full")
    return _NUMBERING.sub("", stem) or path.absolute().parent.name


def _read_file(
    path: Path, word: str, lines: registry.Lines | None
) -> Iterator[Sketch | InputError]:
    source, found = str(path), False
    try:
        with path.open("rb") as raw:
            kind = registry.find(path, registry.READERS)
            start = raw.peek(512)[:512]
            if not start:
                raise InputError("the file is empty")
            if _WEB_PAGE.match(start):
                raise InputError(
                    "this is a saved web page, not drawings; `sketchrnn download` gets the real "
                    "files from https://storage.googleapis.com/quickdraw_dataset/"
                )
            file = (
                io.BufferedReader(gzip.GzipFile(fileobj=raw)) if registry.is_gzipped(path) else raw
            )
            for item in kind.load().read(file, *[lines] * (kind.module == "picture")):
                found = True
                if isinstance(item, Sketch):
                    item.source, item.word = source, item.word or word
                    yield item
                else:
                    yield InputError(f"{path}: {item}")
        if not found:
            raise InputError("the file has no drawings")
    except InputError as error:
        yield InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}")
    except EOFError:
        yield InputError(f"{path}: the file is cut off")
    except UnicodeDecodeError:
        yield InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8")
    except (OSError, zlib.error) as error:
        yield InputError(f"{path}: {getattr(error, 'strerror', None) or error}")
