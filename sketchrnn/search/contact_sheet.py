"""A picture of search results: a row for each query, with its matches beside it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.search.gallery import Gallery, Matches
from sketchrnn.search.pictures import THUMBNAIL_SIDE
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import draw, fit
from sketchrnn.sketch.sketch import Sketch

MAX_PICTURES = 2_500
_KINDS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_CELL, _CAPTION, _ACROSS = THUMBNAIL_SIDE + 12, 20, 10


def check_sheet(path: Path, pictures: int = 0) -> None:
    if path.suffix.lower() not in _KINDS:
        raise InputError(f"{path}: a contact sheet's name must end in one of {' '.join(_KINDS)}")
    if pictures > MAX_PICTURES:
        raise InputError(f"a contact sheet holds at most {MAX_PICTURES:,} pictures")


def write_sheet(gallery: Gallery, results: Sequence[tuple[Sketch, Matches]], path: Path) -> None:
    count = len(results[0][1])
    check_sheet(path, count * len(results))
    lines = -(-count // _ACROSS)
    width = max(_CELL * (1 + min(count, _ACROSS)), 6 * len(gallery.credit))
    height = (_CELL + _CAPTION) * lines * len(results) + _CAPTION * bool(gallery.credit)
    page = Image.new("RGB", (width, height), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(12)

    def place(picture: Image.Image, caption: str, column: int, row: int) -> None:
        left, top = column * _CELL, row * (_CELL + _CAPTION)
        page.paste(
            picture, (left + (_CELL - picture.width) // 2, top + (_CELL - picture.height) // 2)
        )
        shown = "".join(filter(str.isprintable, caption))[-26:]
        pen.text((left + _CELL / 2, top + _CELL), shown, "#555", font, anchor="ma")

    for number, (sketch, matches) in enumerate(results):
        ink = np.full((THUMBNAIL_SIDE, THUMBNAIL_SIDE), 244, np.uint8)
        draw(ink, fit(Batch.of([sketch]), THUMBNAIL_SIDE, 12).sketches()[0].strokes, (0,), 2)
        caption = "by shape alone" if matches.unknown else Path(sketch.source).name
        place(Image.fromarray(ink), caption, 0, number * lines)
        for rank, match in enumerate(matches):
            caption, row = f"{match.path.name}  {match.score:.2f}", number * lines + rank // _ACROSS
            place(gallery.picture(match.path), caption, 1 + rank % _ACROSS, row)
    pen.text((8, height - 5), gallery.credit.replace("\N{EN DASH}", "-"), "#555", font, anchor="ls")
    with replacing(path) as file:
        page.save(file, _KINDS[path.suffix.lower()])
