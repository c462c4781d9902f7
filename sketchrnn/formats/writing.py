"""Writing drawings to one file, to a stream, or to a file each."""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import BinaryIO, Literal
from urllib.parse import quote

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, check_output, locked, replacing
from sketchrnn.formats import record, registry
from sketchrnn.formats.page import PageOptions
from sketchrnn.sketch.prepare import fits_uint8
from sketchrnn.sketch.sketch import Sketch

_UNSAFE_IN_NAMES = re.compile(r"[^\w +=&()-]+")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.I)
_LONGEST_STEM = 60  # characters, of up to four bytes


def write(
    sketches: Sketch | Iterable[Sketch],
    path: PathLike,
    *,
    animate: bool | Literal["morph"] = False,
    color: str | None = None,
    width: float | str | None = None,
    background: str | None = None,
    page: str | None = None,
    columns: int | None = None,
    labels: bool | Sequence[str] = True,
    scene: bool = False,
    force: bool = False,
    on_note: Callable[[str], None] | None = None,
) -> None:
    """Writes in the format that the extension names. If anything fails, the path is left as it was.

    Several drawings in one picture make a labelled grid of `columns`, or with `scene` stay where
    they are. `labels` may be False, or the text for each. `color` is the ink's, and after a comma
    the endings'. `width` is the ink's, in px or as "0.5mm". `background` may be "none". `page` is
    "A4" or such as "300x200mm". `animate` makes an SVG draw itself; "morph" makes each drawing a
    frame of a GIF. Only `force` replaces a model or a read-only file. `on_note` hears of whatever
    the format could not hold.
    """
    options = PageOptions(animate, color, width, background, page, columns, labels, scene)
    output = Output(Path(path), options)
    check_output(output.name, force=force)
    output.to_file([sketches] if isinstance(sketches, Sketch) else sketches)
    if on_note and (loss := output.loss()):
        on_note(f"{path}: {loss}")


class Output:
    """Writes in the format of a file's `name`, and remembers what that could not hold."""

    def __init__(self, name: Path, options: PageOptions, at_least: int = 1) -> None:
        self.name = name
        self._writer = registry.writer_for(name, at_least)
        self._options = options
        self._lost: dict[str, None] = {}
        options.check_format(name, self._writer.picture)

    def loss(self) -> str | None:
        lost = ", ".join(self._lost)
        return f"{registry.extension(self.name)} cannot hold {lost}" if lost else None

    def to_file(self, sketches: Iterable[Sketch], path: Path | None = None) -> None:
        path = path or self.name
        with replacing(path) as file:
            self.to_stream(sketches, file, path)

    def to_stream(
        self, sketches: Iterable[Sketch], file: BinaryIO, path: Path | None = None
    ) -> None:
        stream, path = self._watched(sketches, path), path or self.name
        first = list(islice(stream, (self._writer.room or 0) + 1))
        if not first:
            raise InputError(f"{path}: there are no drawings to write")
        registry.writer_for(path, len(first))
        write, options = self._writer.load(), [self._options] * self._writer.picture
        if registry.is_gzipped(path):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                write(chain(first, stream), packed, *options)
        else:
            write(chain(first, stream), file, *options)

    def to_folder(self, sketches: Iterable[Sketch], folder: Path, by_source: bool = False) -> None:
        """Writes `cat_0001.svg` and so on, passing over names that are taken.

        `by_source` keeps the name of a file that held one drawing.
        """
        suffix, numbers = self.name.name.partition(".")[2], dict[str, Iterator[int]]()
        wordless = "word" not in (self._writer.fields or ["word"])
        for sketch in sketches:
            source, names = Path(sketch.source), []
            stem = _spelt_exactly(sketch.word) if wordless else file_stem(sketch.word)
            reader = registry.READERS.get(registry.extension(source))
            if by_source and reader and not reader.many and not wordless:
                names = [stem := file_stem(source.name.removesuffix(".gz").rpartition(".")[0])]
            numbered = (f"{stem}_{n:04}" for n in numbers.setdefault(stem, count(1)))
            paths = (folder / f"{name}.{suffix}" for name in chain(names, numbered))
            with locked(folder / "files", wait=True):
                self.to_file(
                    [sketch], next(p for p in paths if not p.exists() and not p.is_symlink())
                )

    def _watched(self, sketches: Iterable[Sketch], path: Path | None) -> Iterator[Sketch]:
        from sketchrnn.formats.labels import labels_of

        writer, named = self._writer, path and labels_of(path).many
        for sketch in sketches:
            if not isinstance(sketch, Sketch):
                raise InputError("a drawing must be a Sketch; make one with Sketch(strokes)")
            if sketch.times is not None and not writer.times:
                self._lost["pen times"] = None
            if writer.bytes_only and not fits_uint8(sketch):
                self._lost["coordinates but whole ones from 0 to 255 (so it is simplified)"] = None
            if writer.fields is not None:
                for name, value in record.fields_of(sketch).items():
                    kept = name in (*writer.fields, "generated") or (name, value) == ("word", named)
                    if value is not None and not kept and len(self._lost) < 12:
                        self._lost[f"`{name}`"] = None
            yield sketch


def file_stem(word: str | None) -> str:
    """A label as part of a file's name: never a path, a hidden file, an option or a device."""
    stem = _UNSAFE_IN_NAMES.sub("_", word or "")[:_LONGEST_STEM].strip(" -") or "drawing"
    return stem + "_" * bool(_RESERVED_ON_WINDOWS.fullmatch(stem))


def _spelt_exactly(word: str | None) -> str:
    """For a format whose only label is its name: what is unsafe there is escaped as in a URL."""
    if not word or file_stem(word) == word:
        return file_stem(word)
    escaped = quote(word, safe="").replace(".", "%2E").replace("-", "%2D")
    return escaped if len(escaped) < 4 * _LONGEST_STEM else file_stem(word)
