"""NumPy's files: Sketch-RNN's `.npz` of stroke-3 drawings, and `.npy` of those or of bitmaps.

Arrays of drawings are pickled, and unpickling can run code. Here a pickle can reach only the inert
stand-ins below, and never NumPy itself.
"""

import io
import math
import pickle
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, pairwise, repeat
from typing import IO, Any, BinaryIO

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats import layouts, picture, record
from sketchrnn.formats.registry import read_whole
from sketchrnn.sketch.prepare import fit_to_uint8
from sketchrnn.sketch.sketch import Sketch, check_point_count

MAX_BYTES = 256 << 20  # packed or not

_SPLITS = ("train", "valid", "test")
_RECORDS = "records.json"  # each drawing's word and fields, by split; other programs ignore it
_SAMPLE = 200  # drawings that show what a file's first rows mean
_SMALLEST_BITMAP, _GOOGLES_BITMAP = 8, 28
_MOST_HELD = 2500  # drawings in each of `valid` and `test`, as in Google's files
_DAMAGE = (
    *(pickle.UnpicklingError, zipfile.BadZipFile, ArithmeticError, AttributeError, EOFError),
    *(LookupError, MemoryError, RuntimeError, TypeError, ValueError),
)


def read_npz(file: BinaryIO) -> Iterator[Sketch | InputError]:
    with _damage_explained(), zipfile.ZipFile(io.BytesIO(read_whole(file, MAX_BYTES))) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"unpacks to more than {MAX_BYTES >> 20} MB")
        names = archive.namelist()
        records = msgspec.json.decode(archive.read(_RECORDS)) if _RECORDS in names else {}
        splits = [name for name in _SPLITS if f"{name}.npy" in names]
        parts = splits or [name.removesuffix(".npy") for name in names]
        if not parts:
            raise InputError("the file has no drawings")
        for part in parts:
            items = _sketches(_load(archive.open(f"{part}.npy")), f"{part} drawing")
            for item, fields in zip(items, chain(records.get(part, ()), repeat(None))):
                if isinstance(item, Sketch):
                    item.split = part if splits else None
                    record.with_fields(item, fields or {})
                yield item


def read_npy(file: BinaryIO) -> Iterator[Sketch | InputError]:
    with _damage_explained():
        yield from _sketches(_load(io.BytesIO(read_whole(file, MAX_BYTES))), "drawing")


def write_npz(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    """The last fifth, up to 5,000 drawings, becomes `valid` and `test`."""
    pairs = [(_to_stroke3(fit_to_uint8(sketch)), record.fields_of(sketch)) for sketch in sketches]
    held = min(_MOST_HELD, len(pairs) // 10)
    edges, records = pairwise([0, len(pairs) - 2 * held, len(pairs) - held, len(pairs)]), {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for split, (start, end) in zip(_SPLITS, edges):
            part = np.fromiter((rows for rows, _ in pairs[start:end]), dtype=object)
            records[split] = [fields for _, fields in pairs[start:end]]
            with archive.open(f"{split}.npy", "w", force_zip64=True) as entry:
                header = np.lib.format.header_data_from_array_1_0(part)
                np.lib.format.write_array_header_1_0(entry, header)
                # Magenta runs on NumPy 1, which knows only the old name; NumPy 2 reads both.
                entry.write(pickle.dumps(part, 3).replace(b"numpy._core.", b"numpy.core.", 1))
        archive.writestr(zipfile.ZipInfo(_RECORDS), record.encode(records), zipfile.ZIP_DEFLATED)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a NumPy file of drawings, or cut off ({error})") from error


def _sketches(drawings: Iterable[Any], noun: str) -> Iterator[Sketch | InputError]:
    arrays = (_as_array(drawing) for drawing in drawings)
    first = list(islice(arrays, _SAMPLE))
    inked = layouts.begin_with_ink([rows for rows in first if _is_offsets(rows) and len(rows)])
    for number, rows in enumerate(chain(first, arrays), 1):
        try:
            check_point_count(len(rows))
            if _is_offsets(rows):
                yield layouts.from_offsets(rows, inked)
            elif rows.ndim == 2 and min(rows.shape) >= _SMALLEST_BITMAP:
                yield picture.from_bitmap(rows)
            else:
                raise InputError("its rows must be stroke-3 or stroke-5")
        except InputError as error:
            yield InputError(f"{noun} {number}: {error}")


class _Pickled:
    """Holds what a pickle says of an array or a dtype, and does nothing with it."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def contents(self) -> Any:
        _, shape, dtype, fortran, data = self.state
        if isinstance(data, list):
            return data
        raw = data.encode("latin1") if isinstance(data, str) else data
        numbers = np.frombuffer(raw, np.dtype(dtype.arguments[0]).newbyteorder(dtype.state[1]))
        return numbers.reshape(shape, order="F" if fortran else "C")


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        path = f"{module}.{name}".replace("._core.", ".core.")
        if path in ("numpy.ndarray", "numpy.dtype", "numpy.core.multiarray._reconstruct"):
            return _Pickled
        if path == "_codecs.encode":  # how Python 3 writes bytes in protocol 2
            return lambda text, _: text.encode("latin1")
        raise InputError(f"its pickle names {path}; only NumPy's array parts are allowed")


def _load(entry: IO[bytes]) -> Iterable[Any]:
    old = np.lib.format.read_magic(entry) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = header(entry)
    if not dtype.hasobject:
        array = np.frombuffer(entry.read(), dtype).reshape(shape, order="F" if fortran else "C")
    else:
        items = _Unpickler(io.BytesIO(entry.read()), encoding="latin1").load().contents()
        if len(shape) == 1:
            return (item.contents() if isinstance(item, _Pickled) else item for item in items)
        array = np.fromiter(items, np.float64).reshape(shape)  # drawings that are all one length
    side = math.isqrt(array.shape[-1]) if array.ndim else 0
    flat = 1 <= array.ndim <= 2 and side >= _SMALLEST_BITMAP and side * side == array.shape[-1]
    if flat and (array.shape != (side * side,) * 2 or side == _GOOGLES_BITMAP):
        return array.reshape(-1, side, side)
    if array.ndim == 4 and array.shape[-1] == 1:
        return array[..., 0]
    if array.ndim not in (2, 3):
        raise InputError(f"holds an array of shape {shape}, not strokes or bitmaps")
    return array if array.ndim == 3 else [array]


def _as_array(data: Any) -> np.ndarray:
    """A pickle can repeat one list endlessly, so lists are copied only as far as the limit."""
    if isinstance(data, np.ndarray):
        return data
    check_point_count(len(data))
    return np.fromiter(data, (np.float64, 5 if len(data) and len(data[0]) == 5 else 3))


def _is_offsets(rows: np.ndarray) -> bool:
    return rows.ndim == 2 and rows.shape[1] in (3, 5)


def _to_stroke3(sketch: Sketch) -> np.ndarray:
    rows = np.zeros((len(sketch.points), 3), np.int16)
    rows[:, :2] = np.diff(sketch.points, axis=0, prepend=0)
    rows[np.array(sketch.ends) - 1, 2] = 1
    return rows
