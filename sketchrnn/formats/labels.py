"""Naming a drawing that has no `word` of its own, after its file or its folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sketchrnn.formats import registry

_NUMBERING = re.compile(r"[\W_]*\d[\W\d_]*$")


def label_of(path: Path) -> str:
    """For a file that was named directly."""
    stem = Path(path.stem).stem if registry.is_gzipped(path) else path.stem
    if _holds_many(path):
        return stem.removesuffix(".full")
    return _NUMBERING.sub("", stem) or path.absolute().parent.name


def labels_under(folder: Path, files: Sequence[Path]) -> Iterator[str]:
    """One for each of the files that were found under a folder."""
    # cat_1.svg, cat_2.svg, dog_1.svg name their categories; felix.svg, tom.svg do not.
    loose = [path for path in files if path.parent == folder and not _holds_many(path)]
    names_repeat = len(set(map(label_of, loose))) < len(loose)
    for path in files:
        if path.parent == folder:
            by_file = _holds_many(path) or names_repeat
        else:  # train/owl.bin holds owls, but so does owl/part_1.bin
            by_file = _holds_many(path) and not _NUMBERING.search(label_of(path))
        yield label_of(path) if by_file else path.absolute().parent.name


def _holds_many(path: Path) -> bool:
    found = registry.READERS.get(registry.extension(path))
    return bool(found and found.many)
