"""The container of every model: a zip with a `manifest.json`. Nothing in it is pickled."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import replacing

FORMAT = 2
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 1 << 30


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """How every manifest begins."""

    format: int = FORMAT
    kind: str = "network"


def write_archive(path: Path, manifest: Header, members: Mapping[str, bytes | np.ndarray]) -> None:
    """The same contents always give the same bytes. Arrays are not compressed, for speed."""
    text = msgspec.json.format(msgspec.json.encode(manifest))
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in {MANIFEST: text, **members}.items():
            if isinstance(content, bytes):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            else:
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                    np.save(entry, content)


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[zipfile.ZipFile, str]]:
    """Yields the zip and its kind. Whatever is wrong with the file becomes an `InputError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
            header = msgspec.json.decode(archive.read(MANIFEST), type=Header)
            if header.format > FORMAT:
                raise InputError(f"is of format {header.format}, which needs a newer sketchrnn")
            yield archive, header.kind
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        msgspec.DecodeError,
        KeyError,
        TypeError,
        ValueError,
        EOFError,
    ) as error:
        raise InputError(f"{path}: not a sketchrnn model, or cut off ({error})") from error


def names_in(archive: zipfile.ZipFile, folder: str, suffix: str) -> list[str]:
    found = (n for n in archive.namelist() if n.startswith(f"{folder}/") and n.endswith(suffix))
    return [name[len(folder) + 1 : -len(suffix)] for name in found]


def read_arrays(archive: zipfile.ZipFile, folder: str) -> dict[str, np.ndarray]:
    return {
        name: np.lib.format.read_array(archive.open(f"{folder}/{name}.npy"), allow_pickle=False)
        for name in names_in(archive, folder, ".npy")
    }
