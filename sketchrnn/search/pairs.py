"""A folder of sketches and the photos that they are of."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.formats import registry
from sketchrnn.formats.picture import PHOTO_SIDE
from sketchrnn.formats.reading import read
from sketchrnn.search.outlines import Outlines
from sketchrnn.search.pictures import EXTENSIONS, load_picture
from sketchrnn.sketch.sketch import Ints

_NUMBERED = re.compile(r"[-_ ]\d+$")  # boot_1 and boot_2 are both of boot


class Pairs(NamedTuple):
    sketches: Outlines
    photos: Outlines
    photo_of: Ints  # for each sketch


def read_pairs(folder: PathLike) -> Pairs:
    """`sketches/NAME.*` is of `photos/NAME.*`. A photo may have several sketches, or none."""
    sketch_files, photo_files = (_listing(Path(folder, name)) for name in ("sketches", "photos"))
    photos = {file.stem: file for file in photo_files if file.suffix.lower() in EXTENSIONS}
    places: dict[Path, int] = {}
    sketches, photo_of = [], []
    for file in (file for file in sketch_files if registry.extension(file) in registry.READERS):
        if not (photo := photos.get(file.stem) or photos.get(_NUMBERED.sub("", file.stem))):
            raise InputError(f"{file}: there is no photo called {file.stem} to go with it")
        for sketch in read(file, lines="ink"):
            sketches.append(sketch)
            photo_of.append(places.setdefault(photo, len(places)))
    if len(places) < 2:
        raise InputError(f"{folder}: learning needs sketches of two photos or more")
    return Pairs(Outlines.of(sketches), Outlines.of(map(_load, places)), np.array(photo_of))


def _listing(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; pairs need sketches/ and photos/")
    return sorted(file for file in folder.iterdir() if not file.name.startswith("."))


def _load(file: Path) -> Image.Image:
    try:
        return load_picture(file, PHOTO_SIDE)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
