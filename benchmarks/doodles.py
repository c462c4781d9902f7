"""Twenty things outside the 345 categories, as quick doodles. A model wrote the paths.

Each thing has two or three designs, in a square of 100. Its five drawings cycle through them, each
stretched, tilted and bent at random as a hand would.
"""

import io
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from sketchrnn import Sketch
from sketchrnn.formats import svg_reader
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import resample


def _ring(x: float, y: float, r: float) -> str:
    return f"M{x} {y - r}a{r} {r} 0 1 0 .1 0"


_EYES = _ring(40, 38, 4) + _ring(60, 38, 4)
# Each thing: the names of the pictures that count as right, and its designs.
_THINGS = {
    "heart": ("(red|beating|growing|sparkling) heart|heart suit", [
        "M50 30C40 0 0 10 10 45Q20 70 50 92Q80 70 90 45C100 10 60 0 50 30",
        "M50 95C0 50 15 5 50 35M50 35C85 0 100 50 50 95",
    ]),
    "arrow": (".*arrow", ["M5 50H92M68 28L94 50 68 72", "M50 95V8M28 32L50 6 72 32", "M5 40H60V22L95 50 60 78V60H5Z"]),
    "person": ("person (standing|walking|running|cartwheeling)", [
        _ring(50, 15, 12) + "M50 27V65M25 42H75M32 96L50 65 68 96",
        _ring(50, 14, 11) + "M50 25V62M30 55L50 34 70 55M35 97L50 62 65 97",
    ]),
    "rocket": ("rocket", [
        "M38 75V30Q42 12 50 3Q58 12 62 30V75ZM38 55L24 80 38 75M62 55L76 80 62 75M43 76L46 92 50 80 54 92 57 76" + _ring(50, 36, 6),
        "M25 62Q45 20 90 10Q80 55 38 75ZM33 48L10 52 25 62M52 68L48 90 38 75M28 72L12 88" + _ring(63, 37, 7),
    ]),
    "robot": ("robot", [
        "M20 25H80V85H20ZM50 25V12M35 65H65V75H35ZM20 48H12V62H20M80 48H88V62H80" + _ring(50, 8, 4) + _ring(37, 45, 7) + _ring(63, 45, 7),
        "M35 8H65V32H35ZM30 34H70V70H30ZM30 42L12 58M70 42L88 58M40 70V95M60 70V95M43 26H57" + _ring(44, 17, 2) + _ring(56, 17, 2),
    ]),
    "ghost": ("ghost", [
        "M20 90V45C20 0 80 0 80 45V90L70 78 60 90 50 78 40 90 30 78Z" + _EYES,
        "M18 88Q25 70 24 45C25 2 75 2 76 45Q76 70 84 88Q72 96 66 86Q50 98 40 86Q28 96 18 88" + _EYES + _ring(50, 58, 6),
    ]),
    "letter A": ("letter A", ["M20 95L50 5 80 95M32 60H68", "M25 95L48 5M48 5L75 95M28 62L72 58"]),
    "tick": ("check mark.*|check box with check", ["M10 55L38 85 92 12", "M12 60L35 88Q55 40 90 10"]),
    "question mark": (".*question mark", [
        "M28 30C28 0 75 0 73 30Q72 45 50 54V72M50 90h1", "M30 25C35 0 80 5 68 35Q48 50 50 70" + _ring(50, 88, 3),
    ]),
    "note": ("musical notes?", [
        _ring(35, 78, 13) + "M48 78V8Q55 28 75 32", _ring(25, 80, 11) + _ring(72, 72, 11) + "M36 80V20L83 10V72",
    ]),
    "peace sign": ("peace symbol", [_ring(50, 50, 45) + "M50 5V95M18 82L50 50 82 82", _ring(50, 50, 44) + "M50 8V92M50 55L22 80M50 55L80 80"]),
    "anchor": ("anchor", [
        _ring(50, 12, 8) + "M50 20V92M32 33H68M15 62Q20 92 50 92T85 62M10 72L15 60 26 68M90 72L85 60 74 68",
        _ring(50, 10, 7) + "M50 17V90M35 30H65M18 65Q50 115 82 65",
    ]),
    "balloon": ("balloon", ["M50 62C15 50 20 3 50 3S85 50 50 62L45 68H55ZM50 68Q40 80 52 88T48 99", _ring(50, 28, 24) + "M50 52Q56 75 48 98"]),
    "flag": (".*flag", ["M20 95V8M20 10H85V50H20", "M25 96V6L85 28 25 50", "M18 96V10Q35 0 50 12T85 10V52Q65 62 50 52T18 52"]),
    "present": ("wrapped gift", [
        "M15 38H85V92H15ZM50 38V92M15 62H85M50 38C20 35 25 5 50 38C75 5 80 35 50 38",
        "M18 45V92H82V45M12 32H88V45H12ZM44 32V92M56 32V92M50 32C15 25 35 0 50 32C65 0 85 25 50 32",
    ]),
    "padlock": ("(un)?locked.*", [
        "M20 45H80V92H20ZM32 45V28C32 2 68 2 68 28V45M50 68V80" + _ring(50, 63, 5),
        "M22 48H78V92H22ZM30 48C25 0 75 0 70 48M39 48C36 12 64 12 61 48",
    ]),
    "magnet": ("magnet", ["M15 10V55C15 105 85 105 85 55V10H63V55C63 75 37 75 37 55V10ZM15 28H37M63 28H85", "M15 90V45C15 -5 85 -5 85 45V90H65V45C65 22 35 22 35 45V90ZM15 74H35M65 74H85"]),
    "bell": ("bell", ["M12 78Q26 65 26 40C26 2 74 2 74 40Q74 65 88 78ZM40 78Q50 98 60 78", "M15 80C35 60 20 15 50 15S65 60 85 80Z" + _ring(50, 87, 6) + _ring(50, 10, 4)]),
    "infinity": ("infinity", ["M50 50C20 10 -5 50 15 65Q30 72 50 50C80 10 105 50 85 65Q70 72 50 50", "M50 50C0 -5 0 105 50 50S100 105 50 50"]),
    "drop": ("droplet|drop of blood", ["M50 5Q20 50 22 68C26 102 74 102 78 68Q80 50 50 5", "M52 4C45 30 15 55 30 85Q50 102 70 85C85 55 58 30 52 4"]),
}  # fmt: skip


def doodles() -> Iterator[tuple[Sketch, str]]:
    """Each with a pattern for the names of its right pictures."""
    rng = np.random.default_rng(0)
    for word, (wanted, designs) in _THINGS.items():
        for _, data in zip(range(5), cycle(designs)):
            svg = f'<svg><path fill="none" stroke="black" d="{data}"/></svg>'
            batch = Batch.of([resample(next(svg_reader.read(io.BytesIO(svg.encode()))), 1)])
            batch = augment.bend(augment.distort(batch, rng, 0.12, 0.08), rng, 0.015)
            yield Sketch(batch.sketches()[0].strokes, word), wanted
