"""The same 300 drawings as other programs save them: how often is the first guess right?

The savers imitate those programs, apart from potrace, which is the real one where it is installed.
"""

import io
import json
import shutil
import subprocess
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.sketch.measure import resample
from sketchrnn.sketch.render import draw
from sketchrnn.sketch.sketch import Floats

from .common import SCRATCH, data, drawings, report, timed

Saver = Callable[[Sketch, np.random.Generator], bytes]

_PEN = 'fill="none" stroke="#111" stroke-width="3" stroke-linecap="round" stroke-linejoin="round"'
_SCRAWL = np.array([(330, 70), (410, 90), (340, 170), (415, 160)])
_RUB = np.array([(315 + 115 * (n % 2), 55 + 10 * n) for n in range(14)])


def _data(points: Floats) -> str:
    return "M" + " L".join(f"{x:.2f} {y:.2f}" for x, y in points.repeat(1 + (len(points) == 1), 0))


def _page(body: str, width: int = 300, height: int = 300) -> bytes:
    box = f"0 0 {width} {height}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">{body}</svg>'.encode()


def _paths(strokes: list[Floats], pen: str = _PEN) -> str:
    return "".join(f'<path {pen} d="{_data(stroke)}"/>' for stroke in strokes)


def _segments(sketch: Sketch, rng: np.random.Generator) -> bytes:
    return _page(_paths([s[i : i + 2] for s in sketch.strokes for i in range(max(1, len(s) - 1))]))


def _rough(sketch: Sketch, rng: np.random.Generator) -> bytes:
    paths = []
    for s in sketch.strokes:
        lines = [np.linspace(s[i], s[min(i + 1, len(s) - 1)], 4) for i in range(max(1, len(s) - 1))]
        twice = (line + rng.uniform(-1.5, 1.5, (4, 2)) for line in lines for _ in range(2))
        curves = (_data(line).replace(" L", " C", 1).replace(" L", ", ") for line in twice)
        paths.append(f'<path {_PEN} d="{" ".join(curves)}"/>')
    return _page("".join(paths))


def _filled(sketch: Sketch, rng: np.random.Generator, colour: str = "#1e1e1e") -> bytes:
    """Each stroke as the outline of a pen whose pressure wavers."""
    paths = []
    for stroke in sketch.strokes:
        points, mask = resample(Sketch([stroke]), 1).points, np.zeros((900, 900), np.uint8)
        radii = 3 * (2.2 + 0.8 * np.sin(np.arange(len(points)) / 25 + rng.uniform(0, 6)))
        for centre, radius in zip((3 * points).astype(int).tolist(), radii):
            cv2.circle(mask, centre, round(radius), (255,), -1)
        rings = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS)[0]
        paths.append(
            f'<path fill="{colour}" d="{" ".join(_data(r[:, 0] / 3) + "Z" for r in rings)}"/>'
        )
    return _page("".join(paths))


def _potrace(sketch: Sketch, rng: np.random.Generator) -> bytes:
    bitmap = _saved(_inked(sketch.transformed(1.5).strokes, (450, 450), 5), "BMP")
    return subprocess.run(["potrace", "-s"], input=bitmap, capture_output=True, check=True).stdout


def _ruled(sketch: Sketch, rng: np.random.Generator) -> bytes:
    rules = " ".join(f"M0 {y}H595" for y in range(80, 820, 24))
    page = '<rect width="595" height="842" fill="#fff"/>'
    page += f'<path stroke="#40a0ff" stroke-width=".5" d="{rules}"/>'
    page += '<path stroke="#ff0080" stroke-width=".5" d="M72 0V842"/>'
    return _page(page + _paths(sketch.transformed(shift=rng.uniform(60, 280, 2)).strokes), 595, 842)


def _erased(sketch: Sketch, rng: np.random.Generator, masked: bool = False) -> bytes:
    rub = _paths([_RUB], f'fill="none" stroke="{"black" if masked else "white"}" stroke-width="30"')
    mask = f'<mask id="m"><rect width="470" height="300" fill="white"/>{rub}</mask>'
    gone = f'{mask}<g mask="url(#m)">{_paths([_SCRAWL])}</g>' if masked else _paths([_SCRAWL]) + rub
    return _page(gone + _paths(sketch.strokes), 470)


def _inked(strokes: list[Floats], size: tuple[int, int], width: float, ink: int = 0) -> np.ndarray:
    page = np.full((size[1], size[0], 3), 255 - ink, np.uint8)
    draw(page, strokes, (ink,) * 3, width)
    return page


def _saved(pixels: np.ndarray, kind: str = "PNG") -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def _panel(sketch: Sketch, rng: np.random.Generator) -> bytes:
    page = np.full((420, 560, 3), rng.choice([60, 200, 235]), np.uint8)
    page[:30] = (40, 90, 160)
    page[70:370, 110:410] = _inked(sketch.strokes, (300, 300), 4, rng.choice([0, 255]))
    return _saved(page)


