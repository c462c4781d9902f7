"""Importing TensorFlow quietly, and so that it keeps what XLA compiles."""

import os
import platform
import random
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from sketchrnn import extras
from sketchrnn.environment import cache_folder, environment
from sketchrnn.hardware import processor_features

_CACHE_BYTES = 1 << 30  # a run leaves about 100 MB


@contextmanager
def tensorflow_set_up(purpose: str) -> Iterator[None]:
    """Leaves alone a TensorFlow that the program has already imported, and set up its own way.

    XLA reads its flags when it first compiles, so they stay set until the work is done.
    """
    extras.require("train", purpose)
    state = random.getstate()  # Keras and its dependencies draw from Python's generator
    try:
        with nullcontext() if "tensorflow" in sys.modules else _imported():
            yield
    finally:
        random.setstate(state)


@contextmanager
def _imported() -> Iterator[None]:
    defaults = {"TF_CPP_MIN_LOG_LEVEL": "3"}
    with suppress(OSError):  # with nowhere to write, training only starts more slowly
        defaults["KERAS_HOME"] = str(cache_folder() / "keras")  # or it makes one in the home folder
        # XLA takes a backslash for an escape, so a Windows path needs forward slashes.
        defaults["TF_XLA_FLAGS"] = f'--tf_xla_persistent_cache_directory="{_cache().as_posix()}"'
    chosen = {name: os.environ.get(name, value) for name, value in defaults.items()}
    with environment(KERAS_BACKEND="tensorflow", **chosen):
        _import_quietly()
        yield


def _import_quietly() -> None:
    terminal = os.dup(2)
    try:  # its libraries write banners straight to the terminal as they load
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import keras  # noqa: F401
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)


def _cache() -> Path:
    """Machine code suits one processor and one build, and a home folder may be shared."""
    from importlib.metadata import packages_distributions, version  # slow to import

    root = cache_folder()
    used = 0
    for file in sorted(root.glob("xla-*/*.pb"), key=lambda file: -file.stat().st_mtime):
        if (used := used + file.stat().st_size) > _CACHE_BYTES:
            file.unlink()
    builds = [version(name) for name in packages_distributions()["tensorflow"]]
    maker = f"{platform.node()} {processor_features()} {builds}"
    folder = root / f"xla-{zlib.crc32(maker.encode()):08x}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "writable").touch()
    return folder
