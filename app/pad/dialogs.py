"""The pad's dialogs, one at a time. Each calls back when it is confirmed."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame
import pygame_gui
from pygame_gui import elements, windows

from . import actions
from .layout import Layout
from .session import Session

_CHANGES = (
    pygame_gui.UI_BUTTON_PRESSED,
    pygame_gui.UI_DROP_DOWN_MENU_CHANGED,
    pygame_gui.UI_HORIZONTAL_SLIDER_MOVED,
)


class _FileDialog(windows.UIFileDialog):
    """pygame_gui's own takes a half-typed name for a folder, and moves into it."""

    def process_event(self, event: pygame.Event) -> bool:
        typing = event.type in (pygame_gui.UI_TEXT_ENTRY_CHANGED, pygame_gui.UI_TEXT_ENTRY_FINISHED)
        if typing:
            self.ok_button.enable()
        confirming = (
            event.type == pygame_gui.UI_BUTTON_PRESSED and event.ui_element is self.ok_button
        )
        return False if typing or confirming else super().process_event(event)


class Dialogs:
    def __init__(self, manager: pygame_gui.UIManager, layout: Layout) -> None:
        self._manager, self._layout = manager, layout
        self._window: elements.UIWindow | None = None
        self._confirm: Callable[[], None] = lambda: None
        self._handlers: dict[object, Callable[[pygame.Event], object]] = {}
        self._ok: elements.UIButton | None = None

    @property
    def open(self) -> bool:
        return self._window is not None and self._window.alive()

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        pressed = event.type == pygame_gui.UI_BUTTON_PRESSED
        if self._window is None:
            return
        entered = key in (pygame.K_RETURN, pygame.K_KP_ENTER) or (
            pressed and event.ui_element is self._ok
        )
        if event.type in _CHANGES and event.ui_element in self._handlers:
            self._handlers[event.ui_element](event)
        elif event.type == pygame_gui.UI_FILE_DIALOG_PATH_PICKED or (self.open and entered):
            self._confirm()
        elif self.open and (
            key == pygame.K_ESCAPE or (pressed and event.ui_object_id.endswith("#cancel"))
        ):
            self._window.kill()

    def choose_file(
        self,
        title: str,
        start: Path,
        chosen: Callable[[Path], None],
        saving: bool = False,
        option: tuple[str, bool, Callable[[bool], None]] | None = None,
    ) -> None:
        """`option` is a switch: its label, whether it is on, and what to tell when it changes."""
        self._close()
        rect = self._layout.centred(640, 460)
        rect = rect.inflate(max(0, 480 - rect.width), max(0, 330 - rect.height))
        dialog = _FileDialog(
            rect,
            self._manager,
            title,
            initial_file_path=str(start),
            allow_existing_files_only=not saving,
        )
        dialog.set_blocking(True)
        dialog.delete_button.hide()  # a drawing pad has no business deleting files
        line = dialog.file_path_text_line
        line.focus()
        line.select_range = [0, len(line.get_text())]
        if option:
            corner = dialog.get_container().get_size()[1] - 40
            self._switch(
                pygame.Rect(10, corner, round(250 * self._layout.scale), 30), dialog, *option
            )

        def confirm() -> None:
            path = Path(dialog.current_directory_path, Path(line.get_text()).expanduser())
            if path.is_dir():
                dialog._change_directory_path(path)
            else:
                self._close()
                chosen(path)

        self._window, self._confirm, self._ok = dialog, confirm, dialog.ok_button

    def settings(
        self,
        session: Session,
        models: list[Path | None],
        current: Path | None,
        use_model: Callable[[Path | None], None],
        browse: Callable[[], None],
    ) -> None:
        window = self._form("Settings", 520, 290, "Close", lambda: None, cancel=False)

        def row(number: int, label: str) -> pygame.Rect:
            elements.UILabel(
                self._layout.rect(16, 14 + 44 * number, 190, 32), label, self._manager, window
            )
            return self._layout.rect(210, 14 + 44 * number, 280, 32)

        def menu(rect: pygame.Rect, choices: dict[str, Callable[[], object]], shown: str) -> None:
            made = elements.UIDropDownMenu(
                [*choices],
                shown,
                rect,
                self._manager,
                window,
                expansion_height_limit=4 * rect.height,
            )
            self._handlers[made] = lambda event: choices[event.text]()

        names = {path: f"{n}. {path.name}" if path else "Bundled" for n, path in enumerate(models)}
        picks: dict[str, Callable[[], object]] = {
            n: partial(use_model, p) for p, n in names.items()
        }
        menu(row(0, "Model"), picks | {"Open a model…": browse}, names[current])
        ways = session.gallery.methods if session.gallery else ("default",)
        picks = {way: partial(session.configure, method=way) for way in ways}
        menu(row(1, "Way to find pictures"), picks, session.method or ways[0])
        slider = elements.UIHorizontalSlider(
            row(2, "Looseness (temperature)"),
            session.temperature,
            (0.0, 1.0),
            self._manager,
            window,
        )
        self._handlers[slider] = lambda event: session.configure(temperature=round(event.value, 2))
        self._switch(
            row(3, "While drawing"),
            window,
            "Ghosts",
            session.ghosts_on,
            partial(setattr, session, "ghosts_on"),
        )

    def _switch(
        self,
        rect: pygame.Rect,
        window: elements.UIWindow,
        label: str,
        on: bool,
        tell: Callable[[bool], None],
    ) -> None:
        texts = {True: f"{label}: on", False: f"{label}: off"}
        button = elements.UIButton(rect, texts[on], self._manager, window)

        def toggle(event: pygame.Event) -> None:
            button.set_text(texts[now := button.text != texts[True]])
            tell(now)

        self._handlers[button] = toggle

    def _close(self) -> None:
        if self._window:
            self._window.kill()
        self._window, self._handlers = None, {}

    def ask(self, title: str, text: str, verb: str, agreed: Callable[[], None]) -> None:
        window = self._form(title, 480, 190, verb, agreed)
        rect = self._layout.rect(12, 10, 444, 84)
        elements.UITextBox(html.escape(text), rect, self._manager, container=window)

    def fill_in(
        self, title: str, fields: dict[str, str], verb: str, done: Callable[..., None]
    ) -> None:
        """`done` gets the fields' texts, in order."""
        entries: list[elements.UITextEntryLine] = []
        height = 104 + 40 * len(fields)
        window = self._form(
            title, 560, height, verb, lambda: done(*(e.get_text() for e in entries))
        )
        for row, (label, text) in enumerate(fields.items()):
            top = 14 + 40 * row
            elements.UILabel(self._layout.rect(14, top, 60, 30), label, self._manager, window)
            entry = self._layout.rect(74, top, 462, 30)
            entries.append(
                elements.UITextEntryLine(entry, self._manager, window, initial_text=text)
            )
        self._manager.set_focus_set(entries[0])
        entries[0].select_range = [0, len(entries[0].get_text())]

    def show_keys(self) -> None:
        rows = [
            (", ".join(action.keys), action.tip)
            for action in actions.ACTIONS.values()
            if action.keys
        ]
        rows += [
            ("Arrows", "Nudge what is selected"),
            ("Any letters", "Find a picture, or say what you draw"),
        ]
        half = -(-len(rows) // 2)
        window = self._form("Keys", 1000, 104 + 26 * half, "Close", lambda: None, cancel=False)
        for number, (keys, meaning) in enumerate(rows):
            left, top = 490 * (number // half), 10 + 26 * (number % half)
            for text, offset, width in ((keys, 18, 160), (meaning, 180, 310)):
                elements.UILabel(
                    self._layout.rect(left + offset, top, width, 26), text, self._manager, window
                )

    def _form(
        self,
        title: str,
        width: int,
        height: int,
        verb: str,
        done: Callable[[], None],
        cancel: bool = True,
    ) -> elements.UIWindow:
        self._close()
        window = elements.UIWindow(self._layout.centred(width, height), self._manager, title)
        window.set_blocking(True)
        rect = self._layout.rect(width - 124, height - 84, 100, 30)
        self._ok = elements.UIButton(rect, verb, self._manager, window)
        if cancel:
            beside = rect.move(-1.08 * rect.width, 0)
            elements.UIButton(beside, "Cancel", self._manager, window, object_id="#cancel")

        def confirm() -> None:
            window.kill()
            done()

        self._window, self._confirm = window, confirm
        return window
