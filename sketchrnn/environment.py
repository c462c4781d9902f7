"""The environment: our cache folder, and variables for a library that reads them as it loads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("SKETCHRNN_CACHE") or platformdirs.user_cache_dir("sketchrnn"))


@contextmanager
def environment(**values: str) -> Iterator[None]:
    """Sets these variables, and afterwards puts back what was there."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
