"""The part of an index that holds pictures. Each is known by its content, not its name."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from sketchrnn import extras
from sketchrnn.categories import Categories
from sketchrnn.formats.picture import PHOTO_SIDE
from sketchrnn.parallel import in_parallel
from sketchrnn.search import store
from sketchrnn.search.outlines import Outlines
from sketchrnn.search.pictures import load_picture, thumbnail_of
from sketchrnn.search.summary import Progress, Summary
from sketchrnn.sketch.sketch import Floats

if TYPE_CHECKING:
    from sketchrnn.search.embedder import Embedder

_BATCH = 16
_PROMPTS = ("a photo of a {}.", "{}")  # their embeddings are averaged


class _Opened(NamedTuple):
    stamp: tuple[int, int]
    digest: bytes
    picture: Image.Image


class PictureIndexer:
    """With no `embedder`, only what shape methods need is kept."""

    def __init__(
        self, database: sqlite3.Connection, embedder: str | None, summary: Summary
    ) -> None:
        self._database = database
        self._embedder_name = embedder
        self._summary = summary
        self._new: list[Path] = []

    @cached_property
    def _embedder(self) -> Embedder:
        extras.require("photos", "indexing pictures, unless by a shape --method,")
        from sketchrnn.search.embedder import (
            embedder_named,  # a run with nothing new never loads it
        )

        embedder = embedder_named(str(self._embedder_name))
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
                "SELECT digest, vector FROM embeddings"
            ).fetchall():
                self._keep_embedding(digest, store.unpack([blob])[0])

    def update(self, pictures: dict[Path, Path], on_progress: Progress) -> None:
        """`pictures` gives the folder that each was found in."""
        query = "SELECT path, size, modified FROM files"
        if self._embedder_name:
            query += " JOIN embeddings USING (digest)"
        seen = {path: tuple(stamp) for path, *stamp in self._database.execute(query)}
        due = [file for file in pictures if seen.get(os.fsencode(file)) != store.stamp(file)]
        self._new = [file for file in due if os.fsencode(file) not in seen]
        self._summary.unchanged += len(pictures) - len(due)
        for start in range(0, len(due), _BATCH):
            with self._database:
                self._add({file: pictures[file] for file in due[start : start + _BATCH]})
            on_progress("reading pictures", min(start + _BATCH, len(due)), len(due))

    def forget(self, pictures: dict[Path, Path], is_gone: Callable[[Path], bool]) -> None:
        """Drops the files that are gone, and the old names of those that moved to `pictures`.

        Other missing files stay, since their disk may only be unplugged.
        """
        query = self._database.execute("SELECT path, digest FROM files")
        digests = {Path(os.fsdecode(path)): digest for path, digest in query}
        here = {digests.get(file) for file in self._new}
        with self._database as database:
            for file, digest in digests.items():
                moved = digest in here and not os.path.exists(file)  # noqa: PTH110
                if file not in pictures and (moved or is_gone(file)):
                    database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(file)])
                    self._summary.removed += not moved
            gone = "NOT IN (SELECT digest FROM files)"
            database.execute(f"DELETE FROM descriptors WHERE typeof(item) = 'blob' AND item {gone}")
            for table in ("pictures", "embeddings", "thumbnails"):
                database.execute(f"DELETE FROM {table} WHERE digest {gone}")

    def _add(self, files: dict[Path, Path]) -> None:
        database, pictures = self._database, {}
        for (file, folder), result in zip(files.items(), in_parallel(_open, list(files))):
            if not isinstance(result, OSError):  # one that cannot be read now may be as it was
                database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(file)])
            if isinstance(result, Exception):
                self._summary.skipped += 1
                self._summary.problems.append(f"{file}: {getattr(result, 'strerror', result)}")
                continue
            row = [os.fsencode(file), os.fsencode(folder), *result.stamp, result.digest]
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row)
            pictures[result.digest] = result.picture
            known = self._holds("pictures", result.digest)
            self._summary.unchanged += known
            self._summary.added += not known
        new = [digest for digest in pictures if not self._holds("pictures", digest)]
        for digest, (*lines, jpeg) in zip(
            new, in_parallel(_outline_and_thumbnail, [pictures[d] for d in new])
        ):
            database.execute("INSERT INTO pictures VALUES (?, ?, ?)", [digest, *lines])
            database.execute("INSERT INTO thumbnails VALUES (?, ?)", [digest, jpeg])
        new = [digest for digest in pictures if not self._holds("embeddings", digest)]
        if new and self._embedder_name:
            for digest, vector in zip(new, self._embedder.pictures([pictures[d] for d in new])):
                self._keep_embedding(digest, vector)

    def _holds(self, table: str, digest: bytes) -> bool:
        query = f"SELECT 1 FROM {table} WHERE digest = ?"
        return bool(self._database.execute(query, [digest]).fetchone())

    def _keep_embedding(self, digest: bytes, vector: Floats) -> None:
        """Stores a picture's embedding, and its cosine to each category's name."""
        row = [digest, store.pack(self._names @ vector), store.pack(vector)]
        self._database.execute("REPLACE INTO embeddings VALUES (?, ?, ?)", row)

    @cached_property
    def _names(self) -> Floats:
        return store.unpack(list(store.categories(self._database).values()))

    def _bundled_names(self) -> dict[str, bytes]:
        """The default gallery has already embedded the usual names, which takes half a minute."""
        if self._embedder_name != store.DEFAULT_EMBEDDER or not store.bundled_index().exists():
            return {}
        with store.opened(store.bundled_index()) as bundled:
            return store.categories(bundled)


def _open(file: Path) -> _Opened | Exception:
    """Reads a picture and its digest. A failure is returned, so that the batch goes on."""
    try:
        stamp, picture = store.stamp(file), load_picture(file, PHOTO_SIDE)
        with file.open("rb") as data:
            return _Opened(stamp, hashlib.file_digest(data, "sha256").digest()[:16], picture)
    except Exception as error:
        return error


def _outline_and_thumbnail(picture: Image.Image) -> tuple[bytes, bytes, bytes]:
    """Packs a picture's lines, colours and thumbnail."""
    outline = Outlines.of([picture])
    return store.pack_lines(outline.lines)[0], store.pack(outline.colours), thumbnail_of(picture)
