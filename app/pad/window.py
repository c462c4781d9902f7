"""The pad's window: it turns events into the session's actions, and draws the result."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygame
import pygame_gui

from sketchrnn import Gallery, InputError, Item, Model

from . import actions, theme
from .canvas import Canvas
from .commands import Commands
from .controls import BROWSE, BUNDLED, Controls
from .dialogs import Dialogs
from .layout import SMALLEST, Layout
from .panels import Panels
from .scene import Point
from .session import ERASER_REACH, Session

_WAKE = pygame.event.custom_type()
_NOWHERE = (-1.0, -1.0)
_SHORTEST_FRAME = 1 / 60  # seconds; more frames would only take the processor from the model
_SETTLING = 0.4  # seconds for which widgets may still be changing after the last event
_SETTLING_FRAME_MS = 30


class PadWindow:
    def __init__(
        self,
        model: Model,
        model_path: Path | None,
        gallery: Gallery | None,
        size: tuple[int, int] = (1280, 720),
    ) -> None:
        os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")  # the first touch draws too
        sys.setswitchinterval(0.001)  # the assistant's thread must never hold up a frame for long
        self._window = _open_window(size)
        self.session = Session(model, gallery, lambda: pygame.event.post(pygame.Event(_WAKE)))
        self.session.message = next(gallery.advice(model), "") if gallery else ""
        self._commands = Commands(self.session, model_path, self._list_models)
        self._pointer = _NOWHERE
        self._traced: Item | None = None
        self._running = True
        self._drawn = self._stirred = time.monotonic()
        self._lay_out()

    @property
    def screen(self) -> pygame.Surface:
        return self._window.get_surface()

    def run(self) -> None:
        try:
            self.frame([])
            while self._running:
                self.frame(self._wait())
        finally:
            self.session.close()
            pygame.quit()

    def frame(self, events: list[pygame.Event]) -> None:
        for event in events:
            with self._showing_errors():
                self._handle(event)
        with self._showing_errors():
            self._commands.poll()
        if self.screen.get_size() != self.layout.size:
            self._lay_out()
        self.session.poll()
        self._draw()

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.session.message = str(error)

    def _wait(self) -> list[pygame.Event]:
        """Sleeps until something happens, so that an idle pad uses no processor time."""
        while time.monotonic() < self._drawn + _SHORTEST_FRAME:
            if pygame.event.peek(pygame.MOUSEBUTTONUP if self.session.scene.wet else _WAKE):
                break  # a person who has lifted the pen is waiting for answers
            time.sleep(0.002)
        settling = time.monotonic() - self._stirred < _SETTLING
        first = pygame.event.wait(_SETTLING_FRAME_MS if settling else 0)
        if first.type != pygame.NOEVENT:
            self._stirred = time.monotonic()
        return [first, *pygame.event.get()]

    def _lay_out(self) -> None:
        self.layout = Layout(self.screen.get_size())
        self._density = self.layout.size[0] / self._window.size[0]  # pixels to a point, on HiDPI
        self.canvas = Canvas(self.layout.canvas, self.session.scene)
        self.session.canvas = self.canvas.size
        self.controls = Controls(self.layout, self.session)
        self.controls.manager.mouse_pos_scale_factor = [self._density] * 2
        self._panels = Panels(self.layout, self.session)
        self._commands.dialogs = Dialogs(self.controls.manager, self.layout)
        self._list_models()
        self._trace(self._traced)

    def _list_models(self) -> None:
        self.controls.list_models(self._commands.model_paths, self._commands.model_path)

    def _handle(self, event: pygame.Event) -> None:
        dialogs, controls = self._commands.dialogs, self.controls
        covered = dialogs.open or controls.picking
        if event.type == pygame.KEYDOWN and not dialogs.open and self._key(event):
            return
        begins_name = event.type == pygame.TEXTINPUT and event.text.isalnum()
        if begins_name and not dialogs.open and not controls.category.is_focused:
            controls.manager.set_focus_set(controls.category)
        controls.manager.process_events(event)
        dialogs.handle(event)
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self._running = False
            case pygame.MOUSEMOTION | pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                self._mouse(event, covered)
            case pygame.WINDOWLEAVE:
                self._pointer = _NOWHERE
            case pygame.WINDOWFOCUSLOST:
                self.session.release()
            case pygame.DROPFILE:
                self._commands.open(Path(event.file))
            case pygame_gui.UI_BUTTON_PRESSED:
                for name in [n for n, b in controls.buttons.items() if b is event.ui_element]:
                    self._act(name)
            case pygame_gui.UI_HORIZONTAL_SLIDER_MOVED:
                self.session.set_temperature(round(event.value, 2))
            case pygame_gui.UI_DROP_DOWN_MENU_CHANGED if event.ui_element is controls.methods:
                self.session.use_method(event.text)
            case pygame_gui.UI_DROP_DOWN_MENU_CHANGED if event.selected_option_id == BROWSE:
                self._commands.browse_models()
            case pygame_gui.UI_DROP_DOWN_MENU_CHANGED:
                choice = event.selected_option_id
                self._commands.use_model(None if choice == BUNDLED else Path(choice))

    def _key(self, event: pygame.Event) -> bool:
        """Returns whether the key is dealt with. While a name is typed, most keys are text."""
        name, typed = actions.action_for(event), self.controls.category.get_text()
        if typed and name in ("accept", "next_stroke", "dismiss"):
            rows = self._panels.rows(typed)
            self._lock(rows[0][0] if rows and name != "dismiss" else self.session.category)
            if not rows and name != "dismiss":
                self.session.message = f"This model has no category like “{typed}”."
        elif name and not (typed and name in ("more", "clear")):
            self._stop_typing()
            if self.controls.allows(name):
                self._act(name)
        else:
            return False
        return True

    def _act(self, name: str) -> None:
        self.session.release()
        if name == "dismiss" and not self.session.shown_ghost:
            self._trace(None)
        self._commands.run(name)

    def _mouse(self, event: pygame.Event, covered: bool) -> None:
        """A pen or a finger arrives as a mouse."""
        session, layout = self.session, self.layout
        pointer = (event.pos[0] * self._density, event.pos[1] * self._density)
        self._pointer = _NOWHERE if covered else pointer
        if event.type != pygame.MOUSEBUTTONDOWN:
            session.drag(self.canvas.to_scene(pointer))
            if event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
                session.release()
        elif covered or event.button not in (pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT):
            return
        elif layout.canvas.collidepoint(pointer):
            self._stop_typing()
            session.press(self.canvas.to_scene(pointer), erase=event.button == pygame.BUTTON_RIGHT)
        elif event.button == pygame.BUTTON_LEFT:
            self._click(pointer)

    def _click(self, pointer: Point) -> None:
        session = self.session
        rows = self._panels.rows(self.controls.category.get_text())
        for (word, _), rect in zip(rows, self.layout.guesses):
            if rect.collidepoint(pointer):
                self._lock(None if word == session.category else word)
        for picture, rect in zip(session.pictures, self.layout.pictures):
            if rect.collidepoint(pointer):
                self._trace(None if picture.item == self._traced else picture.item)
        if ending := self._panels.ending_at(pointer):
            session.accept(ending)
            self._pointer = _NOWHERE  # or the next endings would be previewed over the result

    def _lock(self, category: str | None) -> None:
        self._stop_typing()
        self.session.lock(category)

    def _stop_typing(self) -> None:
        if self.controls.category.is_focused or self.controls.category.get_text():
            self.controls.category.set_text("")
            self.controls.manager.set_focus_set(None)

    def _trace(self, item: Item | None) -> None:
        gallery = self.session.gallery
        self.canvas.trace(
            gallery.picture(item, self.layout.canvas.height) if gallery and item else None
        )
        self._traced = item

    def _draw(self) -> None:
        session, screen, now = self.session, self.screen, time.monotonic()
        self.controls.update(min(now - self._drawn, 0.1), tracing=self._traced is not None)
        self._drawn = now
        screen.fill(theme.PANEL)
        hovered = self._panels.ending_at(self._pointer)
        self.canvas.draw(screen, session.scene, hovered or session.shown_ghost, bool(hovered))
        if session.erasing and self.layout.canvas.collidepoint(self._pointer):
            pygame.draw.aacircle(
                screen, theme.MUTED, self._pointer, ERASER_REACH * self.canvas.zoom, 1
            )
        self._panels.draw(screen, self._pointer, self.controls.category.get_text(), self._traced)
        self.controls.manager.draw_ui(screen)
        self._window.flip()


def _open_window(size: tuple[int, int]) -> pygame.Window:
    try:
        pygame.display.init()
        if pygame.display.get_driver() == "offscreen" and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("no display was found")
        if pygame.display.get_driver() == "x11":
            # X takes pixels through shared memory. OpenGL would cost 100 MB, and with no graphics
            # card, most of each frame.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.font.init()
        window = pygame.Window("sketchrnn", size, resizable=True, allow_high_dpi=True)
    except pygame.error as error:
        raise InputError(f"the pad cannot open a window: {error}") from error
    window.minimum_size = SMALLEST
    window.get_surface()
    return window
