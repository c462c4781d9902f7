"""Opening the pictures of a gallery, and making their thumbnails."""

import gzip
import io
import zlib
from pathlib import Path
from typing import BinaryIO, cast
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.formats import registry, safe_xml
from sketchrnn.formats.picture import flattened, open_picture
from sketchrnn.sketch.sketch import Floats

EXTENSIONS = {*registry.PICTURES, *registry.VECTORS}
THUMBNAIL_SIDE = 160


def load_picture(path: Path, side: int) -> Image.Image:
    """Upright RGB on white, at most `side` px."""
    if path.suffix.lower() not in registry.VECTORS:
        with path.open("rb") as file:
            return flattened(open_picture(file, side)[0], "white")
    from sketchrnn.formats.svg_render import render  # svgelements is slow to import

    root = load_svg(path)
    return flattened(render(root, picture_box(root), side, text_and_pictures=True), "white")


def load_svg(path: Path) -> Element:
    """Its root, once it is known to be within the limits."""
    from sketchrnn.formats.svg_shapes import Document

    try:
        with (gzip.open if registry.is_gzipped(path) else open)(path, "rb") as file:
            root = safe_xml.parse(cast(BinaryIO, file), "svg")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"the file is damaged or cut off ({error})") from None
    Document(root)
    return root


def picture_box(root: Element) -> Floats:
    """The left, top, width and height of an SVG's page, or else of its shapes."""
    from sketchrnn.formats.svg_shapes import Document, page_box

    if (page := page_box(root)) is not None:
        return page
    lines = [line for shape in Document(root).shapes() for line in shape.lines]
    points = np.concatenate([np.zeros((1, 2)), *lines])
    return np.concatenate([points.min(axis=0), np.ptp(points, axis=0) * 1.02 + 1])


def thumbnail_of(picture: Image.Image) -> bytes:
    small, data = picture.copy(), io.BytesIO()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    small.save(data, "JPEG", quality=85)
    return data.getvalue()
