"""The index file: an SQLite database, so that each batch of pictures is in it whole or not at all.

Vectors are little-endian float16. Paths are the file system's bytes.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.sketch.sketch import Floats

FORMAT = 1
DEFAULT_EMBEDDER = "google/siglip-base-patch16-224"

_APPLICATION_ID = 0x534B5258  # "SKRX"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
PRAGMA page_size = 16384;
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
CREATE TABLE categories (place INTEGER PRIMARY KEY, name TEXT, embedding BLOB);
CREATE TABLE files (path BLOB PRIMARY KEY, folder BLOB, size INT, modified INT, digest BLOB);
CREATE TABLE pictures (digest BLOB PRIMARY KEY, embedding BLOB, scores BLOB, shape BLOB);
CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, jpeg BLOB);
"""


def bundled_index() -> Path:
    return Path(str(resources.files("sketchrnn_models") / "openmoji.index"))


def create(path: Path, embedder: str) -> None:
    with closing(sqlite3.connect(":memory:")) as database, replacing(path) as file:
        database.executescript(_SCHEMA)
        with database:
            database.execute("INSERT INTO settings VALUES ('embedder', ?)", [embedder])
        file.write(database.serialize())


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        what = "is a folder, not an index" if path.is_dir() else "no such index"
        raise InputError(f"{path}: {what}; make one with `sketchrnn index FOLDER -o INDEX`")
    try:
        # Writable if it can be, so that SQLite may undo the half-written batch of a killed run.
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise InputError(f"{path}: not a sketchrnn index")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError(f"{path}: this index needs a newer sketchrnn")
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot be used as a sketchrnn index ({error})") from error


def settings(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(database.execute("SELECT name, value FROM settings"))


def categories(database: sqlite3.Connection) -> dict[str, bytes]:
    """Each name's text embedding, in the order of a picture's scores."""
    return dict(database.execute("SELECT name, embedding FROM categories ORDER BY place"))


def pack(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: Sequence[bytes]) -> Floats:
    """One row for each."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)
