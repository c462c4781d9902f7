"""Opening the pictures of a gallery, and making their thumbnails."""

import io
import os
from pathlib import Path

from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.formats.picture import flattened, open_picture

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


def thumbnail_of(picture: Image.Image) -> bytes:
    small, data = picture.copy(), io.BytesIO()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    small.save(data, "JPEG", quality=85)
    return data.getvalue()
