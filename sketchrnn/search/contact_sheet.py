"""A picture of search results: a row for each query, with its matches beside it."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.formats.page import PageOptions
from sketchrnn.formats.picture import flattened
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


def write_sheet(
    gallery: Gallery, results: Sequence[tuple[Sketch, Matches]], path: Path, look: PageOptions
) -> None:
    count = len(results[0][1])
    check_sheet(path, count * len(results))
    across, paper, ink = look.columns or _ACROSS, look.paper(), look.inks()[0]
    lines = -(-count // across)
    width = max(_CELL * (1 + min(count, across)), 6 * len(gallery.credit))
    height = (_CELL + _CAPTION) * lines * len(results) + _CAPTION * bool(gallery.credit)
    page = Image.new("RGBA", (width, height), paper)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(12)

    def place(picture: Image.Image, caption: str, column: int, row: int) -> None:
        left, top = column * _CELL, row * (_CELL + _CAPTION)
        page.paste(
            picture, (left + (_CELL - picture.width) // 2, top + (_CELL - picture.height) // 2)
        )
        shown = "".join(filter(str.isprintable, caption))[-26:]
        if look.labels:
            pen.text((left + _CELL / 2, top + _CELL), shown, ink, font, anchor="ma")

    for number, (sketch, matches) in enumerate(results):
        query = sketch.photo or portrait(
            sketch, THUMBNAIL_SIDE, ink[:3], paper[:3] if paper[3] else None, look.ink_width()
        )
        query = ImageOps.expand(ImageOps.contain(query, (THUMBNAIL_SIDE,) * 2), 2, "#555")
        caption = "by shape alone" if matches.unknown else Path(sketch.source).name
        place(query, caption, 0, number * lines)
        for rank, (item, score) in enumerate(matches):
            row = number * lines + rank // across
            place(gallery.picture(item), f"{item.name}  {score:.2f}", 1 + rank % across, row)
    pen.text((8, height - 5), gallery.credit.replace("\N{EN DASH}", "-"), ink, font, anchor="ls")
    dots = 96
    if size := look.page_size():
        dots = 300 if size[1] else 96
        page = ImageOps.pad(page, tuple(round(side * dots / 96) for side in size[0]), color=paper)
    kind = _KINDS[path.suffix.lower()]
    opaque = paper[3] == 255 or kind == "JPEG"
    with replacing(path) as file:
        (flattened(page, "white") if opaque else page).save(file, kind, dpi=(dots, dots))
