"""The default gallery's pictures, which are bundled, and the words that find them."""

from functools import cache
from importlib import resources
from pathlib import Path

CREDIT = (
    "All emojis designed by OpenMoji \N{EN DASH} the open-source emoji and icon project. "
    "License: CC BY-SA 4.0"
)


@cache
def folder() -> Path:
    return Path(str(resources.files("sketchrnn_models") / "openmoji"))


@cache
def _rows() -> list[list[str]]:
    return [line.split("\t") for line in (folder() / "names.tsv").read_text("utf-8").splitlines()]


@cache
def titles() -> dict[str, str]:
    """By each file's stem."""
    return {stem: title for stem, title, _ in _rows()}


@cache
def tags() -> dict[str, str]:
    return {stem: words for stem, _, words in _rows()}
