"""The pad's window: it turns events into the session's actions, and draws the result."""

import os
import sys
import time
from pathlib import Path

import pygame
import pygame_gui
from pygame_gui.elements import UITextEntryLine

from sketchrnn import Gallery, InputError, Model

from . import actions, theme, tools
from .browser import Browser
from .canvas import Canvas
from .commands import Commands
from .dialogs import Dialogs
from .layout import DESIGNED_FOR, SMALLEST, Layout
from .panels import Panels
from .session import Session
from .vocabulary import Vocabulary
from .widgets import NOWHERE, Widgets

_WAKE = pygame.event.custom_type()
_SHORTEST_FRAME = 1 / 60  # seconds; more frames would only take the processor from the model
_SETTLING = 0.4  # seconds for which widgets may still be changing after the last event
_ANIMATING_MS, _IDLE_MS = 30, 250  # the second is how long Ctrl-C in the terminal may have to wait
_NUDGES = {
    pygame.K_LEFT: (-4, 0),
    pygame.K_RIGHT: (4, 0),
    pygame.K_UP: (0, -4),
    pygame.K_DOWN: (0, 4),
}


class PadWindow:
    def __init__(
        self,
        model: Model,
        model_path: Path | None,
        gallery: Gallery | None,
        size: tuple[int, int] = DESIGNED_FOR,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # sizes are in points, as elsewhere
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")  # the first touch draws too
        sys.setswitchinterval(0.001)  # the worker's thread must never hold up a frame for long
        self._window = _open_window(size)

        def wake() -> None:
            pygame.event.post(pygame.Event(_WAKE))

        self.session, self.browser = Session(model, gallery, wake, vocabulary), Browser(wake)
        if gallery and (advice := next(gallery.advice(model), "")):
            self.session.tell(advice)
        self.commands = Commands(self.session, self.browser, model_path)
        self._running, self._message = True, ""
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
            self.close()

    def close(self) -> None:
        self.session.close()
        self.browser.close()
        pygame.quit()

    def frame(self, events: list[pygame.Event]) -> None:
        for event in events:
            try:
                self._handle(event)
            except (InputError, OSError) as error:
                self.session.tell(str(error))
        if self.screen.get_size() != self.layout.size or self._is_outgrown():
            self._lay_out()
        self.session.poll()
        self._draw()

    def _is_outgrown(self) -> bool:
        """Whether most of some object is off the paper, as one from a wider window may be."""
        middles = (each.bounds.mean(axis=0) - 1 for each in self.session.scene.objects)
        return not self.session.gesture and any(
            (middle > self.canvas.size).any() for middle in middles
        )

    def _wait(self) -> list[pygame.Event]:
        """Sleeps until something happens, so that an idle pad uses no processor time."""
        session = self.session
        while time.monotonic() < self._drawn + _SHORTEST_FRAME:
            if pygame.event.peek(pygame.MOUSEBUTTONUP if session.active_stroke else _WAKE):
                break  # a person who has lifted the pen is waiting for answers
            time.sleep(0.002)
        moving = session.lesson or session.game or time.monotonic() - self._stirred < _SETTLING
        first = pygame.event.wait(_ANIMATING_MS if moving else _IDLE_MS)
        while first.type == pygame.NOEVENT and not moving and session.message == self._message:
            first = pygame.event.wait(_IDLE_MS)
        if first.type != pygame.NOEVENT:
            self._stirred = time.monotonic()
        return [first, *pygame.event.get()]

    def _lay_out(self) -> None:
        """Everything is made anew when the size changes, so that text is sharp at each scale."""
        self.layout = layout = Layout(self.screen.get_size())
        self._density = layout.size[0] / self._window.size[0]  # pixels to a point, on HiDPI
        traced = self.canvas.traced if hasattr(self, "canvas") else None
        self.canvas: Canvas = Canvas(layout.canvas, self.session.scene.state)
        self.canvas.traced, self.session.canvas = traced, self.canvas.size
        self.manager = pygame_gui.UIManager(
            layout.size, theme.widget_theme(layout.scale), enable_live_theme_updates=False
        )
        self.manager.mouse_pos_scale_factor = [self._density] * 2
        hint = "Type a word: heart, rocket, cat…"
        self.search = UITextEntryLine(
            layout.search, self.manager, initial_text=self.session.typed, placeholder_text=hint
        )
        self.ui = Widgets(self.screen, layout.scale)
        self.commands.dialogs, self.commands.canvas = Dialogs(self.manager, layout), self.canvas
        self._panels = Panels(self.ui, layout, self.canvas, self.commands)

    def _handle(self, event: pygame.Event) -> None:
        dialogs, session = self.commands.dialogs, self.session
        covered = dialogs.open
        if self.browser.sheet:
            self.browser.handle(event)
        elif event.type == pygame.KEYDOWN and not covered and self._key(event):
            return
        else:
            begins_word = event.type == pygame.TEXTINPUT and event.text.isalnum()
            if begins_word and not covered and not session.game and not self.search.is_focused:
                self.manager.set_focus_set(self.search)
            self.manager.process_events(event)
            dialogs.handle(event)
            if self.search.get_text() != session.typed:
                session.set_typed(self.search.get_text())
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self._running = False
            case pygame.MOUSEMOTION | pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                self._mouse(event, covered)
            case pygame.WINDOWLEAVE:
                self.ui.pointer = NOWHERE
            case pygame.WINDOWFOCUSLOST:
                session.release()
            case pygame.DROPFILE:
                self.commands.open(Path(event.file))

    def _key(self, event: pygame.Event) -> bool:
        """Returns whether the key is dealt with. While a word is typed, most keys are text."""
        session, name = self.session, actions.action_for(event)
        if session.typed and name in ("accept", "next_stroke", "dismiss"):
            rows = self._panels.rows()
            if name == "dismiss":
                session.set_typed("")
            elif rows:
                session.set_lock(rows[0][0])
            elif session.pictures:
                session.take_picture(session.pictures[0].item)
        elif session.typed and (name is None or name in ("more", "delete", "select_all", "copy")):
            return False
        elif event.key in _NUDGES and session.tool == "select":
            session.edit(
                lambda scene: scene.change(lambda each: each.transformed(shift=_NUDGES[event.key]))
            )
        elif name is None:
            return False
        elif self.commands.allows(name) and (
            name != "delete" or event.key == pygame.K_DELETE or session.tool == "select"
        ):
            self.commands.run(name)
        self._show_typed()
        return True

    def _mouse(self, event: pygame.Event, covered: bool) -> None:
        """A pen or a finger arrives as a mouse."""
        session = self.session
        pointer = (event.pos[0] * self._density, event.pos[1] * self._density)
        self.ui.pointer = NOWHERE if covered or session.gesture else pointer
        if event.type != pygame.MOUSEBUTTONDOWN:
            session.drag(self.canvas.to_scene(pointer))
            if event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
                session.release()
        elif covered or event.button not in (pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT):
            return
        elif target := self.ui.at(pointer):
            if target.click and event.button == pygame.BUTTON_LEFT:
                target.click()
                self._show_typed()
        elif self.layout.canvas.collidepoint(pointer) and not self.browser.sheet:
            session.typed = ""
            self._show_typed()
            adding = bool(pygame.key.get_mods() & pygame.KMOD_SHIFT)
            session.press(
                self.canvas.to_scene(pointer), event.button == pygame.BUTTON_RIGHT, adding
            )
        if session.tool == "eraser" and not covered:
            self.ui.pointer = pointer

    def _show_typed(self) -> None:
        if not self.session.typed and (self.search.is_focused or self.search.get_text()):
            self.search.set_text("")
            self.search.unfocus()
            if not self.commands.dialogs.open:
                self.manager.set_focus_set(None)

    def _draw(self) -> None:
        session, ui, now = self.session, self.ui, time.monotonic()
        self.manager.update(min(now - self._drawn, 0.1))
        self._drawn, self._message = now, session.message
        ui.screen = screen = self.screen
        ui.targets.clear()
        if self.browser.sheet:
            self.browser.draw(ui, self.layout)
        else:
            screen.fill(theme.PANEL)
            self.canvas.draw(screen, session, self._panels.hovered)
            if session.tool == "eraser" and self.layout.canvas.collidepoint(ui.pointer):
                pygame.draw.aacircle(
                    screen, theme.MUTED, ui.pointer, tools.ERASER_REACH * self.canvas.zoom, 1
                )
            self._panels.draw()
            self.manager.draw_ui(screen)
        if not self.commands.dialogs.open:
            ui.tooltip()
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
        width, height = pygame.display.get_desktop_sizes()[0]
        if size[0] > width or size[1] > height:  # leaving room for a title bar and a task bar
            size = (
                max(SMALLEST[0], min(size[0], width - 20)),
                max(SMALLEST[1], min(size[1], height - 90)),
            )
        window = pygame.Window("sketchrnn", size, resizable=True, allow_high_dpi=True)
    except pygame.error as error:
        raise InputError(f"the pad cannot open a window: {error}") from error
    window.minimum_size = SMALLEST
    window.get_surface()
    return window
