"""Finding the drawings in files and folders."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple, get_args

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, files_under
from sketchrnn.formats import registry
from sketchrnn.formats.labels import label_of, labels_under
from sketchrnn.parallel import streamed
from sketchrnn.sketch.sketch import Sketch

OnError = Callable[[InputError], None]

_WEB_PAGE = re.compile(rb"\W*(<!doctype html|<html|<head|<Error>|<\?xml[^>]*>\s*<Error>)", re.I)


class _Source(NamedTuple):
    path: Path  # of a file, or of a folder that has none to read
    word: str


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
    for item in _read_all(chain.from_iterable(_sources(Path(path)) for path in paths), lines):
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


def _sources(path: Path) -> Iterable[_Source]:
    if not path.is_dir():
        return [_Source(path, label_of(path))]
    files = [file for file in files_under(path) if registry.extension(file) in registry.READERS]
    return map(_Source, files, labels_under(path, files)) if files else [_Source(path, "")]


def _read_all(
    sources: Iterable[_Source], lines: registry.Lines | None
) -> Iterator[Sketch | InputError]:
    """Pictures take far longer than anything else, so several are traced at once."""
    for traced, group in groupby(sources, lambda source: registry.is_picture(source.path)):
        files = (_read_file(*source, lines) for source in group)
        yield from chain.from_iterable(streamed(list, files) if traced else files)


def _read_file(
    path: Path, word: str, lines: registry.Lines | None
) -> Iterator[Sketch | InputError]:
    source, found = str(path), False
    try:
        if path.is_dir():
            raise InputError(f"has no files of drawings ({' '.join(registry.READERS)})")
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
            options = {"lines": lines} if registry.is_picture(path) else {}
            for item in kind.load().read(file, **options):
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
