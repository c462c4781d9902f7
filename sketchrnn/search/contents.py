"""What an index holds. Pictures are numbered from -1 downwards, and drawings by their ids."""

import io
import os
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.search import openmoji, store
from sketchrnn.search.pictures import THUMBNAIL_SIDE, load_picture
from sketchrnn.sketch.render import portrait
from sketchrnn.sketch.sketch import Sketch


class Item(NamedTuple):
    """A picture, or one drawing of a file."""

    path: Path
    number: int | None = None  # of a drawing among the good ones of its file, from 1
    word: str | None = None  # a drawing's label, or a picture's folder where there are several

    @property
    def name(self) -> str:
        """What to call it: a drawing's label, a bundled picture's title, or its file's name."""
        if self.number is not None:
            return f"{self.word} {self.number}"
        bundled = self.path.parent == openmoji.folder()
        return openmoji.titles().get(self.path.stem, self.path.stem) if bundled else self.path.stem


class Contents:
    """The names are read at once, and the rest when it is asked for.

    Attributes:
        paths, digests: of each picture.
        places: the folders and files that were indexed.
        credit: a line that must be shown with the pictures, or "".
    """

    def __init__(self, index: Path) -> None:
        self.index = index
        with store.opened(index) as database:
            package = store.settings(database).get("package")
            rows = database.execute(
                "SELECT path, folder, digest FROM files ORDER BY path"
            ).fetchall()
            sources = database.execute("SELECT path, first FROM sources ORDER BY first").fetchall()
        if not rows and not sources:
            raise InputError(f"{index}: holds nothing; add to it with `sketchrnn index`")
        root, self.credit = Path(), ""
        if package == "openmoji":
            root, self.credit = openmoji.folder(), openmoji.CREDIT
        self.paths = [root / os.fsdecode(path) for path, _, _ in rows]
        self.digests: list[bytes] = [digest for _, _, digest in rows]
        self.picture_numbers = ~np.arange(len(rows))
        self._firsts = {Path(os.fsdecode(path)): first for path, first in sources}
        folders = {root / os.fsdecode(folder) for folder in {folder for _, folder, _ in rows}}
        self.places = sorted(folders | self._firsts.keys())
        self._sorted = len({path.rpartition(os.sep.encode())[0] for path, _, _ in rows}) > 1

    def items(self, numbers: Sequence[int]) -> list[Item]:
        drawings = {}
        if ids := [number for number in numbers if number >= 0]:
            files, firsts = list(self._firsts), list(self._firsts.values())
            with store.opened(self.index) as database:
                for key in ids:
                    query = database.execute("SELECT word FROM drawings WHERE id = ?", [key])
                    place = bisect_right(firsts, key) - 1
                    drawings[key] = Item(files[place], key - firsts[place] + 1, *query.fetchone())
        return [drawings.get(number) or self._picture_item(~number) for number in numbers]

    def labels(self) -> list[str]:
        """Every word that a drawing has, and every folder of pictures where there are several."""
        with store.opened(self.index) as database:
            words = {word for (word,) in database.execute("SELECT DISTINCT word FROM drawings")}
        words |= {self._picture_item(index).word for index in range(len(self.paths))}
        return sorted(words - {None})

    def drawing(self, item: Item) -> Sketch:
        if item.number is None:
            raise InputError(f"{item.path} is a picture, and has no strokes")
        with store.opened(self.index) as database:
            key = self._firsts[item.path] + item.number - 1
            blobs = database.execute("SELECT lines FROM drawings WHERE id = ?", [key]).fetchone()
        (sketch,) = store.unpack_lines(blobs).sketches()
        sketch.word, sketch.source = item.word, str(item.path)
        return sketch

    def picture(self, item: Item, side: int) -> Image.Image:
        if item.number is not None:
            return portrait(self.drawing(item), side)
        with store.opened(self.index) as database:
            query = "SELECT jpeg FROM thumbnails JOIN files USING (digest) WHERE path = ?"
            stored = database.execute(query, [os.fsencode(item.path)]).fetchone()
        if not stored or (side > THUMBNAIL_SIDE and item.path.exists()):
            return load_picture(item.path, side)
        thumbnail = Image.open(io.BytesIO(stored[0]), formats=["JPEG"]).convert("RGB")
        thumbnail.thumbnail((side, side))
        return thumbnail

    def _picture_item(self, place: int) -> Item:
        path = self.paths[place]
        return Item(path, None, path.parent.name if self._sorted else None)
