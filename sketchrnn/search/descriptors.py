"""One shape method's descriptors of everything in an index: stored, or else worked out."""

import io
import sqlite3
from collections.abc import Sequence

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.inference.runtime import in_bulk
from sketchrnn.search import store
from sketchrnn.search.methods import LEARNT, method_named
from sketchrnn.search.methods.method import Method
from sketchrnn.search.outlines import COLOURS, Outlines
from sketchrnn.search.summary import Progress, unwatched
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


def describe(
    database: sqlite3.Connection,
    name: str,
    keys: Sequence[Key],
    keep: bool = False,
    on_progress: Progress = unwatched,
) -> tuple[Method, Floats]:
    """The method, ready for queries, and a row for each key. `keep` stores what was lacking."""
    method = _fitted(database, name, keys, keep)
    query = database.execute("SELECT item, vector FROM descriptors WHERE method = ?", [name])
    blobs = dict(query)
    missing = [key for key in dict.fromkeys(keys) if key not in blobs]
    for start in range(0, len(missing), _PART * _PARTS):
        some = missing[start : start + _PART * _PARTS]
        parts = [_outlines(database, some[i : i + _PART]) for i in range(0, len(some), _PART)]
        rows = np.concatenate(in_bulk(method.describe, parts))
        blobs |= zip(some, map(store.pack, rows))
        if keep:
            with database:
                new = [(name, key, blobs[key]) for key in some]
                database.executemany("INSERT INTO descriptors VALUES (?, ?, ?)", new)
        on_progress(f"describing by {name}", start + len(some), len(missing))
    return method, store.unpack([blobs[key] for key in keys])


def keep_method(database: sqlite3.Connection, name: str, method: Method, fitted_on: int) -> None:
    """Replaces what a method has learnt, and so drops its descriptors."""
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **method.arrays)
    with database:
        database.execute("DELETE FROM descriptors WHERE method = ?", [name])
        row = [name, fitted_on, arrays.getvalue()]
        database.execute("REPLACE INTO methods VALUES (?, ?, ?)", row)


def _fitted(database: sqlite3.Connection, name: str, keys: Sequence[Key], keep: bool) -> Method:
    """Fits again when indexing, if the gallery has outgrown what it was fitted on."""
    row = database.execute(
        "SELECT fitted_on, arrays FROM methods WHERE name = ?", [name]
    ).fetchone()
    count = min(len(keys), _SAMPLE)
    if row and not (keep and count >= 2 * row[0] and name != LEARNT):
        return method_named(name, dict(np.load(io.BytesIO(row[1]), allow_pickle=False)))
    if name == LEARNT:
        raise InputError(f"this index has not learnt {LEARNT}; run `sketchrnn index` with --pairs")
    method = method_named(name)
    method.fit(_outlines(database, [keys[i * len(keys) // count] for i in range(count)]))
    if keep:
        keep_method(database, name, method, count)
    return method


def _outlines(database: sqlite3.Connection, keys: Sequence[Key]) -> Outlines:
    queries = {
        bytes: "SELECT lines, colours FROM pictures WHERE digest = ?",
        int: f"SELECT lines, zeroblob({2 * COLOURS}) FROM drawings WHERE id = ?",
    }
    lines, colours = zip(*(database.execute(queries[type(k)], [k]).fetchone() for k in keys))
    return Outlines(store.unpack_lines(lines), store.unpack(colours))
