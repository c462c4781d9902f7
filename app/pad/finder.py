"""The row of pictures: some of the kind that a doodle is taken for, and some of its shape."""

import io
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from sketchrnn import Gallery, Item, Model, Sketch
from sketchrnn.categories import category_key
from sketchrnn.search import methods, openmoji
from sketchrnn.search.pictures import load_svg, picture_box
from sketchrnn.sketch.curves import shown_strokes

from . import painting
from .scene import Object, Picture, Point, Stroke
from .suggestion import fitted
from .vocabulary import Vocabulary

ROW = 10

_OF_THE_KIND = {True: 5, False: 3}  # by whether the guess is sure
_DEPTH = 120  # matches to choose from
_PHOTO_SIDE = 1200  # px
_STARTERS = ("house", "deciduous tree", "sun", "red heart", "cat", "rocket", "rainbow", "tulip")


class Offer(NamedTuple):
    item: Item
    thumbnail: Image.Image


class Finder:
    def __init__(self, gallery: Gallery, vocabulary: Vocabulary) -> None:
        self.gallery = gallery
        self._vocabulary = vocabulary
        self._offer = lru_cache(400)(lambda item: Offer(item, gallery.picture(item)))

    def matching(
        self, model: Model, sketch: Sketch, offered: Sequence[str], sure: bool, method: str | None
    ) -> list[Offer]:
        """`model` is limited to the `offered` categories. A chosen `method` fills the whole row."""
        depth = _DEPTH * (10 if self._vocabulary.words else 1)
        usual = self.gallery.search(model, sketch, depth, method=method)
        kind = self._allowed((match.item for match in usual), offered)
        if (method or self.gallery.methods[0]) != methods.DEFAULT or not self._pictures:
            return list(map(self._offer, kind[:ROW]))
        shape = self._allowed(self.gallery.look_alikes(model, sketch, depth), offered)
        first = 0 if usual.unknown else ROW - 2 if len(offered) == 1 else _OF_THE_KIND[sure]
        row = dict.fromkeys([*kind[:first], *shape[:ROW], *kind])
        return [self._offer(item) for item in list(row)[:ROW]]

    def warm_up(self, model: Model) -> None:
        """Has the gallery describe its pictures now, which would hold up the first stroke's row."""
        if self.gallery.methods[0] == methods.DEFAULT and self._pictures:
            self.gallery.look_alikes(model, Sketch([[(0, 0), (1, 1)]]))

    def named(self, typed: str, offered: Sequence[str]) -> list[Offer]:
        """Whole names first, then those with the word, or a word or a tag that begins with it."""
        key, ranked = category_key(typed), []
        for item in (
            self._allowed(self._pictures, offered) if self._vocabulary.words else self._pictures
        ):
            name = f" {category_key(item.name)} "
            tags = f" {category_key(openmoji.tags().get(item.path.stem, item.word or ''))},"
            tests = [
                name == f" {key} ",
                name.endswith(f" {key} "),
                f" {key} " in name,
                f" {key}," in tags,
            ]
            tests += [f" {key.removesuffix('s')} " in name, f" {key}" in name, f" {key}" in tags]
            # Only its very name asks for a weapon.
            if any(tests) and (any(tests[:3]) or self._allowed([item], offered)):
                ranked.append((tests.index(True), len(name), item))
        return [self._offer(item) for *_, item in sorted(ranked, key=lambda row: row[:2])[:ROW]]

    def starters(self, offered: Sequence[str]) -> list[Offer]:
        """For an empty canvas."""
        words = self._vocabulary.words or (*_STARTERS, "dog", "automobile")
        found = [offer for word in words[:ROW] for offer in self.named(word, offered)[:1]]
        return found or [self._offer(item) for item in self._allowed(self._pictures, offered)[:ROW]]

    def placed(self, item: Item, box: np.ndarray, pen: Stroke, canvas: Point) -> Object:
        """As an object that fills as much of the page as the (2, 2) `box` does, at its middle."""
        if item.number is not None:
            return drawn_in(self.gallery.drawing(item), box, pen, canvas)
        if item.path.suffix.lower().startswith(".svg") and item.path.exists():
            data = _without_margin(load_svg(item.path))
        else:
            self.gallery.picture(item, _PHOTO_SIDE).save(file := io.BytesIO(), "JPEG", quality=90)
            data = file.getvalue()
        extent = np.array(painting.decoded(data, 512).shape[1::-1])
        scale, corner = fitted(extent, box.mean(axis=0), max(np.ptp(box, axis=0).max(), 24), canvas)
        corners = corner + np.array([(0, 0), extent]) * scale
        return Object((Picture(corners.round(2), data, item.name, self.gallery.credit),))

    @cached_property
    def _pictures(self) -> list[Item]:
        return self.gallery.contents.items(self.gallery.contents.picture_numbers.tolist())

    def _allowed(self, items: Iterable[Item], offered: Sequence[str]) -> list[Item]:
        allows, kinds, asked = self._vocabulary.allows_picture, self.gallery.kinds(), set(offered)
        return [i for i in items if allows(i.name, kinds.get(i.path, i.word), asked)]


def drawn_in(sketch: Sketch, box: np.ndarray, pen: Stroke, canvas: Point) -> Object:
    shown = Sketch(shown_strokes(sketch))
    extent = np.ptp(shown.points, axis=0)
    scale, corner = fitted(extent, box.mean(axis=0), max(np.ptp(box, axis=0).max(), 24), canvas)
    strokes = shown.transformed(shift=-shown.bounds[0]).transformed(scale, corner).strokes
    return Object(tuple(Stroke(stroke.round(2), pen.colour, pen.width) for stroke in strokes))


def _without_margin(root: ElementTree.Element) -> bytes:
    """The SVG, cropped to its paint, which is what should match the doodle and take the handles."""
    from sketchrnn.formats.svg_render import framed, render  # svgelements is slow to import

    box = picture_box(root)
    image = render(root, box, 256, text_and_pictures=True)
    if painted := image.getbbox():
        unit, (low, high) = box[2:] / image.size, np.reshape(painted, (2, 2))
        box = np.concatenate([box[:2] + low * unit, (high - low) * unit])
    return ElementTree.tostring(framed(root, box, text_and_pictures=True))
