"""Reading a file that must be held whole, without being swamped by it."""

from typing import BinaryIO

from sketchrnn.errors import InputError


def read_whole(file: BinaryIO, limit: int) -> bytes:
    """`limit` is in bytes, after any gzip is undone."""
    data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"is larger than {limit >> 20} MB, the limit for this format")
    return data
