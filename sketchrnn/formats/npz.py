"""Sketch-RNN's `.npz`: `train`, `valid` and `test` arrays of stroke-3 drawings (dx, dy, lift).

The arrays are pickled, and unpickling can run code. Here a pickle can reach only the inert
stand-ins below, and never NumPy itself.
"""

import io
import pickle
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats.limits import read_whole
from sketchrnn.sketch.prepare import fit_to_uint8
from sketchrnn.sketch.sketch import Sketch, check_point_count
from sketchrnn.sketch.stroke5 import END, LIFT

MAX_BYTES = 256 << 20  # packed or not

_SPLITS = ("train", "valid", "test")
_MOST_HELD = 2500  # drawings in each of `valid` and `test`, as in Google's files
_DAMAGE = (
    *(pickle.UnpicklingError, zipfile.BadZipFile, ArithmeticError, AttributeError, EOFError),
    *(LookupError, MemoryError, RuntimeError, TypeError, ValueError),
)


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_whole(file, MAX_BYTES))) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"unpacks to more than {MAX_BYTES >> 20} MB")
            members = [f"{split}.npy" for split in _SPLITS if f"{split}.npy" in archive.namelist()]
            for member in members or archive.namelist():
                for number, rows in enumerate(_load(archive.open(member)), 1):
                    try:
                        yield _to_sketch(rows)
                    except InputError as error:
                        yield InputError(f"{member.removesuffix('.npy')} drawing {number}: {error}")
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a Sketch-RNN .npz file, or cut off ({error})") from error


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    """The last fifth, up to 5,000 drawings, becomes `valid` and `test`."""
    drawings = np.fromiter((_to_stroke3(fit_to_uint8(sketch)) for sketch in sketches), dtype=object)
    held = min(_MOST_HELD, len(drawings) // 10)
    parts = np.split(drawings, [len(drawings) - 2 * held, len(drawings) - held])
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for split, part in zip(_SPLITS, parts):
            with archive.open(f"{split}.npy", "w", force_zip64=True) as entry:
                header = np.lib.format.header_data_from_array_1_0(part)
                np.lib.format.write_array_header_1_0(entry, header)
                # Magenta runs on NumPy 1, which knows only the old name; NumPy 2 reads both.
                entry.write(pickle.dumps(part, 3).replace(b"numpy._core.", b"numpy.core.", 1))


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
    if array.ndim != 3:
        raise InputError(f"holds an array of shape {shape}, not drawings in stroke-3")
    return array


def _to_sketch(data: Any) -> Sketch:
    check_point_count(len(data))
    rows = data if isinstance(data, np.ndarray) else np.fromiter(data, (np.float64, 3))
    if rows.ndim != 2 or rows.shape[1] not in (3, 5):
        raise InputError("its rows must be stroke-3 or stroke-5")
    if rows.shape[1] == 5:
        rows = rows[rows[:, END] == 0][:, [0, 1, LIFT]]
    ends = [*(np.flatnonzero(rows[:-1, 2]) + 1).tolist(), len(rows)]
    return Sketch.from_points(np.cumsum(rows[:, :2], axis=0, dtype=np.float64), ends)


def _to_stroke3(sketch: Sketch) -> np.ndarray:
    rows = np.zeros((len(sketch.points), 3), np.int16)
    rows[:, :2] = np.diff(sketch.points, axis=0, prepend=0)
    rows[np.array(sketch.ends) - 1, 2] = 1
    return rows
