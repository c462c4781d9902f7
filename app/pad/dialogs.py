"""The pad's dialogs, one at a time. Each calls back when it is confirmed."""

import html
from collections.abc import Callable
from pathlib import Path

import pygame
import pygame_gui
from pygame_gui import elements, windows

from . import actions
from .layout import Layout


class Dialogs:
    def __init__(self, manager: pygame_gui.UIManager, layout: Layout) -> None:
        self._manager, self._layout = manager, layout
        self._window: elements.UIWindow | None = None
        self._confirm: Callable[[], None] = lambda: None
        self._ok: elements.UIButton | None = None

    @property
    def open(self) -> bool:
        return self._window is not None and self._window.alive()

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        pressed = event.type == pygame_gui.UI_BUTTON_PRESSED
        if self._window is None:
            return
        if event.type == pygame_gui.UI_FILE_DIALOG_PATH_PICKED or (
            self.open
            and (
                key in (pygame.K_RETURN, pygame.K_KP_ENTER)
                or (pressed and event.ui_element is self._ok)
            )
        ):
            self._confirm()
        elif self.open and (
            key == pygame.K_ESCAPE or (pressed and event.ui_object_id.endswith("#cancel"))
        ):
            self._window.kill()

    def choose_file(
        self, title: str, start: Path, chosen: Callable[[Path], None], saving: bool = False
    ) -> None:
        dialog = windows.UIFileDialog(
            self._layout.centred(640, 460),
            self._manager,
            title,
            initial_file_path=str(start),
            allow_existing_files_only=not saving,
        )
        dialog.set_blocking(True)
        dialog.delete_button.hide()  # a drawing pad has no business deleting files
        dialog.file_path_text_line.focus()
        dialog.file_path_text_line.select_range = [0, len(dialog.file_path_text_line.get_text())]

        def confirm() -> None:
            path = Path(
                dialog.current_directory_path,
                Path(dialog.file_path_text_line.get_text()).expanduser(),
            )
            if not path.is_dir():
                dialog.kill()
                self._window = None
                chosen(path)

        self._window, self._confirm, self._ok = dialog, confirm, None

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
        rows = [(", ".join(action.keys), action.help) for action in actions.ALL]
        rows.append(("Any letters", "find a category, and lock it with Enter"))
        window = self._form("Keys", 600, 100 + 24 * len(rows), "Close", lambda: None, cancel=False)
        for row, (keys, meaning) in enumerate(rows):
            for text, left, width in ((keys, 18, 160), (meaning, 180, 400)):
                rect = self._layout.rect(left, 10 + 24 * row, width, 24)
                elements.UILabel(rect, text, self._manager, window)

    def _form(
        self,
        title: str,
        width: int,
        height: int,
        verb: str,
        done: Callable[[], None],
        cancel: bool = True,
    ) -> elements.UIWindow:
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
