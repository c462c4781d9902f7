"""The paper on the screen: objects, the stroke under the pen, the ghost, and a picture to trace."""

import time
from collections.abc import Sequence

import numpy as np
import pygame

from sketchrnn import Sketch
from sketchrnn.sketch.measure import travel
from sketchrnn.sketch.render import draw
from sketchrnn.sketch.sketch import Floats

from . import painting, theme, tools
from .scene import Colour, Object, Point, State, bounds_of
from .session import CANVAS, Session
from .suggestion import Suggestion

_TRACING_OPACITY = 70  # of 255
_LESSON_SPEED = 260.0  # units a second

Placed = tuple[pygame.Surface, tuple[int, int]]


class Canvas:
    """Attributes:
    traced: a picture that lies under the ink, and is not saved.
    """

    def __init__(self, rect: pygame.Rect, state: State) -> None:
        """Zooms so that the usual canvas fits, and all of the ink that there already is."""
        needed = np.maximum(CANVAS, bounds_of(state.objects)[1] if state.objects else 0)
        self.rect = rect
        self.zoom = float(min(rect.size / needed))
        self.size: Point = (rect.width / self.zoom, rect.height / self.zoom)
        self.traced: Object | None = None
        self._pixels = np.empty((rect.height, rect.width, 4), np.uint8)
        self._surface = pygame.image.frombuffer(self._pixels.data, rect.size, "BGRA")
        self._surface.set_alpha(None)  # copy, rather than blend
        self._still = self._pixels.copy()  # the objects alone
        self._shown: tuple[object, ...] | None = None
        self._sprites: dict[Object, Placed] = {}
        self._lesson: tuple[Suggestion | None, float] = (None, 0.0)

    def to_scene(self, position: Point) -> Point:
        """A place in the window, kept to the paper."""
        inside = np.clip(np.subtract(position, self.rect.topleft), 0, self.rect.size)
        x, y = (inside / self.zoom).round(2).tolist()
        return x, y

    def to_window(self, points: Floats) -> Floats:
        return np.asarray(points) * self.zoom + self.rect.topleft

    def box(self, corners: Floats) -> pygame.Rect:
        points = self.to_window(corners)
        return pygame.Rect(points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist())

    def draw(self, screen: pygame.Surface, session: Session, preview: Suggestion | None) -> None:
        """A `preview` is shown in full colour, and hides anything that it would replace."""
        scene, pen = session.scene, session.pen
        hidden = scene.current if preview and preview.replaces else None
        self._paint_objects([o for o in scene.objects if o is not hidden], scene.state.background)
        self._pixels[:] = self._still
        if preview:
            self._ink(preview.strokes, theme.ACCENT, pen.width)
        elif session.lesson:
            self._show_lesson(session.lesson, pen.width)
        elif ghost := session.shown_ghost:
            self._ink(ghost.strokes, theme.GHOST if session.ghost_stands else theme.TINT, pen.width)
        if session.active_stroke:
            self._ink([np.array(session.active_stroke)], pen.colour, pen.width)
        screen.blit(self._surface, self.rect)
        screen.set_clip(self.rect)
        self._draw_selection(screen, session)
        screen.set_clip(None)
        pygame.draw.rect(screen, theme.RULE, self.rect.inflate(2, 2), 1)

    def _draw_selection(self, screen: pygame.Surface, session: Session) -> None:
        corners, selecting = tools.handles(session.scene), session.tool == "select"
        if len(corners) and (selecting or (len(session.scene.objects) > 1 and not session.gesture)):
            pygame.draw.rect(
                screen, theme.ACCENT if selecting else theme.RULE, self.box(corners), 1
            )
        for x, y in self.to_window(corners) if selecting else ():
            pygame.draw.aacircle(screen, theme.PAPER, (x, y), 6 * self.zoom)
            pygame.draw.aacircle(screen, theme.ACCENT, (x, y), 6 * self.zoom, 2)
        if isinstance(session.gesture, tools.Select) and session.gesture.marquee:
            pygame.draw.rect(screen, theme.GHOST, self.box(np.array(session.gesture.marquee)), 1)

    def _show_lesson(self, lesson: Suggestion, width: float) -> None:
        """The next stroke, with a dot that runs along it again and again."""
        if self._lesson[0] is not lesson:
            self._lesson = lesson, time.monotonic()
        stroke = lesson.strokes[0]
        along = travel(Sketch([stroke]))
        reached = (
            (time.monotonic() - self._lesson[1]) * _LESSON_SPEED % (along[-1] + 0.6 * _LESSON_SPEED)
        )
        tip = np.array([[np.interp(reached, along, axis) for axis in stroke.T]])
        self._ink(lesson.strokes[1:], theme.PANEL, width)
        self._ink([stroke], theme.GHOST, width)
        self._ink([np.vstack([stroke[along < reached], tip])], theme.ACCENT, width)
        self._ink([tip], theme.ACCENT, width + 7)

    def _paint_objects(self, objects: list[Object], background: Colour | None) -> None:
        """Only when they have changed, and only the changed ones from their parts."""
        if (shown := (background, self.traced, *objects)) == self._shown:
            return
        self._shown, old = shown, self._sprites
        layers = [self.traced] * bool(self.traced) + objects
        self._sprites = {each: old.get(each) or self._sprite(each) for each in layers if each}
        self._surface.fill((*(background or theme.PAPER), 255))
        for sprite, corner in self._sprites.values():
            self._surface.blit(sprite, corner, special_flags=pygame.BLEND_PREMULTIPLIED)
        self._still[:] = self._pixels

    def _sprite(self, each: Object) -> Placed:
        pixels, corner = painting.paint(each, self.zoom)
        if each is self.traced:
            pixels = (pixels * (_TRACING_OPACITY / 255)).astype(np.uint8)
        return pygame.image.frombytes(
            pixels.take([2, 1, 0, 3], axis=2).tobytes(), pixels.shape[1::-1], "BGRA"
        ), corner

    def _ink(self, strokes: Sequence[Floats], colour: Colour, width: float) -> None:
        lines = (stroke * self.zoom - 0.5 for stroke in strokes)
        draw(self._pixels, lines, (*colour[::-1], 255), width * self.zoom)
