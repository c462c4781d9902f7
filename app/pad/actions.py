"""Every action of the pad, once: its button, its keys and its line in the help."""

from typing import NamedTuple

import pygame


class Action(NamedTuple):
    name: str
    label: str
    width: int  # of its button, in the layout's units
    keys: tuple[str, ...]
    help: str


TOOLBAR = (
    (
        Action("pen", "Pen", 48, ("Ctrl+P",), "draw"),
        Action(
            "eraser", "Eraser", 62, ("Ctrl+E",), "rub out whole strokes; so does the right button"
        ),
    ),
    (
        Action("undo", "Undo", 58, ("Ctrl+Z",), "undo"),
        Action("redo", "Redo", 58, ("Ctrl+Y", "Ctrl+Shift+Z"), "redo"),
        Action("clear", "Clear", 58, ("Delete",), "clear the canvas"),
        Action("new_object", "New object", 96, ("Ctrl+N",), "begin another object"),
    ),
    (
        Action("next_stroke", "Next stroke", 98, ("Tab",), "take the ghost's next stroke"),
        Action("accept", "Take all", 74, ("Enter",), "take the whole ghost"),
        Action("dismiss", "Dismiss", 72, ("Esc",), "dismiss the ghost, then the traced picture"),
        Action("ghosts", "Ghosts", 66, ("Ctrl+G",), "show or hide ghosts"),
    ),
    (
        Action("open", "Open", 58, ("Ctrl+O",), "open a drawing; or drop its file on the window"),
        Action("save", "Save", 56, ("Ctrl+S",), "save as SVG, PNG, GIF or another format"),
        Action(
            "example", "Add example", 108, ("Ctrl+D",), "add this object to a file for training"
        ),
        Action(
            "teach", "Teach", 62, ("Ctrl+T",), "teach a recogniser from the examples, and use it"
        ),
    ),
    (Action("help", "?", 32, ("?", "F1"), "show these keys"),),
)
OFFERS = (
    Action("more", "Nine more", 100, ("Space",), "nine more"),
    Action("variations", "Variations", 100, ("Ctrl+R",), "variations of a finished drawing"),
    Action("surprise", "Surprise me", 100, ("Ctrl+U",), "nine drawings for an empty canvas"),
)
UNLOCK = Action("unlock", "Unlock", 72, ("Ctrl+L",), "unlock the category")
ALL = (*(action for group in TOOLBAR for action in group), *OFFERS, UNLOCK)

_BY_KEY = {key: action.name for action in ALL for key in action.keys}
_KEY_NAMES = {"return": "Enter", "escape": "Esc"}


def action_for(event: pygame.Event) -> str | None:
    """The action of a key press. The Command key counts as Ctrl."""
    if event.unicode == "?":
        return _BY_KEY["?"]
    name = pygame.key.name(event.key)
    control = "Ctrl+" * bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
    shift = "Shift+" * bool(event.mod & pygame.KMOD_SHIFT)
    alt = "Alt+" * bool(event.mod & pygame.KMOD_ALT)
    return _BY_KEY.get(control + alt + shift + _KEY_NAMES.get(name, name.capitalize()))
