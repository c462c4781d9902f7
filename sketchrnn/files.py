"""Listing a folder's files, and writing a file so that it is either whole or untouched."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sketchrnn.errors import InputError

PathLike = str | os.PathLike[str]


def files_under(folder: Path) -> list[Path]:
    """In order, and without hidden files or what hidden folders hold."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a scratch file that takes the place of `path` only if the block ends well."""
    check_writable(path)
    target = path.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with scratch.open("xb") as file:
            yield file
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Makes the folder that `path` will go in, so that long work fails early or not at all."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot make its folder ({error.strerror})") from error
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is not writable")
