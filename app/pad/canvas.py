"""The paper: finished ink, the stroke under the pen, the ghost, and a picture to trace."""

import cv2
import numpy as np
import pygame
from PIL import Image, ImageOps

from sketchrnn.sketch.sketch import Floats

from . import ink, theme
from .scene import Point, Scene, State
from .session import CANVAS
from .suggestion import Suggestion

_INK_WIDTH = 3.5  # in the scene's units
_TRACING_OPACITY = 0.25


class Canvas:
    def __init__(self, rect: pygame.Rect, scene: Scene) -> None:
        """Zooms so that the usual canvas fits, and all of the ink that there already is."""
        whole = scene.whole()
        needed = np.maximum(CANVAS, whole.bounds[1] + _INK_WIDTH if whole else 0)
        self.rect = rect
        self.zoom = float(min(rect.size / needed))
        self.size: Point = (rect.width / self.zoom, rect.height / self.zoom)
        self._paper, _ = ink.sheet(rect.size)
        self._dry, _ = ink.sheet(rect.size)
        self._frame, self._surface = ink.sheet(rect.size)
        self._dried: tuple[State, bool] | None = None

    def to_scene(self, position: Point) -> Point:
        """A place in the window, kept to the paper."""
        inside = np.clip(np.subtract(position, self.rect.topleft), 0, self.rect.size)
        x, y = (inside / self.zoom).round(2).tolist()
        return x, y

    def trace(self, picture: Image.Image | None) -> None:
        page = Image.new("RGB", self.rect.size, theme.PAPER)
        if picture:
            fitted = ImageOps.contain(
                picture, (round(0.85 * page.width), round(0.85 * page.height))
            )
            faint = Image.blend(
                Image.new("RGB", fitted.size, theme.PAPER), fitted, _TRACING_OPACITY
            )
            page.paste(faint, ((page.width - faint.width) // 2, (page.height - faint.height) // 2))
        cv2.cvtColor(np.asarray(page), cv2.COLOR_RGB2BGRA, self._paper)
        self._dried = None

    def draw(
        self, screen: pygame.Surface, scene: Scene, ghost: Suggestion | None, preview: bool
    ) -> None:
        """`preview` shows the ghost in full colour, and hides anything that it would replace."""
        self._dry_ink(scene.state, hide_current=bool(preview and ghost and ghost.replaces))
        self._frame[:] = self._dry
        if ghost:
            self._paint(self._frame, ghost.strokes, theme.ACCENT if preview else theme.GHOST)
        if scene.wet:
            self._paint(self._frame, [np.array(scene.wet)], theme.INK)
        screen.blit(self._surface, self.rect)
        pygame.draw.rect(screen, theme.RULE, self.rect.inflate(2, 2), 1)

    def _dry_ink(self, state: State, hide_current: bool) -> None:
        """Paints only the strokes that are new, when the rest are as they were."""
        done = 0
        if self._dried and self._dried[1] == hide_current:
            old = self._dried[0]
            if old is state:
                return
            same = old.current == state.current and len(old.strokes) <= len(state.strokes)
            if same and all(a is b for a, b in zip(old.strokes, state.strokes)):
                done = len(old.strokes)
        if not done:
            self._dry[:] = self._paper
        new = state.strokes[done:]
        self._paint(
            self._dry, [s.points for s in new if s.thing != state.current], theme.EARLIER_INK
        )
        if not hide_current:
            self._paint(self._dry, [s.points for s in new if s.thing == state.current], theme.INK)
        self._dried = (state, hide_current)

    def _paint(
        self, pixels: np.ndarray, strokes: list[Floats], colour: tuple[int, int, int]
    ) -> None:
        ink.paint(
            pixels, (stroke * self.zoom for stroke in strokes), colour, _INK_WIDTH * self.zoom
        )
