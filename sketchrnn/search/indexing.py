"""Building an index of pictures, and bringing one up to date."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference.runtime import in_parallel
from sketchrnn.search import shape, store
from sketchrnn.search.pictures import EXTENSIONS, load_picture, thumbnail_of
from sketchrnn.sketch.sketch import Floats

if TYPE_CHECKING:
    from sketchrnn.search.embedder import Embedder

_BATCH = 16
_READ_SIDE = 448  # px; twice what the default embedder takes
_PROMPTS = ("a photo of a {}.", "{}")  # their embeddings are averaged


@dataclass
class Summary:
    added: int = 0  # new or changed
    unchanged: int = 0  # moved and renamed ones too
    removed: int = 0
    skipped: int = 0  # files that are not pictures, or do not open
    problems: list[str] = field(default_factory=list)  # why pictures did not open


def index(
    paths: Sequence[Path],
    output: Path,
    categories: Sequence[str],
    embedder: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """Adds the pictures under `paths` to `output`, and forgets those that have gone from there.

    Pictures from other folders stay. Each is known by its content, so a move costs no embedding.
    """
    folders = {path.resolve(strict=True): None for path in paths}
    files = {file: folder for folder in folders for file in _files_under(folder)}
    pictures = {file: folder for file, folder in files.items() if file.suffix.lower() in EXTENSIONS}
    fresh = not output.exists()
    name = embedder and (str(Path(embedder).resolve()) if Path(embedder).is_dir() else embedder)
    nothing = InputError(f"no pictures in {', '.join(map(str, paths))}; give a folder of photos")
    if not pictures:
        raise nothing
    if fresh:
        store.create(output, name or store.DEFAULT_EMBEDDER)
    with store.opened(output) as database:
        indexer = _Indexer(database, Summary(skipped=len(files) - len(pictures)))
        if name and name != indexer.embedder_name:
            raise InputError(f"{output} was made with {indexer.embedder_name}; write a new index")
        try:
            indexer.name_categories(categories)
            indexer.update(pictures, on_progress)
            indexer.forget(pictures, list(folders))
        finally:
            empty = not database.execute("SELECT 1 FROM files").fetchone()
            if fresh and empty:
                output.unlink()
    if empty:
        raise nothing
    return indexer.summary


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (
        f for f in path.rglob("*") if not any(p[0] == "." for p in f.relative_to(path).parts)
    )
    return sorted(file for file in visible if file.is_file())


class _Indexer:
    def __init__(self, database: sqlite3.Connection, summary: Summary) -> None:
        self.summary = summary
        self.embedder_name = store.settings(database)["embedder"]
        self._database = database

    @cached_property
    def _embedder(self) -> Embedder:
        from sketchrnn.search.embedder import Embedder  # a run with nothing new never loads it

        embedder = Embedder(self.embedder_name)
        self._database.execute("REPLACE INTO settings VALUES ('scale', ?)", [embedder.scale])
        return embedder

    def name_categories(self, wanted: Sequence[str]) -> None:
        """Adds names that the index lacks, and scores its pictures again from their embeddings."""
        known = store.categories(self._database)
        present = Categories(list(known))
        if not (new := [name for name in wanted if present.place(name) is None]):
            return
        embeddings = self._bundled_names()
        if missing := [name for name in new if name not in embeddings]:
            each = [self._embedder.texts([p.format(n.lower()) for n in missing]) for p in _PROMPTS]
            mean = np.mean(each, axis=0)
            mean /= np.linalg.norm(mean, axis=1, keepdims=True)
            embeddings |= dict(zip(missing, map(store.pack, mean)))
        with self._database as database:
            rows = [(len(known) + i, name, embeddings[name]) for i, name in enumerate(new)]
            database.executemany("INSERT INTO categories VALUES (?, ?, ?)", rows)
            for digest, blob in database.execute(
                "SELECT digest, embedding FROM pictures"
            ).fetchall():
                scores = store.pack(self._scores(store.unpack([blob])))
                database.execute(
                    "UPDATE pictures SET scores = ? WHERE digest = ?", [scores, digest]
                )

    def update(self, pictures: dict[Path, Path], on_progress: Callable[[int, int], None]) -> None:
        query = self._database.execute("SELECT path, size, modified FROM files")
        seen = {path: (size, modified) for path, size, modified in query}
        due = [file for file in pictures if seen.get(os.fsencode(file)) != _stamp(file)]
        self.summary.unchanged = len(pictures) - len(due)
        for start in range(0, len(due), _BATCH):
            with self._database:
                self._add({file: pictures[file] for file in due[start : start + _BATCH]})
            on_progress(min(start + _BATCH, len(due)), len(due))

    def forget(self, pictures: dict[Path, Path], folders: list[Path]) -> None:
        """Drops files gone from these folders, and the old names of files that moved into them.

        Other missing files stay, since their disk may only be unplugged.
        """
        query = self._database.execute("SELECT path, digest FROM files")
        digests = {Path(os.fsdecode(path)): digest for path, digest in query}
        here = {digests.get(file) for file in pictures}
        with self._database as database:
            for file, digest in digests.items():
                moved = digest in here and not file.exists()
                if file not in pictures and (moved or any(map(file.is_relative_to, folders))):
                    database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(file)])
                    self.summary.removed += not moved
            for table in ("pictures", "thumbnails"):
                database.execute(
                    f"DELETE FROM {table} WHERE digest NOT IN (SELECT digest FROM files)"
                )

    def _add(self, files: dict[Path, Path]) -> None:
        database, new = self._database, {}
        for (file, folder), result in zip(files.items(), in_parallel(_open, list(files))):
            database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(file)])
            if isinstance(result, str):
                self.summary.skipped += 1
                self.summary.problems.append(f"{file}: {result}")
                continue
            stamp, digest, picture = result
            row = [os.fsencode(file), os.fsencode(folder), *stamp, digest]
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row)
            if database.execute("SELECT 1 FROM pictures WHERE digest = ?", [digest]).fetchone():
                self.summary.unchanged += 1
            else:
                self.summary.added += 1
                new[digest] = picture
        if not new:
            return
        embeddings = self._embedder.pictures(list(new.values()))
        for (digest, picture), *vectors in zip(new.items(), embeddings, self._scores(embeddings)):
            blobs = map(store.pack, (*vectors, shape.describe_picture(picture)))
            database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?)", [digest, *blobs])
            database.execute(
                "INSERT INTO thumbnails VALUES (?, ?)", [digest, thumbnail_of(picture)]
            )

    def _scores(self, embeddings: Floats) -> Floats:
        """Cosines with each category's name."""
        return embeddings @ self._names.T

    @cached_property
    def _names(self) -> Floats:
        return store.unpack(list(store.categories(self._database).values()))

    def _bundled_names(self) -> dict[str, bytes]:
        """The default gallery has already embedded the usual names, which takes half a minute."""
        if self.embedder_name != store.DEFAULT_EMBEDDER or not store.bundled_index().exists():
            return {}
        with store.opened(store.bundled_index()) as bundled:
            return store.categories(bundled)


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _open(file: Path) -> tuple[tuple[int, int], bytes, Image.Image] | str:
    """A picture's stamp, digest and pixels; or why it has none."""
    try:
        stamp, picture = _stamp(file), load_picture(file, _READ_SIDE)
        with file.open("rb") as data:
            return stamp, hashlib.file_digest(data, "sha256").digest()[:16], picture
    except (InputError, OSError) as error:
        return str(error)
