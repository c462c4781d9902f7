"""Pictures in: a drawing's ink or a photo's edges, as strokes in its pixels."""

import io
import threading
import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from sketchrnn.errors import InputError
from sketchrnn.formats.registry import Lines, read_whole
from sketchrnn.sketch.render import Pixels
from sketchrnn.sketch.sketch import Bools, Sketch

MAX_BYTES = 128 << 20
MAX_PIXELS = 120_000_000

PHOTO_SIDE = 448  # px; twice what a vision-language model takes
WORD_KEY = "sketchrnn-word"  # in a PNG's text, or a GIF's comment

_KINDS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_OPENING = threading.Lock()  # threads that change warning filters together leave them changed
_WORKING_SIDES = (200, 1200)  # px; a picture is resized into this range before it is traced
_THINNEST = 4  # px
_MOST_FRAMES = 300


def read(file: BinaryIO, lines: Lines | None = None) -> Iterator[Sketch | InputError]:
    """Unless told, it takes the ink of what looks like a drawing and the subject of a photo."""
    image, full_side = open_picture(file, _WORKING_SIDES[1])
    sketch = _traced(image, full_side, lines)
    comment = image.info.get("comment", b"")
    key, _, word = (
        comment.decode(errors="replace").partition("=") if isinstance(comment, bytes) else "   "
    )
    sketch.word = str(image.info.get(WORD_KEY) or word * (key == WORD_KEY)).strip() or None
    yield sketch


def from_bitmap(levels: np.ndarray) -> Sketch:
    """From (H, W) grey levels in any range, such as Quick, Draw!'s of 28 by 28."""
    image = Image.fromarray(_stretched(levels)).convert("RGBA")
    image.thumbnail((_WORKING_SIDES[1],) * 2)
    return _traced(image, max(levels.shape), "ink")


def _traced(image: Image.Image, full_side: int, lines: Lines | None) -> Sketch:
    from sketchrnn.raster import edges  # scikit-image is slow to import
    from sketchrnn.raster.trace import trace

    if min(image.size) < _THINNEST:
        raise InputError("the picture is too narrow to hold a drawing")
    photo, corner = None, (0, 0)
    if lines in (None, "ink") and (drawn := _ink(image, surely=lines == "ink")):
        found, corner, side = drawn
    else:
        image.thumbnail((PHOTO_SIDE, PHOTO_SIDE), Image.Resampling.BILINEAR)
        photo = flattened(image, "white")
        found = (edges.canny if lines == "canny" else edges.salient)(np.asarray(photo))
        side = max(found.shape)
    if not (strokes := trace(found)):
        raise InputError("the picture is blank: no lines stand out from the paper")
    sketch = Sketch([((s + corner + 0.5) * (full_side / side) - 0.5).round(2) for s in strokes])
    sketch.traced, sketch.photo = True, photo
    return sketch


def _ink(image: Image.Image, surely: bool) -> tuple[Bools, tuple[int, int], int] | None:
    """The ink, its corner in the picture, and the picture's side at its scale; None for a photo."""
    from sketchrnn.raster import binarize, canvas, edges

    page = original = np.asarray(on_paper(image))
    if max(image.size) < _WORKING_SIDES[0]:
        page = np.asarray(ImageOps.contain(Image.fromarray(page), (_WORKING_SIDES[0],) * 2))
    side, corner = max(page.shape), (0, 0)
    if box := canvas.canvas_box(page):
        page = original = np.ascontiguousarray(page[box])
        corner = (box[1].start, box[0].start)
    painted = canvas.painted_darkness(page)
    if not surely and painted is None and edges.is_photo(original):
        return None
    return binarize.find_ink(page, painted), corner, side


def open_picture(file: BinaryIO, side: int) -> tuple[Image.Image, int]:
    """Upright RGBA of at most `side` px, and the longer side that it had. A GIF's last frame."""
    too_large = InputError(f"the picture has more than {MAX_PIXELS:,} pixels")
    try:
        data = io.BytesIO(read_whole(file, MAX_BYTES))
        with _OPENING, warnings.catch_warnings(action="ignore"):  # Pillow's own, lower limit
            image: Image.Image = Image.open(data, formats=_KINDS)
        full_side, pixels, info = max(image.size), image.width * image.height, dict(image.info)
        if pixels > MAX_PIXELS:
            raise too_large
        if image.format == "GIF":
            frames = getattr(image, "n_frames", 1)
            image.seek(min(frames, _MOST_FRAMES, 1 + 4 * MAX_PIXELS // max(1, pixels)) - 1)
        image.draft(None, (side, side))  # a JPEG can be decoded straight to a smaller size
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # converting would clip deep levels, not scale them
            image = Image.fromarray(_stretched(np.asarray(image)))
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError("not a PNG, JPEG, WebP, AVIF, GIF, BMP or TIFF picture") from None
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
        raise InputError(f"the picture is damaged or cut off ({error})") from None
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    image.info = info
    return image, full_side


def flattened(image: Image.Image, colour: str) -> Image.Image:
    """RGBA laid on a plain background, as RGB."""
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")


def on_paper(image: Image.Image) -> Image.Image:
    return flattened(image, paper_for(image))


def paper_for(image: Image.Image) -> str:
    """White goes behind transparency, unless nothing would show on it: then the ink is white."""
    pixels = np.asarray(image)
    inked = pixels[..., 3] > 32
    if inked.mean() > 0.65 or not inked.any():  # the picture has paper of its own
        return "white"
    return "black" if np.mean(pixels[inked][:, :3].min(axis=1) < 170) < 0.005 else "white"


def _stretched(levels: np.ndarray) -> Pixels:
    finite = np.nan_to_num(levels.astype(np.float32), posinf=0, neginf=0)
    low = min(float(finite.min()), 0)
    return ((finite - low) * (255 / (float(finite.max()) - low or 1))).round().astype(np.uint8)
