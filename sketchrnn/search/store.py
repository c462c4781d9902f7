"""The index file: an SQLite database, so that each batch of pictures is in it whole or not at all.

Vectors are little-endian float16. Lines are three bytes a point: x and y from 0 to 255, and whether
the pen lifts. Paths are the file system's bytes. A descriptor's item is a digest or a drawing's id.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import normalise
from sketchrnn.sketch.sketch import Floats

FORMAT = 1
DEFAULT_EMBEDDER = "google/siglip-base-patch16-224"

_APPLICATION_ID = 0x534B5258  # "SKRX"
_NOT_DAMAGE = {
    sqlite3.SQLITE_FULL: "the disk is full; make room and index again, which goes on from here",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; make room and try again",
    sqlite3.SQLITE_BUSY: "another program is writing it; wait for that to end",
    sqlite3.SQLITE_READONLY: "is read-only",
}
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
PRAGMA page_size = 16384;
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
CREATE TABLE categories (place INTEGER PRIMARY KEY, name TEXT, embedding BLOB);
CREATE TABLE files (path BLOB PRIMARY KEY, folder BLOB, size INT, modified INT, digest BLOB);
CREATE TABLE pictures (digest BLOB PRIMARY KEY, lines BLOB, colours BLOB);
CREATE TABLE embeddings (digest BLOB PRIMARY KEY, scores BLOB, vector BLOB);
CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, jpeg BLOB);
CREATE TABLE sources (path BLOB PRIMARY KEY, size INT, modified INT, first INT, last INT);
CREATE TABLE drawings (id INTEGER PRIMARY KEY, word TEXT, lines BLOB);
CREATE TABLE shards (name TEXT PRIMARY KEY, first INT, last INT, count INT);
CREATE TABLE drawing_categories (name TEXT PRIMARY KEY);
CREATE TABLE methods (name TEXT PRIMARY KEY, fitted_on INT, arrays BLOB);
CREATE TABLE descriptors (method TEXT, item, vector BLOB, PRIMARY KEY (method, item));
"""


def bundled_index() -> Path:
    return Path(str(resources.files("sketchrnn_models") / "openmoji.index"))


def vector_folder(index: Path) -> Path:
    """Where the FAISS files of its drawings are. They could not be mapped from inside it."""
    return index.with_name(f"{index.name}.vectors")


def create(path: Path) -> None:
    with closing(sqlite3.connect(":memory:")) as database, replacing(path) as file:
        database.executescript(_SCHEMA)
        file.write(database.serialize())


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        what = "is a folder, not an index" if path.is_dir() else "no such index"
        raise InputError(f"{path}: {what}; make one with `sketchrnn index FOLDER -o INDEX`")
    try:
        # Writable if it can be, so that SQLite may undo the half-written batch of a killed run.
        with closing(sqlite3.connect(path.absolute(), timeout=30)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise InputError(f"{path}: not a sketchrnn index")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError(f"{path}: this index needs a newer sketchrnn")
            yield database
    except sqlite3.DatabaseError as error:
        if cause := _NOT_DAMAGE.get(error.sqlite_errorcode & 0xFF):
            raise InputError(f"{path}: {cause}") from error
        raise InputError(f"{path}: cannot be used as a sketchrnn index ({error})") from error


def version(path: Path) -> bytes:
    """Changes with every write: it is the header, where SQLite counts them, and the file's id."""
    try:
        with path.open("rb") as file:
            return file.read(32) + str(os.fstat(file.fileno()).st_ino).encode()
    except OSError:
        return b""


def settings(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(database.execute("SELECT name, value FROM settings"))


def held_methods(database: sqlite3.Connection) -> list[str]:
    """Those that indexing keeps up to date. Search uses the first, unless told."""
    return settings(database).get("methods", "").split()


def hold_methods(database: sqlite3.Connection, names: Sequence[str]) -> None:
    with database:
        database.execute("REPLACE INTO settings VALUES ('methods', ?)", [" ".join(names)])


def drawing_count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT total(last - first + 1) FROM sources").fetchone()[0])


def unsharded(database: sqlite3.Connection) -> int:
    """How many drawings have no vector yet."""
    (sharded,) = database.execute("SELECT total(count) FROM shards").fetchone()
    return drawing_count(database) - int(sharded)


def categories(database: sqlite3.Connection) -> dict[str, bytes]:
    """Each name's text embedding, in the order of a picture's scores."""
    return dict(database.execute("SELECT name, embedding FROM categories ORDER BY place"))


def pack(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: Sequence[bytes]) -> Floats:
    """One row for each."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def pack_lines(lines: Batch) -> list[bytes]:
    rows = np.column_stack([normalise(lines).points.round(), lines.lifts]).astype(np.uint8)
    data, edges = rows.tobytes(), (3 * np.append(lines.starts, len(rows))).tolist()
    return [data[start:end] for start, end in pairwise(edges)]


def unpack_lines(blobs: Sequence[bytes]) -> Batch:
    rows = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, 3)
    return Batch(rows[:, :2].astype(np.float64), rows[:, 2] > 0, np.array([*map(len, blobs)]) // 3)


def as_text(word: str | None) -> str | None:
    """A label from a file's name may hold bytes that are not UTF-8, which SQLite refuses."""
    return word and word.encode(errors="replace").decode()


def stamp(file: Path) -> tuple[int, int]:
    """Changes when the file does."""
    status = file.stat()
    return status.st_size, status.st_mtime_ns
