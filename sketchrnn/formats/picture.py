"""PNG, JPEG and WebP in: a drawing's ink or a photo's edges, as strokes in its pixels."""

import io
import threading
import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from sketchrnn.errors import InputError
from sketchrnn.formats.limits import read_whole
from sketchrnn.formats.registry import Lines
from sketchrnn.sketch import photo
from sketchrnn.sketch.sketch import Sketch

MAX_BYTES = 128 << 20
MAX_PIXELS = 120_000_000

PHOTO_SIDE = 448  # px; twice what a vision-language model takes

_KINDS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_OPENING = threading.Lock()  # threads that change warning filters together leave them changed
_WORKING_SIDES = (200, 1200)  # px; a picture is resized into this range before it is traced


def read(file: BinaryIO, lines: Lines | None = None) -> Iterator[Sketch | InputError]:
    """Unless told, it takes the ink of what looks like a drawing and the subject of a photo."""
    from sketchrnn.sketch.ink import find_ink  # scikit-image is slow to import
    from sketchrnn.sketch.trace import trace

    image, full_side = open_picture(file, _WORKING_SIDES[1])
    info: dict[str, object] = {"traced": True}
    page = _on_paper(image)
    lines = lines or ("salient" if photo.is_photo(np.asarray(page)) else "ink")
    if lines == "ink":
        if max(image.size) < _WORKING_SIDES[0]:
            page = _on_paper(ImageOps.contain(image, (_WORKING_SIDES[0],) * 2))
        found = find_ink(np.asarray(page))
    else:
        image.thumbnail((PHOTO_SIDE, PHOTO_SIDE), Image.Resampling.BILINEAR)
        info["photo"] = flattened(image, "white")
        found = (photo.canny if lines == "canny" else photo.salient)(np.asarray(info["photo"]))
    strokes = trace(found)
    if not strokes:
        raise InputError("the picture is blank: no lines stand out from the paper")
    scale = full_side / max(found.shape)
    yield Sketch([((s + 0.5) * scale - 0.5).round(2) for s in strokes], info=info)


def open_picture(file: BinaryIO, side: int) -> tuple[Image.Image, int]:
    """Upright RGBA of at most `side` px, and the longer side that it had."""
    too_large = InputError(f"the picture has more than {MAX_PIXELS:,} pixels")
    try:
        data = io.BytesIO(read_whole(file, MAX_BYTES))
        with _OPENING, warnings.catch_warnings(action="ignore"):  # Pillow's own, lower limit
            image: Image.Image = Image.open(data, formats=_KINDS)
        full_side = max(image.size)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        image.draft(None, (side, side))  # a JPEG can be decoded straight to a smaller size
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):  # converting would clip 16 bits, not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError("not a PNG, JPEG or WebP picture") from None
    except (OSError, SyntaxError) as error:
        raise InputError(f"the picture is damaged or cut off ({error})") from None
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    return image, full_side


def flattened(image: Image.Image, colour: str) -> Image.Image:
    """RGBA laid on a plain background, as RGB."""
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")


def _on_paper(image: Image.Image) -> Image.Image:
    """Behind transparency goes whichever of white and black the ink shows on."""
    pixels = np.asarray(image)
    alpha = pixels[..., 3]
    ink_alone = alpha.mean() < 80 and alpha.any()  # else the picture has paper of its own
    light = ink_alone and np.average(pixels[..., :3].min(axis=2), weights=alpha) > 160
    return flattened(image, "black" if light else "white")
