"""Matching the names of categories, however they are typed."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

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

    def __reduce__(self) -> tuple[type["Categories"], tuple[list[str]]]:
        return Categories, (list(self),)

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

    def find(self, name: str) -> int | None:
        """Like `place`, but for a word that a person typed: it may be a plural or a synonym."""
        if (index := self.place(name)) is not None or category_key(name) in self._loose:
            return index
        key = re.sub(r"^(an?|the) ", "", category_key(name))
        forms = [key, re.sub("ies$", "y", key), key.removesuffix("s"), key.removesuffix("es")]
        forms += [_synonyms().get(form, form) for form in forms]
        squeezed = {key.replace(" ", ""): self[own[0]] for key, own in self._loose.items()}
        forms += [squeezed.get(form.replace(" ", ""), form) for form in forms]
        return next((index for form in forms if (index := self.place(form)) is not None), None)

    def require(self, name: str) -> int:
        """Like `find`, but an unknown name is an error that says what it may be a slip for."""
        if (index := self.find(name)) is not None:
            return index
        key = category_key(name)
        near = difflib.get_close_matches(key, self._loose, n=3, cutoff=0.8)
        near = near or [
            own for own in self._loose if _sound(own) == _sound(key) or key in own.split()
        ]
        if choices := " or ".join(repr(self[i]) for own in near[:3] for i in self._loose[own]):
            raise InputError(f"this model has no category {name!r}; did you mean {choices}?")
        listed = ", ".join(self) if len(self) <= 5 else "`sketchrnn info` lists them all"
        raise InputError(f"this model has no category {name!r} ({listed})")


@cache
def _synonyms() -> dict[str, str]:
    import tomllib

    table = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))
    return {word: name for name, words in table.items() for word in words}


def _sound(key: str) -> str:
    """Equal for spellings that differ by a doubled letter, or by letters that sound alike."""
    return re.sub(r"(.)\1+", r"\1", key.replace("ph", "f").translate(str.maketrans("kzy", "csi")))


def _composed(name: str) -> str:
    """macOS spells accents in file names as two characters, where others use one."""
    return unicodedata.normalize("NFC", name)
