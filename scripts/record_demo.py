"""Records docs/pad.gif from the real pad, by replaying drawings in data/. Needs a display."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pygame
from PIL import Image, ImageDraw

import sketchrnn
from sketchrnn.sketch.measure import resample
from sketchrnn_app.pad.window import PadWindow

ROOT = Path(__file__).parents[1]
_FRAME_MS = 70
_SIZE = (960, 540)


class Recorder:
    def __init__(self) -> None:
        self.pad = PadWindow(sketchrnn.load(), None, sketchrnn.Gallery())
        self.frames: list[Image.Image] = []
        self._pointer = (0.0, 0.0)

    def film(self, frames: int = 1) -> None:
        for _ in range(frames):
            time.sleep(_FRAME_MS / 1000)
            pygame.event.clear()  # the real pointer must not draw
            self.pad.frame([])
            screen = self.pad.screen
            frame = Image.frombytes("RGB", screen.get_size(), pygame.image.tobytes(screen, "RGB"))
            ImageDraw.Draw(frame).circle(self._pointer, 6, "#e5484d", "white", 2)
            self.frames.append(frame.resize(_SIZE, Image.Resampling.LANCZOS))

    def mouse(self, kind: int, place: tuple[float, float]) -> None:
        self._pointer = place
        self.pad.frame([pygame.Event(kind, pos=place, button=1, rel=(0, 0), buttons=(0, 0, 0))])

    def draw(self, stroke: np.ndarray) -> None:
        places = (stroke * self.pad.canvas.zoom + self.pad.canvas.rect.topleft).tolist()
        self.mouse(pygame.MOUSEBUTTONDOWN, places[0])
        for number, place in enumerate(places):
            self.mouse(pygame.MOUSEMOTION, place)
            self.film(number % 5 == 0)
        self.mouse(pygame.MOUSEBUTTONUP, places[-1])
        self.film(10)

    def sketch(self, name: str, scale: float, shift: tuple[float, float]) -> None:
        drawing = next(sketchrnn.read(ROOT / "data" / name)).transformed(scale, shift)
        for stroke in resample(drawing, 7).strokes:
            self.draw(stroke)

    def click(self, place: tuple[float, float]) -> None:
        self.mouse(pygame.MOUSEMOTION, place)
        self.film(5)
        self.mouse(pygame.MOUSEBUTTONDOWN, place)
        self.mouse(pygame.MOUSEBUTTONUP, place)


def main() -> None:
    recorder = Recorder()
    layout, session = recorder.pad.layout, recorder.pad.session
    recorder.film(10)
    recorder.sketch("half_cat.svg", 1.1, (60, 120))
    recorder.click(layout.guesses[[guess.word for guess in session.guesses].index("cat")].center)
    recorder.film(14)
    for ending in layout.endings[2::-1]:
        recorder.mouse(pygame.MOUSEMOTION, ending.center)
        recorder.film(9)
    recorder.click(layout.endings[0].center)
    recorder.film(14)
    recorder.sketch("house.svg", 1.3, (520, 90))
    recorder.film(8)
    recorder.click(layout.pictures[0].center)
    recorder.film(28)
    recorder.pad.session.close()
    palette = recorder.frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in recorder.frames)
    first.save(ROOT / "docs/pad.gif", save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["SKETCHRNN_STATE"] = state
        main()
