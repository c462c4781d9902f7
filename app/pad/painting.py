"""Objects as pixels, for the screen and for saved pictures alike. Needs no window."""

import io
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from sketchrnn.formats import safe_xml
from sketchrnn.sketch.render import Pixels, blend, draw
from sketchrnn.sketch.sketch import Floats

from .scene import Fill, Object, Picture, State, Stroke, bounds_of

SLIDE = (1920, 1080)

_MARGIN = 0.03  # of a saved picture's longer side
_LARGEST_PICTURE = 4096  # px


class Sprite(NamedTuple):
    pixels: Pixels  # RGBA, with the alpha already multiplied in
    corner: tuple[int, int]


def paint(each: Object, zoom: float, origin: Floats | float = 0.0) -> Sprite:
    """At `zoom` pixels to a unit, with the scene's `origin` at pixel (0, 0)."""
    reach = max((stroke.width for stroke in each.strokes), default=0) * zoom / 2 + 2
    low, high = (each.bounds - origin) * zoom
    corner = np.floor(np.maximum(low - reach, -_LARGEST_PICTURE)).astype(int)
    size = np.ceil(np.minimum(high + reach, _LARGEST_PICTURE) - corner).astype(int).clip(1)
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    for part in each.parts:
        points = (part.points - origin) * zoom - corner
        if isinstance(part, Stroke):
            draw(pixels, [points - 0.5], (*part.colour, 255), part.width * zoom)
        elif isinstance(part, Fill):
            cover = np.zeros(pixels.shape[:2], np.uint8)
            rings = np.split(np.rint((points - 0.5) * 16).astype(np.int32), part.ends[:-1])
            cv2.fillPoly(cover, rings, (255,), cv2.LINE_AA, 4)
            blend(pixels, cover, (*part.colour, 255))
        else:
            _lay_over(pixels, _picture(part, points))
    return Sprite(pixels, (int(corner[0]), int(corner[1])))


def frame_of(state: State) -> Floats:
    """(2, 2) the corners of a saved picture: all of the ink, and a margin."""
    box = bounds_of(state.objects)
    widest = max((stroke.width for each in state.objects for stroke in each.strokes), default=0)
    margin = max(_MARGIN * np.ptp(box, axis=0).max(), 4) + widest / 2
    return box + np.array([[-margin], [margin]])


def picture_of(
    state: State, transparent: bool = False, room: tuple[int, int] = SLIDE
) -> Image.Image:
    """RGBA in the drawing's own proportions, as large as fits the `room`."""
    frame = frame_of(state)
    extent = np.ptp(frame, axis=0)
    zoom = float((room / extent).min())
    width, height = np.rint(extent * zoom).astype(int).clip(1).tolist()
    paper = (0, 0, 0, 0) if transparent else (*(state.background or (255, 255, 255)), 255)
    pixels = np.full((height, width, 4), paper, np.uint8)
    for each in state.objects:
        _lay_over(pixels, paint(each, zoom, frame[0]))
    return Image.frombytes("RGBa", (width, height), pixels.tobytes()).convert("RGBA")


def _picture(picture: Picture, corners: Floats) -> Sprite:
    low, high = np.rint(np.sort(corners, axis=0)).astype(int)
    width, height = (high - low).clip(1, _LARGEST_PICTURE).tolist()
    side = 1 << max(6, (max(width, height) - 1).bit_length())  # so that resizing seldom renders
    pixels = cv2.resize(decoded(picture.data, side), (width, height), interpolation=cv2.INTER_AREA)
    flipped = corners[0, 0] > corners[1, 0]
    return Sprite(cv2.flip(pixels, 1) if flipped else pixels, (low[0], low[1]))  # type: ignore[arg-type]


@lru_cache(40)
def decoded(data: bytes, side: int) -> Pixels:
    """A picture's SVG or PNG as premultiplied RGBA, `side` px the longer way."""
    if data.startswith(b"<"):
        from sketchrnn.formats.svg_render import render  # svgelements is slow to import
        from sketchrnn.search.pictures import picture_box

        root = safe_xml.parse(io.BytesIO(data), "svg")
        image = render(root, picture_box(root), side, text_and_pictures=True)
    else:
        image = ImageOps.contain(
            Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]).convert("RGBA"), (side, side)
        )
    return np.frombuffer(image.convert("RGBa").tobytes(), np.uint8).reshape(*image.size[::-1], 4)


def _lay_over(pixels: Pixels, sprite: Sprite) -> None:
    x, y = sprite.corner
    under = pixels[
        max(y, 0) : max(y + len(sprite.pixels), 0), max(x, 0) : max(x + sprite.pixels.shape[1], 0)
    ]
    if under.size:
        over = sprite.pixels[max(-y, 0) :, max(-x, 0) :][: len(under), : under.shape[1]]
        clear = cv2.merge([255 - over[..., 3]] * 4)
        under[:] = cv2.add(over, cv2.multiply(under, clear, scale=1 / 255))
