"""Where everything goes in a window of a given size."""

from pygame import Rect

from .finder import ROW

SMALLEST = (800, 450)
DESIGNED_FOR = (1280, 720)

_BAR, _SIDE, _STRIP, _GAP = 56, 324, 122, 12


class Layout:
    """Lengths are designed in units, of which a 1280 x 720 window has one to a pixel."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.scale = min(size[0] / DESIGNED_FOR[0], size[1] / DESIGNED_FOR[1])
        self.width, self.height = size[0] / self.scale, size[1] / self.scale
        left, inner = self.width - _SIDE, _SIDE - _GAP
        wide, strip = left - 2 * _GAP, self.height - _STRIP
        self.canvas = self.rect(_GAP, _BAR, wide, strip - _BAR)
        self.pictures_title = self.rect(_GAP, strip + 6, wide, 20)
        self.pictures = [
            self.rect(_GAP + (wide - 86) / (ROW - 1) * i, strip + 28, 86, 86) for i in range(ROW)
        ]
        self.search = self.rect(left, _BAR, inner, 34)
        self.guesses_title = self.rect(left, 98, inner, 22)
        self.guesses = [self.rect(left, 124 + 30 * i, inner, 26) for i in range(5)]
        self.endings_title = self.rect(left, 284, inner, 22)
        self.endings = [
            self.rect(left + 106 * (i % 3), 310 + 120 * (i // 3), 100, 114) for i in range(9)
        ]
        self.offers = [self.rect(left + 106 * i, 676, 100, 32) for i in range(3)]

    def rect(self, x: float, y: float, width: float, height: float) -> Rect:
        return Rect([round(length * self.scale) for length in (x, y, width, height)])

    def centred(self, width: float, height: float) -> Rect:
        return self.rect(0, 0, width, height).move_to(center=(self.size[0] // 2, self.size[1] // 2))
