"""Buttons, cards and text, drawn afresh each frame. A click finds whatever was drawn last."""

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pygame
import pygame_gui
import resvg_py
from PIL import Image, ImageOps
from pygame import Rect, Surface

from . import theme
from .actions import ACTIONS
from .scene import Colour, Point

NOWHERE = (-1.0, -1.0)

_FONT_FILE = Path(pygame_gui.__file__).with_name("data") / "NotoSans-Regular.ttf"
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="{0}" height="{0}"><path '
    'd="{1}" fill="none" stroke="{2}" stroke-width="1.7" stroke-linecap="round" '
    'stroke-linejoin="round"/></svg>'
)


class Target(NamedTuple):
    rect: Rect
    tip: str
    click: Callable[[], object] | None


class Widgets:
    """Attributes:
    targets: what can be clicked or pointed at in the last frame, by name.
    """

    def __init__(self, screen: Surface, scale: float) -> None:
        self.screen, self.scale = screen, scale
        self.pointer: Point = NOWHERE
        self.targets: dict[str, Target] = {}
        self.pad = round(8 * scale)
        self._font = lru_cache(8)(lambda size: pygame.Font(_FONT_FILE, max(9, round(size * scale))))
        self._text = lru_cache(512)(self._render_text)
        self._icon = lru_cache(128)(self._render_icon)

    def at(self, point: Point) -> Target | None:
        return next(
            (t for t in reversed(self.targets.values()) if t.rect.collidepoint(point)), None
        )

    def target(
        self, name: str, rect: Rect, click: Callable[[], object] | None, tip: str = ""
    ) -> bool:
        """Returns whether the pointer is over something that can be clicked."""
        self.targets[name] = Target(rect, tip, click)
        return click is not None and rect.collidepoint(self.pointer)

    def card(self, rect: Rect, lit: bool = False, fill: Colour | None = theme.PAPER) -> None:
        if fill:
            pygame.draw.rect(self.screen, fill, rect, border_radius=self.pad * 3 // 4)
        pygame.draw.rect(
            self.screen, theme.ACCENT if lit else theme.RULE, rect, 1, self.pad * 3 // 4
        )

    def button(
        self,
        name: str,
        rect: Rect,
        click: Callable[[], object] | None,
        label: str = "",
        chosen: bool = False,
    ) -> None:
        """An action's icon, or else a `label`. With nothing to `click`, it is greyed."""
        action = ACTIONS.get(name)
        tip = action and action.tip + "".join(f"  ({key})" for key in action.keys[:1])
        lit = self.target(name, rect, click, tip or "")
        if label or lit or chosen:
            self.card(rect, chosen or lit, theme.TINT if chosen else theme.PAPER)
        colour = theme.ACCENT if chosen else theme.INK if click else theme.DISABLED
        if label:
            self.text(label, rect, colour, "center")
        elif action:
            icon = self._icon(action.icon, round(0.64 * rect.height), colour)
            self.screen.blit(icon, icon.get_rect(center=rect.center))

    def text(
        self,
        text: str,
        rect: Rect,
        colour: Colour = theme.MUTED,
        anchor: str = "midleft",
        size: int = theme.TEXT_SIZE,
    ) -> Rect:
        surface = self._text(text, colour, size, rect.width)
        return self.screen.blit(surface, surface.get_rect(**{anchor: getattr(rect, anchor)}))

    def banner(
        self, text: str, colour: Colour, width: int, size: int = theme.TEXT_SIZE, **place: Point
    ) -> None:
        """Text on a card of its own size, kept within the window."""
        surface = self._text(text, colour, size, width)
        rect = surface.get_rect().inflate(2 * self.pad, self.pad).move_to(**place)
        self.card(rect := rect.clamp(self.screen.get_rect()))
        self.screen.blit(surface, surface.get_rect(center=rect.center))

    def tooltip(self) -> None:
        if (target := self.at(self.pointer)) and target.tip:
            low = target.rect.centery > 0.8 * self.screen.height
            x, gap = target.rect.centerx, self.pad // 2
            place = (
                {"midbottom": (x, target.rect.top - gap)}
                if low
                else {"midtop": (x, target.rect.bottom + gap)}
            )
            self.banner(
                target.tip, theme.INK, self.screen.width // 2, theme.SMALL_SIZE + 1, **place
            )

    def _render_text(self, text: str, colour: Colour, size: int, width: int) -> Surface:
        font, text = self._font(size), "".join(filter(str.isprintable, text[:300]))
        while len(text) > 1 and font.size(text)[0] > width:
            text = text[:-2] + "…"
        return font.render(text, True, colour)

    @staticmethod
    def _render_icon(path: str, side: int, colour: Colour) -> Surface:
        svg = _ICON.format(side, path, f"#{bytes(colour).hex()}")
        return pygame.image.load(
            io.BytesIO(resvg_py.svg_to_bytes(svg_string=svg, skip_system_fonts=True))
        )


def surface_of(image: Image.Image, room: tuple[int, int]) -> Surface:
    fitted = ImageOps.contain(image.convert("RGB"), room, Image.Resampling.LANCZOS)
    return pygame.image.frombytes(fitted.tobytes(), fitted.size, "RGB")
