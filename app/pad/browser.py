"""A sheet of thumbnails over the pad: categories to learn, taught examples, or earlier canvases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pygame
from PIL import Image

from . import theme
from .layout import Layout
from .widgets import Widgets, surface_of
from .worker import Check, Worker

_COLUMNS, _ROWS = 8, 4
_PAGE = _COLUMNS * _ROWS


@dataclass(frozen=True, eq=False)
class Entry:
    label: str
    picture: Callable[[], Image.Image]  # slow, so it is called on another thread
    choose: Callable[[], object] | None
    remove: Callable[[], object] | None = None


@dataclass
class Sheet:
    title: str
    entries: Sequence[Entry]
    empty: str = "There is nothing here yet."
    buttons: dict[str, Callable[[], object] | None] = field(default_factory=dict)


class Browser:
    """Typing narrows the entries to those whose label has the text."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.sheet: Sheet | None = None
        self._worker = Worker(wake)
        self._page, self._typed, self._revision = 0, "", 0
        self._images: dict[Entry, Image.Image] = {}
        self._surfaces: dict[tuple[Entry, int], pygame.Surface] = {}

    def show(self, sheet: Sheet | None) -> None:
        self.sheet, self._typed, self._images, self._surfaces = sheet, "", {}, {}
        self._turn(-self._page)

    def close(self) -> None:
        self._worker.close()

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.TEXTINPUT or key == pygame.K_BACKSPACE:
            self._typed = self._typed[:-1] if key else self._typed + event.text
            self._turn(-self._page)
        elif event.type == pygame.MOUSEWHEEL:
            self._turn(-event.y)
        elif key in (pygame.K_LEFT, pygame.K_PAGEUP, pygame.K_RIGHT, pygame.K_PAGEDOWN):
            self._turn(1 if key in (pygame.K_RIGHT, pygame.K_PAGEDOWN) else -1)
        elif key == pygame.K_RETURN and self._typed:
            for entry in self._matching()[:1]:
                self._choose(entry)
        elif key == pygame.K_ESCAPE:
            self.show(None)

    def draw(self, ui: Widgets, layout: Layout) -> None:
        if self.sheet is None:
            return
        while not self._worker.answers.empty():
            if (answer := self._worker.answers.get()).topic == "picture":
                self._images[answer.value[0]] = answer.value[1]
        ui.targets.clear()
        ui.screen.fill(theme.PANEL)
        page = layout.centred(1240, 700)

        def at(*box: float) -> pygame.Rect:
            return layout.rect(*box).move(page.topleft)

        matching, pages = self._matching(), self._pages()
        ui.text(self.sheet.title, at(0, 4, 700, 36), theme.INK, size=20)
        ui.text(
            f"“{self._typed}”" if self._typed else "Type to find one",
            at(700, 4, 410, 36),
            anchor="midright",
        )
        ui.button("close", at(1130, 4, 110, 36), partial(self.show, None), "Close")
        if not matching:
            ui.text(
                "Nothing is called that." if self._typed else self.sheet.empty,
                page,
                anchor="center",
                size=16,
            )
        for index, entry in enumerate(matching[self._page * _PAGE :][:_PAGE]):
            self._draw_entry(
                ui,
                index,
                entry,
                at(156 * (index % _COLUMNS), 52 + 151 * (index // _COLUMNS), 148, 143),
            )
        for index, (label, click) in enumerate(self.sheet.buttons.items()):
            ui.button(label, at(230 * index, 662, 220, 36), click, label)
        if pages > 1:
            ui.text(f"{self._page + 1} of {pages}", at(1030, 662, 100, 36), anchor="center")
            ui.button(
                "back",
                at(920, 662, 110, 36),
                partial(self._turn, -1) if self._page else None,
                "Back",
            )
            ui.button(
                "next",
                at(1130, 662, 110, 36),
                partial(self._turn, 1) if self._page + 1 < pages else None,
                "Next",
            )

    def _draw_entry(self, ui: Widgets, index: int, entry: Entry, box: pygame.Rect) -> None:
        lit = ui.target(
            f"entry {index}", box, partial(self._choose, entry) if entry.choose else None
        )
        ui.card(box, lit)
        room = box.inflate(-2 * ui.pad, -4 * ui.pad).move(0, -ui.pad)
        if image := self._images.get(entry):
            if (key := (entry, room.width)) not in self._surfaces:
                self._surfaces[key] = surface_of(image, room.size)
            ui.screen.blit(self._surfaces[key], self._surfaces[key].get_rect(center=room.center))
        ui.text(entry.label, box.inflate(-4, -ui.pad), theme.INK, "midbottom", theme.SMALL_SIZE + 1)
        if entry.remove and box.collidepoint(ui.pointer):
            corner = box.move_to(size=(4 * ui.pad,) * 2, topright=box.topright)
            ui.card(corner)
            ui.button("delete", corner, entry.remove)

    def _choose(self, entry: Entry) -> None:
        if entry.choose:
            self.show(None)
            entry.choose()

    def _matching(self) -> list[Entry]:
        typed, entries = self._typed.strip().casefold(), self.sheet.entries if self.sheet else ()
        found = [entry for entry in entries if typed in entry.label.casefold()]
        return sorted(found, key=lambda entry: entry.label.casefold() != typed)

    def _pages(self) -> int:
        return max(1, -(-len(self._matching()) // _PAGE))

    def _turn(self, pages: int) -> None:
        self._page = min(max(self._page + pages, 0), self._pages() - 1)
        due = [e for e in self._matching()[self._page * _PAGE :][:_PAGE] if e not in self._images]

        def paint(check: Check) -> Iterator[tuple[str, Any]]:
            for entry in due:
                try:
                    yield "picture", (entry, entry.picture())
                except (ValueError, OSError):  # a damaged file says why when it is chosen
                    continue

        self._revision += 1
        self._worker.ask(self._revision, paint)
