"""Naming a drawing that has no `word` of its own, after its file or its folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sketchrnn.formats import registry

_NUMBERING = re.compile(r"[\W_]*\d[\W\d_]*$")
_OWN_NUMBERING = re.compile(r"(?<=.)_\d{4,}$")  # as `write_each` names a file
# What programs call a file, and people a folder, whatever is in it.
_GENERIC = re.compile(
    r"((my|new|all|the|copy of)[\W_]*)?(drawing|sketch|doodle|untitled|image|img|picture|pic|photo"
    r"|scan|screen ?shot|canvas|export|file|page|document|download|data|dataset|example|sample"
    r"|svg|png|jpg|json|ink|in|input|out|output|train|valid|test|tmp|temp|desktop|part)?(e?s)?",
    re.I,
)


class Labels(NamedTuple):
    many: str  # if the file turns out to hold several drawings
    one: str


def labels_of(path: Path) -> Labels:
    """For a file that was named directly."""
    return next(labels_under(path.parent, [path], named=True))


def labels_under(folder: Path, files: Sequence[Path], named: bool = False) -> Iterator[Labels]:
    """One for each of the files that were found under a folder."""
    # cat_1.svg, cat_2.svg and dog_1.svg name their categories; felix.svg and tom.svg do not, and
    # nor do take_1.svg and take_2.svg, unless the folder's name says nothing.
    loose = [_unnumbered(path) for path in files if path.parent == folder and not _is_bulk(path)]
    distinct = len({name for name in loose if not _GENERIC.fullmatch(name)})
    by_name = named or 1 < distinct < len(loose) or bool(_GENERIC.fullmatch(_folder(folder)))
    for path in files:
        parent, own, stem = _folder(path.parent), _unnumbered(path), _stem(path)
        on_top = path.parent == folder
        one = own if on_top and by_name and not _GENERIC.fullmatch(own) else parent or own
        many = _OWN_NUMBERING.sub("", stem)
        if registry.extension(path) == ".bin":  # which holds no word, so its name is spelt exactly
            many = unquote(many) if many != stem else many
        # train/owl.bin holds owls, but so does owl/part_1.bin.
        if not on_top and _NUMBERING.search(stem) and (many == stem or _GENERIC.fullmatch(own)):
            many = parent
        holds_many = registry.READERS.get(registry.extension(path), registry.Reader("")).many
        yield Labels(many if holds_many else one, many if _is_bulk(path) else one)


def _is_bulk(path: Path) -> bool:
    """A `.json` file is as often one drawing as many, so its name counts only once it is read."""
    found = registry.READERS.get(registry.extension(path))
    return bool(found and found.many) and registry.extension(path) != ".json"


def _stem(path: Path) -> str:
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    return _text(stem.removesuffix(".full").removeprefix("full_numpy_bitmap_"))


def _unnumbered(path: Path) -> str:
    stem = _stem(path)
    return (_OWN_NUMBERING if _OWN_NUMBERING.search(stem) else _NUMBERING).sub("", stem)


def _folder(path: Path) -> str:
    return _text(Path(os.path.abspath(path)).name)  # noqa: PTH100 - a link keeps its own name


def _text(name: str) -> str:
    """Bytes of a name that are not UTF-8 are spelt out, so that any format can hold the label."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
