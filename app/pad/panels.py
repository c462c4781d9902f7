"""What the model has to say: guesses as bars, endings as thumbnails, and matching pictures."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pygame
import pygame_gui
from PIL import ImageOps
from pygame import Rect, Surface

from sketchrnn import Item, Sketch
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import fit

from . import ink, theme
from .layout import Layout
from .scene import Point
from .session import Session
from .suggestion import Suggestion

Colour = tuple[int, int, int]

_FONT_FILE = Path(pygame_gui.__file__).with_name("data") / "NotoSans-Regular.ttf"
_FADED = 90  # alpha of endings that are out of date


class Panels:
    def __init__(self, layout: Layout, session: Session) -> None:
        self._layout, self._session = layout, session
        sizes = (theme.TEXT_SIZE, theme.SMALL_SIZE)
        self._fonts = [pygame.Font(_FONT_FILE, round(size * layout.scale)) for size in sizes]
        self._pad = round(8 * layout.scale)
        self._rendered = lru_cache(256)(self._render_text)
        self._endings: dict[Suggestion, Surface] = {}
        self._pictures: dict[Item, Surface] = {}

    def rows(self, typed: str) -> list[tuple[str, float | None]]:
        """The guesses; or, while a name is being typed, the categories that it could be."""
        if typed.strip():
            return [(name, None) for name in self._session.categories_like(typed)[:5]]
        return list(self._session.guesses)

    def ending_at(self, pointer: Point) -> Suggestion | None:
        index = Rect(pointer, (1, 1)).collidelist(
            self._layout.endings[: len(self._session.endings)]
        )
        return self._session.endings[index] if index >= 0 and self._session.fresh else None

    def draw(self, screen: Surface, pointer: Point, typed: str, traced: Item | None) -> None:
        layout, session = self._layout, self._session
        self._draw_guesses(screen, pointer, typed)
        self._draw_endings(screen, pointer)
        self._draw_pictures(screen, pointer, traced)
        self._write(
            screen, f"Temperature {session.temperature:.2f}", layout.temperature_title, theme.MUTED
        )
        self._write(screen, "Model", layout.model_title, theme.MUTED)
        foot = layout.canvas.inflate(-3 * self._pad, 0)
        foot.top, foot.height = layout.canvas.bottom - 4 * self._pad, 3 * self._pad
        ghost = session.shown_ghost
        if session.message:
            self._write(screen, session.message, foot, theme.WARNING)
        elif ghost and not session.scene.wet:
            hint = f"{ghost.word}:  Tab takes the next stroke, Enter takes them all, Esc dismisses"
            self._write(screen, hint, foot, theme.MUTED, small=True)
        if not (session.scene.state.strokes or session.scene.wet or session.endings or traced):
            self._write(screen, "Start drawing something", layout.canvas, theme.MUTED, "center")

    def _draw_guesses(self, screen: Surface, pointer: Point, typed: str) -> None:
        session, title = self._session, self._layout.guesses_title
        self._write(
            screen, "Enter locks the first" if typed.strip() else "Guesses", title, theme.MUTED
        )
        if session.category:
            self._write(screen, f"locked: {session.category}", title, theme.ACCENT, "midright")
        elif session.guesses.unknown:
            self._write(screen, "not sure", title, theme.WARNING, "midright")
        elif "recognize" not in session.model.abilities:
            self._write(screen, "this model only draws", title, theme.MUTED, "midright", small=True)
        rows = self.rows(typed)
        for index, rect in enumerate(self._layout.guesses):
            word, p = rows[index] if index < len(rows) else ("", None)
            self._card(screen, rect)
            text = rect.inflate(-2 * self._pad, 0)
            if p is not None:
                bar = Rect(rect.topleft, (round(rect.width * p), rect.height))
                pygame.draw.rect(screen, theme.TINT, bar, border_radius=self._pad // 2)
                self._write(screen, f"{p:.0%}", text, theme.MUTED, "midright")
            self._write(screen, word, text, theme.INK)
            self._outline(
                screen,
                rect,
                bool(word) and (rect.collidepoint(pointer) or word == session.category),
            )

    def _draw_endings(self, screen: Surface, pointer: Point) -> None:
        session, rects = self._session, self._layout.endings
        self._write(screen, session.endings_title, self._layout.endings_title, theme.MUTED)
        self._endings = {e: self._endings.get(e) or self._thumbnail(e) for e in session.endings}
        for rect in rects:
            self._card(screen, rect)
        for (ending, thumbnail), rect in zip(self._endings.items(), rects):
            thumbnail.set_alpha(None if session.fresh else _FADED)
            screen.blit(thumbnail, thumbnail.get_rect(midtop=rect.move(0, 2).midtop))
            self._write(
                screen, ending.word, rect.inflate(-4, -4), theme.MUTED, "midbottom", small=True
            )
        for rect in rects:
            self._outline(
                screen, rect, bool(self.ending_at(pointer)) and rect.collidepoint(pointer)
            )

    def _thumbnail(self, ending: Suggestion) -> Surface:
        side = self._layout.endings[0].height - round(2.6 * self._pad)
        pixels, surface = ink.sheet((side, side))
        subject = self._session.scene.subject()
        own = subject.strokes if subject and not ending.replaces else []
        if own or ending.strokes:
            whole = Batch.of([Sketch([*own, *ending.strokes])])
            strokes, width = (
                fit(whole, side, side / 14).sketches()[0].strokes,
                1.5 * self._layout.scale,
            )
            ink.paint(pixels, strokes[len(own) :], theme.ACCENT, width)
            ink.paint(pixels, strokes[: len(own)], theme.INK, width)
        return surface.convert()

    def _draw_pictures(self, screen: Surface, pointer: Point, traced: Item | None) -> None:
        session, title, rects = self._session, self._layout.pictures_title, self._layout.pictures
        heading = "Similar shapes" if session.by_shape else "Matching pictures"
        self._write(screen, f"{heading}: click to trace", title, theme.MUTED)
        if session.gallery:
            self._write(
                screen,
                session.gallery.credit,
                self._layout.credit,
                theme.MUTED,
                "midright",
                small=True,
            )
        room = tuple(np.subtract(rects[0].size, self._pad))
        shown = {}
        for item, thumbnail in session.pictures:
            if item not in self._pictures:
                fitted = ImageOps.contain(thumbnail, room)
                self._pictures[item] = pygame.image.frombytes(fitted.tobytes(), fitted.size, "RGB")
            shown[item] = self._pictures[item]
        self._pictures, items = shown, list(shown)
        for index, rect in enumerate(rects):
            self._card(screen, rect)
            here = items[index] if index < len(items) else None
            if here:
                screen.blit(shown[here], shown[here].get_rect(center=rect.center))
            self._outline(
                screen, rect, bool(here) and (rect.collidepoint(pointer) or here == traced)
            )

    def _card(self, screen: Surface, rect: Rect) -> None:
        pygame.draw.rect(screen, theme.PAPER, rect, border_radius=self._pad // 2)

    def _outline(self, screen: Surface, rect: Rect, lit: bool) -> None:
        pygame.draw.rect(screen, theme.ACCENT if lit else theme.RULE, rect, 1, self._pad // 2)

    def _write(
        self,
        screen: Surface,
        text: str,
        rect: Rect,
        colour: Colour,
        anchor: str = "midleft",
        small: bool = False,
    ) -> None:
        if text:
            surface = self._rendered(text, colour, small, rect.width)
            screen.blit(surface, surface.get_rect(**{anchor: getattr(rect, anchor)}))

    def _render_text(self, text: str, colour: Colour, small: bool, width: int) -> Surface:
        font, text = self._fonts[small], "".join(filter(str.isprintable, text[:300]))
        while len(text) > 1 and font.size(text)[0] > width:
            text = text[:-2] + "…"
        return font.render(text, True, colour)
