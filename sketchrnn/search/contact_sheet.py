"""A picture of search results: a row for each query, with its matches beside it."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.search.gallery import Gallery, Matches
from sketchrnn.search.pictures import THUMBNAIL_SIDE
from sketchrnn.sketch.render import portrait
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
        query = sketch.info.get("photo") or portrait(sketch, THUMBNAIL_SIDE)
        query = ImageOps.expand(ImageOps.contain(query, (THUMBNAIL_SIDE,) * 2), 2, "#555")
        caption = "by shape alone" if matches.unknown else Path(sketch.source).name
        place(query, caption, 0, number * lines)
        for rank, (item, score) in enumerate(matches):
            name = f"{item.word} {item.number}" if item.number else item.path.name
            row = number * lines + rank // _ACROSS
            place(gallery.picture(item), f"{name}  {score:.2f}", 1 + rank % _ACROSS, row)
    pen.text((8, height - 5), gallery.credit.replace("\N{EN DASH}", "-"), "#555", font, anchor="ls")
    with replacing(path) as file:
        page.save(file, _KINDS[path.suffix.lower()])