def _paper(sketch: Sketch, rng: np.random.Generator, pencil: bool) -> bytes:
    """A photo of squared paper: with a marker and a pencil, or with a margin."""
    page, strokes = (
        np.full((800, 800, 3), (236, 233, 205), np.uint8),
        sketch.transformed(2, 130).strokes,
    )
    page[::24] = page[:, ::24] = (222, 222, 198)
    draw(page, strokes[1:], (140,) * 3 if pencil else (50,) * 3, 2)
    draw(page, strokes[:1], (25,) * 3 if pencil else (50,) * 3, 7 if pencil else 2)
    draw(page, [] if pencil else [np.array([(58, 0), (62, 800)])], (190, 90, 90), 2)
    light = np.linspace(1, 0.85, 800)[:, None, None]
    return _saved(
        (page * light + rng.normal(0, 2, page.shape)).clip(0, 255).astype(np.uint8), "JPEG"
    )


def _white_paint(sketch: Sketch, rng: np.random.Generator) -> bytes:
    page = np.zeros((300, 470, 4), np.uint8)
    draw(page, [*sketch.strokes, _SCRAWL], (0, 0, 0, 255), 3)
    draw(page, [_RUB], (255,) * 4, 30)
    Image.frombytes("RGBa", (470, 300), page.tobytes()).convert("RGBA").save(
        file := io.BytesIO(), "PNG"
    )
    return file.getvalue()


def _tiny(sketch: Sketch, rng: np.random.Generator) -> bytes:
    centred = sketch.transformed(shift=152 - np.mean(sketch.bounds, axis=0))
    return _saved(
        cv2.resize(
            _inked(centred.strokes, (304, 304), 16, 255), (28, 28), interpolation=cv2.INTER_AREA
        )
    )


VECTORS: dict[str, Saver] = {
    "clean.svg": lambda sketch, rng: _page(_paths(sketch.strokes)),
    "segments.svg": _segments,
    "rough.svg": _rough,
    "filled pen.svg": _filled,
    "white filled pen.svg": partial(_filled, colour="white"),
    **({"potrace.svg": _potrace} if shutil.which("potrace") else {}),
    "ruled.svg": _ruled,
    "eraser.svg": _erased,
    "eraser mask.svg": partial(_erased, masked=True),
    "off page.svg": lambda sketch, rng: _page(_paths([_SCRAWL, *sketch.strokes])),
    "points.json": lambda sketch, rng: json.dumps(
        [[{"x": x, "y": y} for x, y in s] for s in sketch.strokes]
    ).encode(),
}
PICTURES: dict[str, Saver] = {
    "clean.png": lambda sketch, rng: _saved(_inked(sketch.transformed(1.7).strokes, (512, 512), 4)),
    "thick brush.png": lambda sketch, rng: _saved(
        _inked(sketch.strokes, (300, 300), rng.uniform(12, 20), 255)
    ),
    "screenshot.png": _panel,
    "two pens.jpg": partial(_paper, pencil=True),
    "margin.jpg": partial(_paper, pencil=False),
    "white paint.png": _white_paint,
    "28 px.png": _tiny,
}


def _score(savers: dict[str, Saver]) -> None:
    model, sample = sketchrnn.load(), drawings()[:: len(drawings()) // 300][:300]
    report(
        "strokes", f"{np.mean([g[0].word == s.word for s, g in model.recognize_all(sample)]):.1%}"
    )
    for name, save in savers.items():
        rng, folder, found = np.random.default_rng(0), SCRATCH / name, []
        folder.mkdir()
        for number, sketch in enumerate(sample):
            (folder / f"{number}.{name.rpartition('.')[2]}").write_bytes(
                save(sketch.transformed(shift=22), rng)
            )
        seconds = timed(lambda: found.extend(sketchrnn.read(folder, on_error=lambda error: None)))  # noqa: B023
        words = (sample[int(s.source.rpartition("/")[2].split(".")[0])].word for s in found)
        right = sum(
            guesses[0].word == word for word, (_, guesses) in zip(words, model.recognize_all(found))
        )
        report(
            name,
            f"{right / len(sample):.1%}; {len(sample) - len(found)} refused; "
            f"{1e3 * seconds / len(sample):.1f} ms each",
        )


def vectors() -> None:
    """SVG and JSON."""
    _score(VECTORS)


def pictures() -> None:
    """PNG and JPEG."""
    _score(PICTURES)


def photos() -> None:
    """How many photos are read as photos."""
    files = sorted(data("photos").glob("*/*"))[::4]
    found = sum(s.photo is not None for s in sketchrnn.read(*files, on_error=lambda error: None))
    report(f"of {len(files)}", found)


BENCHMARKS = (vectors, pictures, photos)
