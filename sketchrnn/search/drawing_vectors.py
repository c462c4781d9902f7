"""The default search among drawings, which may be millions: by what they look like, and by shape.

A drawing is one short vector. The vectors are in FAISS files of bounded size, which are built one
at a time and mapped into memory.
"""

import secrets
import sys
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import faiss
import numpy as np

from sketchrnn.categories import category_key
from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.search.methods.edges import DIRECTIONS, GRID, Edges
from sketchrnn.search.methods.method import unit
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats, Ints

LENGTH = 256
SHARD = 1 << 17  # drawings in one file

_FREQUENCIES = 6  # of the cosine transform of the edge grid; they are blurred, so few suffice
_CODE = LENGTH - DIRECTIONS * _FREQUENCIES * (_FREQUENCIES + 1) // 2
_LIST = 512  # vectors in an inverted list, on average
_PROBED = 16  # lists that a query reads in each file


def vectors(outlines: Outlines, probabilities: Floats, names: tuple[str, ...]) -> Floats:
    """(B, LENGTH) vectors, whose dot product is half agreement on the category and half shape."""
    grids = Edges({}).describe(outlines).reshape(-1, GRID * GRID)
    shapes = unit((grids @ _waves().T).reshape(len(outlines), -1))
    kinds = unit(np.sqrt(probabilities) @ _codes(names))
    return unit(np.hstack([kinds, shapes]))


def write_shard(folder: Path, rows: Floats, ids: Ints) -> str:
    """Returns the new file's name, which begins with its checksum."""
    index = faiss.index_factory(
        LENGTH, f"IVF{1 + len(rows) // _LIST},SQ8", faiss.METRIC_INNER_PRODUCT
    )
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 64
    index.by_residual = False  # so that a drawing's score does not depend on its neighbours
    index.sq.rangestat_arg = 0.05
    index.train(rows)
    index.add_with_ids(rows, ids.astype(np.int64))
    data = faiss.serialize_index(index)
    name = f"{zlib.crc32(data):08x}-{secrets.token_hex(4)}.faiss"
    with replacing(folder / name) as file:
        file.write(data)
    return name


def is_intact(path: Path) -> bool:
    try:
        checksum, dash, _ = path.name.partition("-")
        _opened(path)
        return not dash or checksum == f"{zlib.crc32(path.read_bytes()):08x}"
    except InputError:
        return False


class Shards:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._indexes = [_opened(path) for path in paths]

    def nearest(self, queries: Floats, count: int) -> tuple[Floats, Ints]:
        """(queries, K) dot products and ids, in no order. The id of no drawing is -1."""
        found = []
        for index in self._indexes:
            lists = faiss.SearchParametersIVF(nprobe=_PROBED + 2 * count // _LIST * 2)
            found.append(index.search(queries, min(count, index.ntotal), params=lists))
        scores, ids = zip(*found)
        return np.hstack(scores), np.hstack(ids)


def _opened(path: Path) -> faiss.Index:
    try:
        # Older builds cannot map a file on macOS, and none opens a non-ASCII path on Windows.
        if sys.platform != "darwin" and str(path).isascii():
            return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
        return faiss.deserialize_index(np.fromfile(path, np.uint8))
    except (MemoryError, OSError, RuntimeError):
        raise InputError(
            f"{path} is missing or damaged; keep that folder beside its index, or index again"
        ) from None


@lru_cache(4)
def _codes(names: tuple[str, ...]) -> Floats:
    """A fixed, nearly orthogonal direction for each name, so that any model may ask."""
    seeds = (zlib.crc32(category_key(name).encode(errors="replace")) for name in names)
    # NumPy promises never to change what RandomState gives.
    signs = [np.random.RandomState(seed).choice([-1.0, 1.0], _CODE) for seed in seeds]
    return np.array(signs, np.float32).reshape(-1, _CODE)


@lru_cache(1)
def _waves() -> Floats:
    cosines = unit(np.cos(np.outer(np.arange(GRID), np.arange(GRID) + 0.5) * np.pi / GRID))
    slow = [(u, v) for u in range(_FREQUENCIES) for v in range(_FREQUENCIES - u)]
    return np.array([np.outer(cosines[u], cosines[v]).ravel() for u, v in slow])
