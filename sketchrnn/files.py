"""The rules for files: list them all, write them whole, and replace nothing that is precious."""

import os
import re
import secrets
import shutil
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sketchrnn.errors import InputError

PathLike = str | os.PathLike[str]

MODEL_SUFFIXES = (".sketchrnn", ".gen.json", ".gen.js")

_DIGITS = re.compile(r"(\d{1,99})")
_FORCE = "choose another name, or add --force (force=True in Python) to replace it"


def files_under(
    folder: Path, on_unreadable: Callable[[Path, str], None], without: Iterable[Path] = ()
) -> list[Path]:
    """In natural order, through links, and without hidden files or what is in `without`.

    `on_unreadable` gets each folder or link that could not be followed, and the reason.
    """
    found, seen = [], {path.resolve() for path in without}

    def failed(error: OSError) -> None:
        on_unreadable(Path(error.filename), f"cannot be read ({error.strerror})")

    def first_visit(path: Path) -> bool:
        real = path.resolve()
        return real not in seen and not seen.add(real)  # type: ignore[func-returns-value]

    seen.add(folder.resolve())
    left_out = {path.name for path in seen}
    for parent, folders, names in os.walk(folder, onerror=failed, followlinks=True):
        # A real folder is preferred to a link to it, which would otherwise lend it its name.
        shown = (Path(parent, name) for name in folders if not name.startswith("."))
        ordered = sorted(shown, key=lambda path: (path.is_symlink(), path))
        folders[:] = [path.name for path in ordered if first_visit(path)]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if not os.path.exists(path):  # noqa: PTH110 - it never raises, as `Path.exists` may
                on_unreadable(path, "cannot be read, or is a link to nothing")
            elif path.name not in left_out or path.resolve() not in seen:
                found.append(path)
    return sorted(found, key=lambda path: [_natural(part) for part in path.parts])


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(name))]


def check_output(
    path: Path, inputs: Iterable[Path] = (), force: bool = False, is_model: bool = False
) -> None:
    """Refuses, before any work, to replace an input, a model or a read-only file.

    A model that is to be written replaces nothing at all, since it cannot be an earlier copy of
    some other kind of file. The output's folder is made here, so that long work cannot fail on it.
    """
    _check_folder(path)
    if force or not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: is one of the inputs; {_FORCE}")
    if is_read_only(path):
        raise InputError(f"{path}: is read-only; {_FORCE}")
    if path.stat().st_size and _is_model(path):
        raise InputError(f"{path}: is a model already; {_FORCE}")
    if path.stat().st_size and is_model:
        raise InputError(f"{path}: exists and is not a model; {_FORCE}")


def is_read_only(path: Path) -> bool:
    """By its mode too, which the superuser is free to ignore."""
    return path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def _is_model(path: Path) -> bool:
    if path.name.lower().endswith(MODEL_SUFFIXES):
        return True
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return any(name.startswith(("weights/", "classifier/")) for name in archive.namelist())
    return False


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a scratch file that takes the place and the mode of `path` if the block ends well."""
    _check_folder(path)
    target = path.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with scratch.open("xb") as file:
            with suppress(OSError):  # there is no old file, or the disk has no modes
                shutil.copymode(target, scratch)
            yield file
        if os.name == "nt" and target.exists():  # which will not replace a read-only file
            target.chmod(stat.S_IWRITE)
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)) and error.strerror:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Keeps other processes and threads that lock `path` away. Unless told to `wait`, refuses."""
    import filelock  # slow to import

    _check_folder(path)
    target = path.resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name[:200]}.lock"))
    try:
        lock.acquire(timeout=-1 if wait else 0, poll_interval=0.002)
    except filelock.Timeout:
        raise InputError(f"{path}: another sketchrnn is writing it; wait for that to end") from None
    try:
        yield
    finally:
        with suppress(OSError):  # whoever is waiting notices, and makes a new one
            Path(lock.lock_file).unlink()
        lock.release()


def _check_folder(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot make its folder ({error.strerror})") from error
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is not writable")
