"""Matching the names of categories, however they are typed."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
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
        self._exact = {_composed(name): index for index, name in enumerate(self)}
        self._loose: dict[str, list[int]] = {}
        for index, name in enumerate(self):
            self._loose.setdefault(category_key(name), []).append(index)

    def place(self, name: str) -> int | None:
        """The index of this very name, or else of the only one that is typed differently."""
        if (exact := self._exact.get(_composed(name))) is not None:
            return exact
        alike = self._loose.get(category_key(name), [])
        return alike[0] if len(alike) == 1 else None

    def extended(self, labels: Iterable[str]) -> "Categories":
        """These, then the labels that are new. Labels that differ never share a category."""
        distinct = list({_composed(label): label for label in labels}.values())
        claims = Counter(map(self.place, distinct))
        new = [
            label
            for label in distinct
            if (index := self.place(label)) is None
            or (claims[index] > 1 and _composed(label) not in self._exact)
        ]
        return Categories([*self, *new])

    def require(self, name: str) -> int:
        """Like `place`, but an unknown name is an error that suggests the nearest."""
        if (place := self.place(name)) is not None:
            return place
        near = difflib.get_close_matches(category_key(name), self._loose, n=3, cutoff=0.6)
        near = near or difflib.get_close_matches(category_key(name), self._loose, n=1, cutoff=0)
        choices = " or ".join(repr(self[index]) for key in near for index in self._loose[key])
        raise InputError(f"this model has no category {name!r}; did you mean {choices}?")


def _composed(name: str) -> str:
    """macOS spells accents in file names as two characters, where others use one."""
    return unicodedata.normalize("NFC", name)
