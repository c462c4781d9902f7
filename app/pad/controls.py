"""The buttons, the category box, the slider, and the menus of models and of search methods."""

from pathlib import Path

import pygame_gui
from pygame import Rect
from pygame_gui import elements

from . import actions, theme
from .layout import Layout
from .session import Session

BUNDLED, BROWSE = "bundled", "browse"  # the picker's entries that are not paths

Entry = str | tuple[str, str]  # of a menu: its name, or what is shown and its name


class Controls:
    """Made anew when the window changes size, so that text is drawn sharp at each scale."""

    def __init__(self, layout: Layout, session: Session) -> None:
        self._layout, self._session = layout, session
        self.manager = pygame_gui.UIManager(
            layout.size, theme.widget_theme(layout.scale), enable_live_theme_updates=False
        )
        self.buttons: dict[str, elements.UIButton] = {}
        left = 12.0
        for number, group in enumerate(actions.TOOLBAR):
            if number == 3:  # files and help keep to the right
                rest = actions.TOOLBAR[number:]
                left = layout.width + 8 - sum(a.width + 4 for g in rest for a in g) - 16 * len(rest)
            for action in group:
                self._button(action, layout.rect(left, 10, action.width, 30))
                left += action.width + 4
            left += 16
        for action, rect in zip((*actions.OFFERS, actions.UNLOCK), (*layout.offers, layout.unlock)):
            self._button(action, rect)
        self.category = elements.UITextEntryLine(
            layout.category, self.manager, placeholder_text="Type a category to lock it"
        )
        self.temperature = elements.UIHorizontalSlider(
            layout.temperature, session.temperature, (0.0, 1.0), self.manager
        )
        methods: list[Entry] = [*session.gallery.methods] if session.gallery else []
        self.methods = (
            self._menu(methods, session.method, layout.method) if session.method else None
        )
        self._picker: elements.UIDropDownMenu | None = None

    def list_models(self, paths: list[Path], current: Path | None) -> None:
        if self._picker:
            self._picker.kill()
        entries = {None: ("Bundled", BUNDLED)} | {path: (path.name, str(path)) for path in paths}
        options: list[Entry] = [*entries.values(), ("Open a model…", BROWSE)]
        self._picker = self._menu(options, entries[current], self._layout.model)

    @property
    def picking(self) -> bool:
        """Whether a menu's list is open, over the endings or the canvas."""
        menus = filter(None, (self._picker, self.methods))
        return any(menu.current_state is menu.menu_states["expanded"] for menu in menus)

    def allows(self, name: str) -> bool:
        return self.buttons[name].is_enabled

    def update(self, seconds: float, tracing: bool) -> None:
        session, scene = self._session, self._session.scene
        abilities, ghost = session.model.abilities, session.shown_ghost is not None
        inked = bool(scene.state.strokes)
        begun = any(stroke.thing == scene.state.current for stroke in scene.state.strokes)
        enabled = {
            **dict.fromkeys(("clear", "save"), inked),
            **dict.fromkeys(("new_object", "example"), begun),
            "undo": scene.can_undo,
            "redo": scene.can_redo,
            "next_stroke": ghost,
            "accept": ghost,
            "dismiss": ghost or tracing,
            "more": "draw" in abilities,
            "variations": begun and "encode" in abilities,
            "surprise": not begun and "draw" in abilities,
            "unlock": session.category is not None,
        }
        # Restyling buttons takes a frame's time, and they cannot be pressed mid-stroke anyway.
        for name, wanted in enabled.items() if not scene.wet else ():
            if (button := self.buttons[name]).is_enabled != wanted:
                (button.enable if wanted else button.disable)()
        chosen = {
            "pen": not session.erasing,
            "eraser": session.erasing,
            "ghosts": session.ghosts_on,
        }
        for name, wanted in chosen.items():
            if (button := self.buttons[name]).is_selected != wanted:
                (button.select if wanted else button.unselect)()
        self.manager.update(seconds)

    def _menu(self, entries: list[Entry], current: Entry, rect: Rect) -> elements.UIDropDownMenu:
        tallest = self._layout.canvas.height
        return elements.UIDropDownMenu(
            entries, current, rect, self.manager, expansion_height_limit=tallest
        )

    def _button(self, action: actions.Action, rect: Rect) -> None:
        self.buttons[action.name] = elements.UIButton(rect, action.label, self.manager)
