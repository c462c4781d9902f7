"""One shape method's descriptors of everything in an index: stored, or else worked out."""

import io
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.parallel import chunks, in_bulk
from sketchrnn.search import store
from sketchrnn.search.methods import LEARNT, method_named
from sketchrnn.search.methods.method import Method
from sketchrnn.search.outlines import COLOURS, Outlines
from sketchrnn.search.summary import Progress
from sketchrnn.sketch.sketch import Floats

MAX_DRAWINGS = 150_000  # every descriptor is held in memory, and compared with each query

_SAMPLE = 256
_PART, _PARTS = 32, 32  # described on one thread; and kept together

Key = bytes | int  # a picture's digest, or a drawing's id


def check_room(drawings: int) -> None:
    if drawings > MAX_DRAWINGS:
        raise InputError(
            f"shape methods and `evaluate` take at most {MAX_DRAWINGS:,} drawings; "
            "more need the default search, in an index with no other method"
        )


def drawing_keys(database: sqlite3.Connection) -> list[int]:
    check_room(store.drawing_count(database))
    return [key for (key,) in database.execute("SELECT id FROM drawings ORDER BY id")]


def describe(database: sqlite3.Connection, name: str, keys: Sequence[Key]) -> tuple[Method, Floats]:
    """The method, ready for queries, and a row for each key. It changes nothing in the index."""
    method = _stored_method(database, name)[0] or _fitted(database, name, keys)
    blobs = dict(database.execute("SELECT item, vector FROM descriptors WHERE method = ?", [name]))
    for some in _worked_out(database, method, [key for key in keys if key not in blobs]):
        blobs.update(some)
    return method, store.unpack([blobs[key] for key in keys])


def keep_descriptors(
    database: sqlite3.Connection, name: str, keys: Sequence[Key], on_progress: Progress
) -> None:
    """Stores those that are lacking. Fits again if the gallery has outgrown the last fitting."""
    (method, fitted_on), count = _stored_method(database, name), min(len(keys), _SAMPLE)
    if method is None or (count >= 2 * fitted_on and name != LEARNT):
        method = _fitted(database, name, keys)
        keep_method(database, name, method, count)
    held = database.execute("SELECT item FROM descriptors WHERE method = ?", [name])
    present, done = {key for (key,) in held}, 0
    missing = [key for key in dict.fromkeys(keys) if key not in present]
    for some in _worked_out(database, method, missing):
        with database:
            rows = ((name, *pair) for pair in some)
            database.executemany("INSERT INTO descriptors VALUES (?, ?, ?)", rows)
        done += len(some)
        on_progress(f"describing by {name}", done, len(missing))


def keep_method(database: sqlite3.Connection, name: str, method: Method, fitted_on: int) -> None:
    """Replaces what a method has learnt, and so drops its descriptors."""
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **method.arrays)
    with database:
        database.execute("DELETE FROM descriptors WHERE method = ?", [name])
        row = [name, fitted_on, arrays.getvalue()]
        database.execute("REPLACE INTO methods VALUES (?, ?, ?)", row)


def _stored_method(database: sqlite3.Connection, name: str) -> tuple[Method | None, int]:
    """With the number of items that it was fitted on."""
    query = "SELECT fitted_on, arrays FROM methods WHERE name = ?"
    if not (row := database.execute(query, [name]).fetchone()):
        return None, 0
    return method_named(name, dict(np.load(io.BytesIO(row[1]), allow_pickle=False))), row[0]


def _fitted(database: sqlite3.Connection, name: str, keys: Sequence[Key]) -> Method:
    if name == LEARNT:
        raise InputError(f"this index has not learnt {LEARNT}; run `sketchrnn index` with --pairs")
    method, count = method_named(name), min(len(keys), _SAMPLE)
    method.fit(_outlines(database, [keys[i * len(keys) // count] for i in range(count)]))
    return method


def _worked_out(
    database: sqlite3.Connection, method: Method, keys: Sequence[Key]
) -> Iterator[list[tuple[Key, bytes]]]:
    for some in chunks(keys, _PART * _PARTS):
        parts = [_outlines(database, part) for part in chunks(some, _PART)]
        yield list(zip(some, map(store.pack, np.concatenate(in_bulk(method.describe, parts)))))


def _outlines(database: sqlite3.Connection, keys: Sequence[Key]) -> Outlines:
    queries = {
        bytes: "SELECT lines, colours FROM pictures WHERE digest = ?",
        int: f"SELECT lines, zeroblob({2 * COLOURS}) FROM drawings WHERE id = ?",
    }
    lines, colours = zip(*(database.execute(queries[type(k)], [k]).fetchone() for k in keys))
    return Outlines(store.unpack_lines(lines), store.unpack(colours))
