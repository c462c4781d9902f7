"""Ways of comparing shapes, each a `Method`. A module is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.search.methods.method import Method

DEFAULT = "default"  # no shape method, but a search by category and by the best of them
BEST = "edges"
LEARNT = "triplet"  # needs pairs to learn from
SHAPES = (BEST, "chamfer", "ehd", "hog", "hough", "knn", "sift", "tensor")
NAMES = (DEFAULT, *SHAPES, LEARNT)


def check(name: str) -> None:
    if name not in NAMES:
        raise InputError(f"no method is called {name!r}; choose {', '.join(NAMES)}")


def method_named(name: str, arrays: Mapping[str, np.ndarray] | None = None) -> Method:
    """`arrays` are what it has learnt."""
    check(name)
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())(dict(arrays or {}))
