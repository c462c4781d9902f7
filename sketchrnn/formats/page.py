"""Laying drawings out on a page, for the formats that are pictures. Lengths are in CSS pixels."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import ImageColor

from sketchrnn.errors import InputError
from sketchrnn.formats import registry
from sketchrnn.sketch.sketch import Floats, Sketch

Colour = tuple[int, ...]  # red, green, blue and alpha, from 0 to 255

PX_PER_MM = 96 / 25.4
ENDING_COLOUR = "#1f6feb"

_ALONE, _CELL, _LABEL_ROOM = 512, 160, 1 / 8  # the last is of a cell's side
_ONE_ROW_UP_TO = 12
_LARGEST = 20_000  # px along a side
_UNITS = {"px": 1, "mm": PX_PER_MM, "cm": 10 * PX_PER_MM, "in": 96}
_PAPERS = {
    **{f"a{n}": f"{w}x{h}mm" for n, (h, w) in enumerate(zip(
        (1189, 841, 594, 420, 297, 210, 148), (841, 594, 420, 297, 210, 148, 105)))},
    "letter": "8.5x11in",
}  # fmt: skip
_NUMBER, _UNIT = r"(\d+\.?\d*|\.\d+)\s*", r"(px|mm|cm|in)?"


@dataclass(frozen=True)
class PageOptions:
    """The options of `write` that say how a picture looks. Creating one checks the values."""

    animate: bool | Literal["morph"] = False
    color: str | None = None
    width: float | str | None = None
    background: str | None = None
    page: str | None = None
    columns: int | None = None
    labels: bool | Sequence[str] = True
    scene: bool = False

    def __post_init__(self) -> None:
        self.inks(), self.paper(), self.ink_width(), self.page_size()
        if self.columns is not None and self.columns < 1:
            raise InputError(f"columns must be at least 1, not {self.columns}")

    def check_format(self, path: Path, is_picture: bool) -> None:
        kind = registry.extension(path)
        if self.animate and kind not in (".svg", ".gif"):
            raise InputError(f"{path}: only SVG and GIF can be animated")
        if self.animate == "morph" and kind != ".gif":
            raise InputError(f"{path}: only a GIF can be a morph")
        if kind == ".gif" and self.paper()[3] < 255:
            raise InputError(f"{path}: a GIF's smooth lines need a background; use PNG or SVG")
        for name in ("color", "width", "background", "page", "columns"):
            if not is_picture and getattr(self, name) is not None:
                raise InputError(f"{path}: {name} is for pictures: SVG, PNG and GIF")

    def inks(self) -> tuple[Colour, Colour]:
        """Of a drawing, and of an ending. On a dark page the first is white unless it is given."""
        red, green, blue, alpha = self.paper()
        usual = "white" if alpha > 127 and red + 2 * green + blue < 400 else "black"
        names = re.split(r",(?![^(]*\))", self.color or usual)
        if len(names) > 2:
            raise InputError(f"give one colour, or two for ink and endings, not {self.color!r}")
        return _colour(names[0]), _colour(names[1] if names[1:] else ENDING_COLOUR)

    def paper(self) -> Colour:
        name = (self.background or "white").strip().lower()
        return (0, 0, 0, 0) if name in ("none", "transparent") else _colour(name)

    def ink_width(self) -> float | None:
        if self.width is None:
            return None
        found = re.fullmatch(_NUMBER + _UNIT, str(self.width).strip().lower())
        if not found or not 0 < (width := float(found[1]) * _UNITS[found[2] or "px"]) <= 1000:
            raise InputError(f"the width must be such as 3 or 0.5mm, not {self.width!r}")
        return width

    def page_size(self) -> tuple[Floats, bool] | None:
        """The width and height, and whether they are of paper rather than of a screen."""
        if self.page is None:
            return None
        name, turned = re.subn(r"[\s_-]*(landscape|l)$", "", self.page.strip().lower())
        found = re.fullmatch(
            rf"{_NUMBER}{_UNIT}\s*[x\u00d7]\s*{_NUMBER}{_UNIT}", _PAPERS.get(name, name)
        )
        if found:
            unit = found[4] or found[2] or "px"
            size = np.array(
                [float(found[1]) * _UNITS[found[2] or unit], float(found[3]) * _UNITS[unit]]
            )
        if not found or not 16 <= size.min() <= size.max() <= _LARGEST:
            raise InputError(
                f"the page must be A0 to A6, letter, A4-landscape, or such as 300x200mm or "
                f"1920x1080px, from 16 to {_LARGEST:,} px a side; not {self.page!r}"
            )
        return size[::-1] if turned else size, unit != "px"


class Cell(NamedTuple):
    sketch: Sketch  # in its own coordinates, which `scale` and then `shift` take to the page's
    scale: float
    shift: Floats
    label: str
    label_at: tuple[float, float]  # the middle of the baseline

    def given_strokes(self) -> int:
        """How many strokes are in the first colour; the rest are an ending."""
        return len(self.sketch.ends) - self.sketch.generated or len(self.sketch.ends)


class Page(NamedTuple):
    size: Floats
    is_paper: bool
    ink_width: float
    label_size: float
    cells: list[Cell]
    apart: bool  # whether each drawing has a place of its own


def lay_out(sketches: list[Sketch], options: PageOptions) -> Page:
    """One drawing or a scene fills the page, without a label; more make a labelled grid."""
    size, is_paper = options.page_size() or (None, False)
    if not isinstance(options.labels, bool) and len(options.labels) != len(sketches):
        raise InputError(f"there are {len(options.labels)} labels for {len(sketches)} drawings")
    if len(sketches) == 1 or options.scene:
        corners = np.array([sketch.bounds for sketch in sketches])
        low, high = corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)
        longer = (high - low).max() or 16.0
        if size is None:
            size = (high - low + longer / 8) * (
                _ALONE * (1 + (len(sketches) > 1)) / (longer * 9 / 8)
            )
        scale, shift = _fitted(
            low, high, np.zeros(2), size, size.min() / 18 if options.page else _margin(size)
        )
        cells = [Cell(sketch, scale, shift, "", (0, 0)) for sketch in sketches]
        width = longer * scale / (128 if len(sketches) == 1 else 256)
        return Page(size, is_paper, options.ink_width() or width, 0, cells, apart=False)

    words = [sketch.word or "" for sketch in sketches]
    labels = list(options.labels) if not isinstance(options.labels, bool) else words
    shape = np.array([1, 1 + _LABEL_ROOM * bool(options.labels)])
    columns = min(options.columns or _columns(words, size, shape), len(words))
    grid = np.array([columns, math.ceil(len(words) / columns)])
    side = _CELL if size is None else ((size - size.min() / 12) / (grid * shape)).min()
    size = grid * shape * side if size is None else size
    origin, cells = (size - grid * shape * side) / 2, []
    for index, (sketch, label) in enumerate(zip(sketches, labels)):
        corner = origin + np.multiply((index % columns, index // columns), shape * side)
        scale, shift = _fitted(*sketch.bounds, corner, np.full(2, side), side / 16)
        at = (corner[0] + side / 2, corner[1] + side * (1 + _LABEL_ROOM / 3))
        cells.append(Cell(sketch, scale, shift, label if options.labels else "", at))
    return Page(size, is_paper, options.ink_width() or side / 80, side / 12.3, cells, apart=True)


def _margin(size: Floats) -> float:
    return float(size.max() / 18)


def _fitted(
    low: Floats, high: Floats, corner: Floats, room: Floats, margin: float
) -> tuple[float, Floats]:
    """The scale and shift that centre a box in a room, as large as the margin allows."""
    extent = high - low
    scale = (
        float(((room - 2 * margin)[extent > 0] / extent[extent > 0]).min()) if extent.any() else 1.0
    )
    scale = scale if scale > 0 else float((room.max() - 2 * margin) / extent.max())
    return scale, corner + room / 2 - (low + high) / 2 * scale


def _columns(words: list[str], size: Floats | None, shape: Floats) -> int:
    """Equal runs of one category each read best as rows, and a short series as one row."""
    count = len(words)
    run = next((i for i, word in enumerate(words) if word != words[0]), count)
    even = all(word == words[i - i % run] for i, word in enumerate(words))
    if size is not None:  # whichever fills the page
        options = np.arange(1, count + 1)
        sides = np.minimum(size[0] / options, size[1] / (np.ceil(count / options) * shape[1]))
        return (
            run
            if even and run > 2 and sides[run - 1] > 0.8 * sides.max()
            else int(sides.argmax()) + 1
        )
    if count <= _ONE_ROW_UP_TO:
        return count
    if even and 4 <= run <= _ONE_ROW_UP_TO and count <= 3 * run * run:
        return run
    return math.ceil(math.sqrt(count))


def _colour(name: str) -> Colour:
    try:
        return (*ImageColor.getrgb(name.strip()), 255)[:4]
    except ValueError:
        raise InputError(f"{name!r} is not a colour; give such as navy or #1f6feb") from None


def hex_colour(colour: Colour) -> str:
    return "#" + bytes(colour[:3]).hex()
