"""PNG and GIF out: one drawing, a scene or a labelled grid; drawing itself, or as a morph."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from sketchrnn.errors import InputError
from sketchrnn.formats.page import Colour, Page, PageOptions, lay_out
from sketchrnn.formats.picture import WORD_KEY
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.curves import shown_strokes
from sketchrnn.sketch.measure import travel
from sketchrnn.sketch.render import Pixels, draw
from sketchrnn.sketch.sketch import Floats, Sketch

MAX_PIXELS = 120_000_000

_PRINT_ZOOM = 300 / 96  # a page of paper is rendered at 300 dots an inch
_FRAMES, _FRAME_MS, _HOLD_MS = 50, 60, 1500
_MORPH_MS = 3000


def write_png(sketches: Iterable[Sketch], file: BinaryIO, options: PageOptions) -> None:
    drawings = list(sketches)
    canvas = _Canvas(drawings, options, zoom=_PRINT_ZOOM)
    for strokes, colour in canvas.inks():
        draw(canvas.pixels, strokes, colour, canvas.width)
    text = PngImagePlugin.PngInfo()
    if len(drawings) == 1 and drawings[0].word:
        text.add_itxt(WORD_KEY, drawings[0].word)
    canvas.image().save(file, "PNG", pnginfo=text, dpi=(96 * canvas.zoom,) * 2)


def write_gif(sketches: Iterable[Sketch], file: BinaryIO, options: PageOptions) -> None:
    drawings = list(sketches)
    if options.animate == "morph":
        frames, count = _morph(drawings, options), len(drawings)
        pace = max(_FRAME_MS, min(400, _MORPH_MS // count))
        durations = [_HOLD_MS // 2, *[pace] * (count - 2)] * 2 if count > 1 else [_HOLD_MS]
    else:
        frames = _drawing_itself(_Canvas(drawings, options, frames=_FRAMES))
        durations = [_FRAME_MS] * (_FRAMES - 1) + [_HOLD_MS]
    comment = f"{WORD_KEY}={drawings[0].word}" * (len(drawings) == 1 and bool(drawings[0].word))
    settings = {"duration": durations, "loop": 0, "comment": comment.encode()}
    next(frames).save(file, "GIF", save_all=True, append_images=frames, **settings)


class _Canvas:
    """The page with its labels, and no ink yet. It has as few channels as its colours need."""

    def __init__(
        self, sketches: list[Sketch], options: PageOptions, zoom: float = 1, frames: int = 1
    ) -> None:
        self._page: Page = lay_out(sketches, options)
        page, paper = self._page, options.paper()
        self.zoom = zoom if page.is_paper else 1
        self.width = page.ink_width * self.zoom
        size = np.maximum(1, np.rint(page.size * self.zoom)).astype(int).tolist()
        if size[0] * size[1] * max(1, frames / 5) > MAX_PIXELS:
            raise InputError(f"{size[0]:,} by {size[1]:,} pixels is too large a picture; use SVG")
        ink, ending = options.inks()
        ended = any(cell.given_strokes() < len(cell.sketch.ends) for cell in page.cells)
        grey = all(len(set(colour[:3])) == 1 for colour in (paper, ink, ending)[: 2 + ended])
        self._channels = 4 if paper[3] < 255 else 1 if grey else 3
        self._colours = [self._in_channels(colour) for colour in (ink, ending)]
        self._mode = {1: "L", 3: "RGB", 4: "RGBa"}[self._channels]
        self.pixels: Pixels = np.full(
            (*size[::-1], self._channels), self._in_channels(paper), np.uint8
        )
        if any(cell.label for cell in page.cells):
            self._write_labels()

    def inks(self) -> Iterator[tuple[list[Floats], Colour]]:
        """The strokes of each drawing in pixels, and then those of its ending."""
        for cell in self._page.cells:
            placed = cell.sketch.transformed(cell.scale * self.zoom, cell.shift * self.zoom - 0.5)
            strokes, given = shown_strokes(placed), cell.given_strokes()
            yield from zip((strokes[:given], strokes[given:]), self._colours)

    def image(self) -> Image.Image:
        image = Image.frombytes(self._mode, self.pixels.shape[1::-1], self.pixels.tobytes())
        return image.convert("RGBA") if self._channels == 4 else image

    def _in_channels(self, colour: Colour) -> Colour:
        if self._channels < 4:
            return colour[: self._channels]
        return (*(level * colour[3] // 255 for level in colour[:3]), colour[3])

    def _write_labels(self) -> None:
        cover = Image.new("L", self.pixels.shape[1::-1])
        font = ImageFont.load_default(max(1, self._page.label_size * self.zoom))
        pen = ImageDraw.Draw(cover)
        for cell in self._page.cells:
            at = (cell.label_at[0] * self.zoom, cell.label_at[1] * self.zoom)
            pen.text(at, " ".join(cell.label.split())[:26], 170, font, anchor="ms")
        inked = np.nonzero(shares := np.asarray(cover))
        under = self.pixels[inked]
        self.pixels[inked] = under + (np.array(self._colours[0]) - under) * (
            shares[inked][:, None] / 255
        )


def _drawing_itself(canvas: _Canvas) -> Iterator[Image.Image]:
    """Each frame adds its share of every drawing's ink, so the pen moves at an even pace."""
    parts, inks = [], list(canvas.inks())
    for (given, first), (ending, second) in zip(inks[::2], inks[1::2]):
        whole = Sketch(given + ending)
        along = travel(whole) + np.arange(len(whole.points)) * 1e-6
        reached = np.interp(np.linspace(0, along[-1], _FRAMES + 1), along, np.arange(len(along)))
        split = whole.ends[len(given) - 1]
        parts += [(whole, reached.clip(max=split - 1), first)]
        parts += [(whole, reached.clip(min=split), second)] * bool(ending)
    batches = [Batch.of([whole]) for whole, _, _ in parts]
    for frame in range(_FRAMES):
        for batch, (_, reached, colour) in zip(batches, parts):
            start, end = reached[frame : frame + 2]
            if end > start or frame == _FRAMES - 1:
                new = augment.cut(batch, np.array([end + 1]))
                new = new.keep(new.ranks >= int(start))
                draw(
                    canvas.pixels,
                    np.split(new.points, new.stroke_edges[1:-1]),
                    colour,
                    canvas.width,
                )
        yield canvas.image()


def _morph(sketches: list[Sketch], options: PageOptions) -> Iterator[Image.Image]:
    """There and back, so that the loop has no jump."""
    alone = replace(options, page=options.page or "512x512", labels=False, scene=False)
    frames = []
    for sketch in sketches:
        canvas = _Canvas([sketch], alone, frames=len(sketches))
        for strokes, colour in canvas.inks():
            draw(canvas.pixels, strokes, colour, canvas.width)
        frames.append(canvas.image())
    return iter(frames + frames[-2:0:-1])
