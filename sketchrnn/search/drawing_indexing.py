"""The part of an index that holds files of drawings."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats.reading import read
from sketchrnn.inference.model import Model
from sketchrnn.parallel import chunks, in_bulk
from sketchrnn.search import descriptors, store
from sketchrnn.search.outlines import Outlines
from sketchrnn.search.summary import Progress, Summary
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import normalise, rdp
from sketchrnn.sketch.sketch import Floats

_CHUNK = 1024
_TOLERANCE = 1.0  # px of 255; only for drawings long enough not to have been simplified
_SHORT = 100  # points
_SMALL_SHARD = 10_000  # drawings; such a file is made again rather than joined by another
_ALSO_NOT_DRAWINGS = (
    ".json",
    ".csv",
    ".bin",
    ".xml",
    ".npy",
)  # photo folders have these for other reasons


class DrawingIndexer:
    """`limited` is for an index with shape methods, which has room for only so many."""

    def __init__(
        self, database: sqlite3.Connection, index: Path, summary: Summary, limited: bool
    ) -> None:
        self._limited = limited
        self._database = database
        self._folder = store.vector_folder(index)
        self._summary = summary

    def update(
        self, files: dict[Path, Path], is_gone: Callable[[Path], bool], on_progress: Progress
    ) -> None:
        """`files` gives the folder that each was found in. Each goes in whole or not at all."""
        query = self._database.execute("SELECT path, size, modified, first, last FROM sources")
        known = {Path(os.fsdecode(path)): tuple(rest) for path, *rest in query}
        stamps = {file: store.stamp(file) for file in files}
        # A file that was moved has its old size, and its old name or time.
        new = {file: stamp for file, stamp in stamps.items() if file not in known}
        here = {(size, mark) for f, (size, time) in new.items() for mark in (f.name, time)}
        for file, (size, time, first, last) in list(known.items()):
            moved = not os.path.exists(file) and bool(here & {(size, file.name), (size, time)})  # noqa: PTH110
            if stamps.get(file) == (size, time):
                self._summary.unchanged += last - first + 1
            elif file in files and not os.access(file, os.R_OK):
                self._summary.bad_records.append(InputError(f"{file}: cannot be read"))
            elif file in files or moved or is_gone(file):
                self._forget(file, first, last)
                self._summary.removed += (last - first + 1) * (file not in files)
                del known[file]
        due = [file for file in files if file not in known]
        held = store.drawing_count(self._database)
        for done, file in enumerate(due, 1):
            with self._database:
                held += self._add(file, held, named=files[file] == file)
            on_progress("reading drawings", done, len(due))

    def describe(self, model: Model, on_progress: Progress) -> None:
        """Writes the vectors of the drawings that no file has yet."""
        database = self._database
        with database:
            for (name,) in database.execute("SELECT name FROM shards").fetchall():
                from sketchrnn.search.drawing_vectors import is_intact  # FAISS is slow to import

                if not is_intact(self._folder / name):
                    database.execute("DELETE FROM shards WHERE name = ?", [name])
            if store.unsharded(database):
                database.execute("DELETE FROM shards WHERE count < ?", [_SMALL_SHARD])
        total, done = store.unsharded(database), 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            on_progress("describing drawings", done, total)

        edges = database.execute("SELECT first, last FROM shards ORDER BY first").fetchall()
        for (_, after), (before, _) in pairwise([(0, 0), *edges, (1 << 62, 0)]) if total else ():
            while after is not None:
                after = self._write_shard(model, after, before, advance)

    def sweep(self) -> None:
        """Deletes vector files that the index no longer names."""
        names = {name for (name,) in self._database.execute("SELECT name FROM shards")}
        for file in [*self._folder.glob("*.faiss"), *self._folder.glob(".*.part")]:
            if file.name not in names:
                with suppress(PermissionError):  # on Windows, while a gallery has it open
                    file.unlink()

    def _add(self, file: Path, held: int, named: bool) -> int:
        """Returns how many drawings it added to those `held`."""
        database, problems = self._database, list[InputError]()
        (first,) = database.execute("SELECT coalesce(max(id), 0) + 1 FROM drawings").fetchone()
        stamp, end = store.stamp(file), first
        for chunk in chunks(read(file, on_error=problems.append), _CHUNK):
            lines = normalise(Batch.of(chunk))
            if len(lines.points) > _SHORT * len(lines):
                lines = rdp(lines, _TOLERANCE)
            words = (store.as_text(sketch.word) for sketch in chunk)
            rows = zip(range(end, end + len(chunk)), words, store.pack_lines(lines))
            database.executemany("INSERT INTO drawings VALUES (?, ?, ?)", rows)
            end += len(chunk)
            if self._limited:
                descriptors.check_room(held + end - first)
        self._summary.added += end - first
        if end > first:
            row = [os.fsencode(file), *stamp, first, end - 1]
            database.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?)", row)
        elif not named and file.suffix.lower() in _ALSO_NOT_DRAWINGS:
            self._summary.skipped += 1
            return 0
        self._summary.bad_records += problems
        return end - first

    def _forget(self, file: Path, first: int, last: int) -> None:
        with self._database as database:
            database.execute("DELETE FROM sources WHERE path = ?", [os.fsencode(file)])
            database.execute("DELETE FROM drawings WHERE id BETWEEN ? AND ?", [first, last])
            database.execute("DELETE FROM descriptors WHERE item BETWEEN ? AND ?", [first, last])
            database.execute("DELETE FROM shards WHERE last >= ? AND first <= ?", [first, last])

    def _write_shard(
        self, model: Model, after: int, before: int, advance: Callable[[int], None]
    ) -> int | None:
        """For as many of the drawings between two ids as fit. Returns the last, if any."""
        from sketchrnn.search import drawing_vectors  # FAISS is slow to import

        known = model.categories if "recognize" in model.abilities else ()

        def describe(blobs: list[bytes]) -> Floats:
            lines = store.unpack_lines(blobs)
            looks = model.probabilities_by_look(lines) if known else np.zeros((len(lines), 0))
            return drawing_vectors.vectors(Outlines.of_lines(lines), looks, known)

        def parts() -> Iterator[Floats]:
            for some in chunks(blobs, 8 * _CHUNK):
                yield from in_bulk(describe, list(chunks(some, 64)))
                advance(len(some))

        query = "SELECT id, lines FROM drawings WHERE id > ? AND id < ? ORDER BY id LIMIT ?"
        rows = self._database.execute(query, [after, before, drawing_vectors.SHARD]).fetchall()
        if not rows:
            return None
        ids, blobs = map(list, zip(*rows))
        name = drawing_vectors.write_shard(self._folder, np.concatenate([*parts()]), np.array(ids))
        with self._database as database:
            row = [name, ids[0], ids[-1], len(ids)]
            database.execute("INSERT INTO shards VALUES (?, ?, ?, ?)", row)
            names = ([store.as_text(name)] for name in known)
            database.executemany("INSERT OR IGNORE INTO drawing_categories VALUES (?)", names)
        return ids[-1]
