"""Every action of the pad, once: its icon, its keys and its tooltip."""

from typing import NamedTuple

import pygame


class Action(NamedTuple):
    tip: str
    keys: tuple[str, ...] = ()
    icon: str = ""  # SVG path data in a square of 24, to be stroked


ACTIONS = {
    "select": Action(
        "Select, move and resize", ("Ctrl+M",), "M6 3v16l4.2-4 2.8 6 2.6-1.2-2.8-5.8h5.7z"
    ),
    "pen": Action("Draw", ("Ctrl+P",), "M4 20l1-5L16.5 3.5l4 4L9 19zM14 6l4 4"),
    "fill": Action(
        "Fill with colour",
        ("Ctrl+F",),
        "M10 3l8 8-7.5 7.5L3 11l7-6M3 11h15M20 15c3 4 1.5 5.5 0 5.5s-3-1.5 0-5.5",
    ),
    "eraser": Action(
        "Rub out; so does the right button",
        ("Ctrl+E",),
        "M8 20l-5-5L14 4l7 7-9 9zM8 10l7 7M8 20h12",
    ),
    "undo": Action("Undo", ("Ctrl+Z",), "M9 4L4 9l5 5M4 9h10a5.5 5.5 0 010 11h-3"),
    "redo": Action("Redo", ("Ctrl+Y", "Ctrl+Shift+Z"), "M15 4l5 5-5 5M20 9H10a5.5 5.5 0 000 11h3"),
    "new_object": Action(
        "Begin another object", ("Ctrl+N",), "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M12 8v8M8 12h8"
    ),
    "clear": Action("Start a new page", ("Ctrl+Delete",), "M6 3h8l5 5v13H6zM14 3v5h5"),
    "browse": Action(
        "Show me how to draw something",
        ("Ctrl+B",),
        "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
    ),
    "game": Action(
        "Play: draw a word against the clock",
        ("Ctrl+K",),
        "M12 6a7.5 7.5 0 10.01 0M12 9.5v4l2.5 2M9.5 2.5h5",
    ),
    "teach": Action(
        "Teach it your own symbols", ("Ctrl+T",), "M2 9l10-5 10 5-10 5zM6 11.5V17c4 3 8 3 12 0v-5.5"
    ),
    "earlier": Action(
        "Earlier drawings", ("Ctrl+H",), "M4 12a8 8 0 102.5-5.8L3.5 9M3.5 4v5h5M12 8v4.5l3 1.5"
    ),
    "open": Action(
        "Open a drawing, or drop it on the window",
        ("Ctrl+O",),
        "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z",
    ),
    "save": Action(
        "Save as SVG, PNG or another format", ("Ctrl+S",), "M12 3v12M7 10l5 5 5-5M4 16v4h16v-4"
    ),
    "copy": Action(
        "Copy the picture, to paste on a slide", ("Ctrl+C",), "M8 5H5v16h14V5h-3M8 3h8v4H8z"
    ),
    "settings": Action(
        "Settings",
        ("Ctrl+,",),
        "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 10.01 0M9 15a2 2 0 10.01 0",
    ),
    "help": Action(
        "Keys", ("?", "F1"), "M8.5 8.5a3.5 3.5 0 115 3.2c-1 .5-1.5 1.3-1.5 2.8M12 19v.01"
    ),
    "flip": Action("Flip", ("Ctrl+I",), "M12 3v18M8.5 7L3 17h5.5zM15.5 7L21 17h-5.5z"),
    "duplicate": Action("Duplicate", ("Ctrl+D",), "M9 9h11v11H9zM5 15H4V4h11v1"),
    "join": Action(
        "Join into one object",
        ("Ctrl+J",),
        "M3 12h6M6 8.5L9.5 12 6 15.5M21 12h-6M18 8.5L14.5 12l3.5 3.5M12 5v14",
    ),
    "split": Action(
        "Split apart",
        ("Ctrl+Shift+J",),
        "M9 12H3M6 8.5L2.5 12 6 15.5M15 12h6M18 8.5l3.5 3.5-3.5 3.5M12 5v14",
    ),
    "delete": Action("Delete", ("Delete", "Backspace"), "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13"),
    "select_all": Action("Select everything", ("Ctrl+A",)),
    "next_stroke": Action("Take the ghost's next stroke", ("Tab",)),
    "accept": Action("Take the whole ghost", ("Enter",)),
    "dismiss": Action("Hide the ghost, then the traced picture", ("Esc",)),
    "ghosts": Action("Turn ghosts on or off", ("Ctrl+G",)),
    "more": Action("Nine more", ("Space",)),
    "variations": Action("Redraw it in nine ways", ("Ctrl+R",)),
    "ideas": Action("Nine new things to add", ("Ctrl+U",)),
    "unlock": Action("Let the pad guess again", ("Ctrl+L",)),
    "trace": Action(
        "Lay it under your drawing, to trace",
        (),
        "M4 4h11v11H4zM9 18v2h2M14 20h2M20 18v2h-1M20 13v2M20 9h-2",
    ),
}
TOOLS = ("select", "pen", "fill", "eraser")
HISTORY = ("undo", "redo", "new_object", "clear")
FILES = ("browse", "game", "teach", "earlier", "open", "save", "copy", "settings", "help")
ON_SELECTION = ("flip", "duplicate", "join", "split", "delete")

_BY_KEY = {key: name for name, action in ACTIONS.items() for key in action.keys}
_KEY_NAMES = {"return": "Enter", "enter": "Enter", "escape": "Esc"}


def action_for(event: pygame.Event) -> str | None:
    """The action of a key press. The Command key counts as Ctrl."""
    if event.unicode == "?":
        return _BY_KEY["?"]
    name, place = pygame.key.name(event.key), getattr(event, "scancode", 0) - pygame.KSCAN_A
    if not (name and name.isascii()) and 0 <= place < 26:  # another alphabet: go by the key's place
        name = chr(ord("a") + place)
    control = "Ctrl+" * bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
    shift = "Shift+" * bool(event.mod & pygame.KMOD_SHIFT)
    alt = "Alt+" * bool(event.mod & pygame.KMOD_ALT)
    return _BY_KEY.get(control + alt + shift + _KEY_NAMES.get(name, name.capitalize()))
