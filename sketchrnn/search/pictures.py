"""Opening the pictures of a gallery, and making their thumbnails."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.formats.picture import flattened, open_picture
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import draw, fit
from sketchrnn.sketch.sketch import Sketch

EXTENSIONS = {".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".svg"}
THUMBNAIL_SIDE = 160


def load_picture(path: Path, side: int) -> Image.Image:
    """Upright RGB on white, at most `side` px."""
    with path.open("rb") as file:
        if path.suffix.lower() != ".svg":
            return flattened(open_picture(file, side)[0], "white")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame  # it draws SVG; nothing here opens a window

        try:
            surface = pygame.image.load_sized_svg(file, (side, side))
        except pygame.error as error:
            raise InputError(f"not an SVG picture ({error})") from None
        pixels = pygame.image.tobytes(surface, "RGBA")
        return flattened(Image.frombytes("RGBA", surface.get_size(), pixels), "white")


def picture_of(sketch: Sketch, side: int) -> Image.Image:
    page = np.full((side, side), 255, np.uint8)
    draw(page, fit(Batch.of([sketch]), side, side / 14).sketches()[0].strokes, (0,), side / 70)
    return Image.fromarray(page).convert("RGB")


def thumbnail_of(picture: Image.Image) -> bytes:
    small, data = picture.copy(), io.BytesIO()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    small.save(data, "JPEG", quality=85)
    return data.getvalue()
