"""Finding the drawings in files and folders."""

import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple, get_args

from sketchrnn.errors import InputError
from sketchrnn.files import MODEL_SUFFIXES, PathLike, files_under
from sketchrnn.formats import registry
from sketchrnn.formats.labels import Labels, labels_of, labels_under
from sketchrnn.parallel import streamed
from sketchrnn.sketch.sketch import Sketch

OnError = Callable[[InputError], None]
OnNote = Callable[[str], None]
Items = Iterator[Sketch | InputError]

_WEB_PAGE = re.compile(rb"\W*(<!doctype html|<html|<head|<Error>|<\?xml[^>]*>\s*<Error>)", re.I)
_MOST_BEFORE_ANY = 3  # bad records at the start of a file that are told one by one


class Source(NamedTuple):
    path: Path
    labels: Labels


def read(
    *paths: PathLike,
    on_error: OnError | None = None,
    lines: registry.Lines | None = None,
    on_note: OnNote | None = None,
) -> Iterator[Sketch]:
    """Yields every drawing in these files and folders, in order and as they are read.

    A drawing with no `word` of its own is named after its folder or its file. A bad file or record
    raises `InputError`, unless `on_error` is given: that gets the error, and it goes on. `on_note`
    hears of the files in a folder that are of no known format.
    `lines` is what to trace in a picture: a drawing's "ink", or a photo's edges, all ("canny") or
    only its subject's ("salient"). By default it is the first or the last, by the picture's look.
    """
    reader = Reader(lines)
    sources = chain.from_iterable(find_sources(Path(path), on_note) for path in paths)
    return only_sketches(reader.read(sources), on_error)


def only_sketches(items: Items, on_error: OnError | None) -> Iterator[Sketch]:
    for item in items:
        if isinstance(item, Sketch):
            yield item
        elif on_error:
            on_error(item)
        else:
            raise item


def only_recognized(sketches: Iterable[Sketch], tell: OnNote) -> Iterator[Sketch]:
    """Leaves out what Quick, Draw! failed to recognise, much of which is scribble or writing."""
    dropped = 0
    for sketch in sketches:
        if sketch.info.get("recognized") is False:
            dropped += 1
        else:
            yield sketch
    tell(f"Left out {dropped:,} drawings that the game did not recognise.")


def find_sources(
    path: Path, on_note: OnNote | None = None, without: Iterable[Path] = ()
) -> list[Source | InputError]:
    """The file itself, or the files of drawings in a folder and the places that cannot be read."""
    if not path.is_dir():
        return [Source(path, labels_of(path))]
    found: list[Source | InputError] = []
    every = files_under(path, lambda at, why: found.append(InputError(f"{at}: {why}")), without)
    files = [file for file in every if _holds_drawings(file)]
    if not files and not found:
        return [InputError(f"{path}: has no files of drawings ({' '.join(registry.READERS)})")]
    if on_note and len(files) < len(every):
        others = Counter(file.suffix or file.name for file in every if not _holds_drawings(file))
        listed = ", ".join(f"{count:,} {kind}" for kind, count in others.most_common(5))
        on_note(f"{path}: left out files that are not drawings ({listed})")
    return [*found, *map(Source, files, labels_under(path, files))]


def _holds_drawings(file: Path) -> bool:
    if (
        file.name.lower().endswith(MODEL_SUFFIXES)
        or registry.extension(file) not in registry.READERS
    ):
        return False
    if any(part.endswith(".sketchrnn.run") for part in file.parts[-4:-1]):  # `train` wrote these
        return False
    if file.suffix.lower() == ".xml" and file.is_file():  # most XML is not ink
        try:
            with file.open("rb") as xml:
                return re.search(rb"<(\w+:)?ink\b", xml.read(4096).replace(b"\0", b"")) is not None
        except OSError:
            return True  # reading it will say why it cannot be read
    return True


@dataclass(frozen=True)
class Reader:
    lines: registry.Lines | None = None

    def __post_init__(self) -> None:
        if self.lines not in (None, *get_args(registry.Lines)):
            raise InputError(f"lines must be ink, canny or salient, not {self.lines!r}")

    def read(self, sources: Iterable[Source | InputError]) -> Items:
        """Pictures take far longer than anything else, so several are traced at once."""

        def is_picture(source: Source | InputError) -> bool:
            return isinstance(source, Source) and registry.is_picture(source.path)

        for traced, group in groupby(sources, is_picture):
            files = (self._file(s) if isinstance(s, Source) else iter([s]) for s in group)
            yield from chain.from_iterable(streamed(list, files) if traced else files)

    def stream(self, raw: io.BufferedReader, name: Path, source: str) -> Items:
        """Reads an open file in the format of `name`. Each fault is an item that names `source`."""
        try:
            for item in _condensed(self._items(raw, name)):
                if isinstance(item, Sketch):
                    item.source = source
                    yield item
                else:
                    yield InputError(f"{source}: {item}")
        except InputError as error:
            yield InputError(f"{source}: {str(error).removeprefix(f'{name}: ')}")
        except EOFError:
            yield InputError(f"{source}: the file is cut off")
        except UnicodeDecodeError:
            yield InputError(f"{source}: the file is not UTF-8 text; save it as UTF-8")
        except (OSError, zlib.error) as error:
            yield InputError(f"{source}: {getattr(error, 'strerror', None) or error}")
        except Exception as error:  # a decoding library's own failure must not lose a whole batch
            yield InputError(f"{source}: could not be read ({type(error).__name__}: {error})")

    def _file(self, source: Source) -> Items:
        try:
            raw = source.path.open("rb")
        except OSError as error:
            yield InputError(f"{source.path}: {error.strerror}")
            return
        with raw:
            items = self.stream(raw, source.path, str(source.path))
            first = list(islice(items, 2))
            label = source.labels.one if len(first) == 1 else source.labels.many
            for item in chain(first, items):
                if isinstance(item, Sketch) and not item.word:
                    item.word = label
                yield item

    def _items(self, raw: io.BufferedReader, name: Path) -> Items:
        read = registry.reader_for(name).load()
        start = raw.peek(512)[:512]
        if not start:
            raise InputError("the file is empty")
        if _WEB_PAGE.match(start):
            raise InputError(
                "this is a saved web page, not drawings; `sketchrnn download` gets the real "
                "files from https://storage.googleapis.com/quickdraw_dataset/"
            )
        file = io.BufferedReader(gzip.GzipFile(fileobj=raw)) if registry.is_gzipped(name) else raw
        if registry.is_picture(name):
            return read(file, self.lines)
        found = iter(read(file))
        if (first := next(found, None)) is None:
            raise InputError("the file has no drawings")
        return chain([first], found)


def _condensed(items: Items) -> Items:
    """A file of which nothing can be read gets one error, however many records it has."""
    errors: list[InputError] = []
    count = 0
    for item in items:
        if isinstance(item, Sketch):
            yield from errors
            if count > len(errors):
                yield InputError(f"the next {count - len(errors):,} records are bad too")
            yield item
            yield from items
            return
        count += 1
        errors += [item][: _MOST_BEFORE_ANY - len(errors)]
    if count:
        yield InputError(
            f"{errors[0]}{f'; none of its {count:,} records can be read' * (count > 1)}"
        )
