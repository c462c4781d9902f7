"""Matching the names of categories, however they are typed."""

import difflib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from sketchrnn.errors import InputError


@lru_cache(maxsize=4096)
def category_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, underscores or hyphens."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(folded.replace("_", " ").replace("-", " ").split()) or folded


class Categories(tuple[str, ...]):
    """A model's category names, in the order of its outputs."""

    def __init__(self, names: Sequence[str]) -> None:
        self._places = {category_key(name): place for place, name in enumerate(self)}

    def place(self, name: str) -> int | None:
        return self._places.get(category_key(name))

    def require(self, name: str) -> int:
        """Like `place`, but an unknown name is an error that suggests the nearest."""
        if (place := self.place(name)) is not None:
            return place
        near = difflib.get_close_matches(category_key(name), self._places, n=3, cutoff=0.6)
        near = near or difflib.get_close_matches(category_key(name), self._places, n=1, cutoff=0)
        choices = " or ".join(repr(self[self._places[key]]) for key in near)
        raise InputError(f"this model has no category {name!r}; did you mean {choices}?")
