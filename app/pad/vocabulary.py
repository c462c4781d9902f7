"""Which words the pad may offer: a teacher's list, and what is shown only when asked for."""

import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from sketchrnn import Guesses, InputError, Model
from sketchrnn.categories import Categories, category_key

# Model-labelled. Categories, and words in the names of pictures.
UNPROMPTED_NEVER = {"rifle", "sword", "knife", "cannon", "axe", "underwear", "syringe"}
_IN_NAMES = re.compile(
    r"\b(rifle|swords?|knife|cannon|axe|underwear|syringe|pistol|gun|dagger|bomb|bikini|briefs|"
    r"bow and arrow|swimsuit|fencing)\b"
)
_NOT_IN_NAMES = ("fork and knife",)
_SURE = 0.8


class Vocabulary:
    """`words` is a teacher's list, or None for all. Words new to the model may name pictures."""

    def __init__(self, words: Sequence[str] | None = None) -> None:
        self.words = words

    @classmethod
    def read(cls, path: Path, model: Model, picture_names: Iterable[str]) -> "Vocabulary":
        """One word a line, or between commas. After a #, the rest of a line is a comment."""
        try:
            text = re.sub(r"#.*", "", path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
        words = [word for part in re.split(r"[\n,;\t]", text) if (word := part.strip(' "\r'))]
        names = [f" {category_key(name)} " for name in picture_names]
        for word in words:
            if not any(f" {category_key(word)} " in name for name in names):
                try:
                    model.categories.require(word)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
        if not any(model.categories.find(word) is not None for word in words):
            raise InputError(f"{path}: it lists none of the model's categories")
        return cls(words)

    def listed(self, categories: Categories) -> list[str]:
        """Those that a person may ask for."""
        found = (categories.find(word) for word in self.words or ())
        own = [categories[index] for index in dict.fromkeys(found) if index is not None]
        return own or list(categories)

    def offered(self, categories: Categories, guesses: Guesses | None = None) -> list[str]:
        """Those that may come up by themselves. A teacher who lists a word has asked for it."""
        sure = {word for word, p in (guesses or [])[:1] if p >= _SURE}
        listed = self.listed(categories)
        return (
            listed
            if self.words
            else [w for w in listed if w not in UNPROMPTED_NEVER - sure] or listed
        )

    def allows_picture(self, name: str, category: str | None, asked: Container[str | None]) -> bool:
        """`category` is what the picture is taken for, and `asked` the categories now on offer."""
        key = f" {category_key(name)} "
        if self.words:
            return category in asked or any(f" {category_key(w)} " in key for w in self.words)
        risky = _IN_NAMES.search(key) and not key.strip().startswith(_NOT_IN_NAMES)
        return not risky or (category in UNPROMPTED_NEVER and category in asked)
