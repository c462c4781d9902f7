"""Where everything goes in a window of a given size."""

from pygame import Rect

SMALLEST = (960, 600)
_DESIGNED_FOR = (1280, 720)
_BAR, _SIDE, _STRIP, _GAP = 50, 324, 128, 12


class Layout:
    """Lengths are designed in units, of which a 1280 x 720 window has one to a pixel."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.scale = min(size[0] / _DESIGNED_FOR[0], size[1] / _DESIGNED_FOR[1])
        self.width, height = size[0] / self.scale, size[1] / self.scale
        left, inner = self.width - _SIDE, _SIDE - _GAP
        wide, strip = left - 2 * _GAP, height - _STRIP
        self.canvas = self.rect(_GAP, _BAR, wide, strip - _BAR)
        self.pictures_title = self.rect(_GAP, strip + 6, wide, 20)
        self.method = self.rect(_GAP + 218, strip + 3, 104, 24)
        self.credit = self.rect(_GAP + 330, strip + 6, wide - 330, 20)
        self.pictures = [
            self.rect(_GAP + (wide - 90) / 8 * i, strip + 28, 90, 90) for i in range(9)
        ]

        self.guesses_title = self.rect(left, _BAR - 2, inner, 20)
        self.guesses = [self.rect(left, _BAR + 20 + 26 * i, inner, 23) for i in range(5)]
        self.category = self.rect(left, 203, inner - 78, 30)
        self.unlock = self.rect(left + inner - 72, 203, 72, 30)
        self.endings_title = self.rect(left, 242, inner, 20)
        self.endings = [
            self.rect(left + 106 * (i % 3), 264 + 110 * (i // 3), 100, 104) for i in range(9)
        ]
        self.offers = [self.rect(left + 106 * i, 596, 100, 30) for i in range(3)]
        self.temperature_title = self.rect(left, 640, 130, 22)
        self.temperature = self.rect(left + 132, 641, inner - 132, 20)
        self.model_title = self.rect(left, 678, 60, 22)
        self.model = self.rect(left + 60, 674, inner - 60, 32)

    def rect(self, x: float, y: float, width: float, height: float) -> Rect:
        return Rect([round(length * self.scale) for length in (x, y, width, height)])

    def centred(self, width: float, height: float) -> Rect:
        return self.rect(0, 0, width, height).move_to(center=(self.size[0] // 2, self.size[1] // 2))
