"""The pad's colours and type."""

from typing import Any

from .scene import INK, PEN_WIDTH

GHOST = (150, 184, 250)
ACCENT = (47, 104, 235)
TINT = (218, 229, 253)
PAPER = (255, 255, 255)
PANEL = (243, 244, 247)
RULE = (216, 219, 226)
MUTED = (104, 110, 124)
DISABLED = (176, 181, 191)
WARNING = (184, 92, 16)

WIDTHS = {"thin": 2.0, "medium": PEN_WIDTH, "thick": 7.0, "fat": 14.0}
PALETTE = {
    "black": INK,
    "grey": (150, 156, 168),
    "white": PAPER,
    "red": (234, 67, 53),
    "orange": (250, 150, 50),
    "yellow": (252, 218, 60),
    "green": (76, 175, 80),
    "sky blue": (176, 222, 250),
    "blue": (40, 110, 220),
    "purple": (145, 90, 200),
    "pink": (250, 160, 190),
    "brown": (150, 100, 60),
}

FONT = "noto_sans"  # comes with pygame_gui
TEXT_SIZE, SMALL_SIZE = 14, 12


def widget_theme(scale: float) -> dict[str, Any]:
    """For pygame_gui, at `scale` pixels to a unit of the layout."""
    font = {"name": FONT, "size": str(round(TEXT_SIZE * scale))}
    flat = {
        "shape": "rounded_rectangle",
        "shape_corner_radius": str(round(5 * scale)),
        "border_width": "1",
        "shadow_width": "0",
    }
    colours = {
        **dict.fromkeys(("normal_bg", "dark_bg"), PAPER),
        **dict.fromkeys(("hovered_bg", "active_bg", "selected_bg"), TINT),
        **dict.fromkeys(("normal_text", "hovered_text", "active_text", "text_cursor"), INK),
        **dict.fromkeys(("normal_border", "disabled_border"), RULE),
        **dict.fromkeys(("hovered_border", "active_border", "selected_border"), ACCENT),
        **dict.fromkeys(("disabled_bg", "disabled_dark_bg"), PANEL),
        "selected_text": ACCENT,
        "disabled_text": DISABLED,
    }
    widgets = (
        *("button", "label", "text_entry_line", "text_box", "drop_down_menu", "selection_list"),
        *("horizontal_slider", "window", "tool_tip"),
    )
    theme: dict[str, Any] = {name: {"font": font, "misc": dict(flat)} for name in widgets}
    theme["defaults"] = {"colours": {name: _hex(colour) for name, colour in colours.items()}}
    theme["window"]["misc"] |= {"title_bar_height": str(round(30 * scale)), "shadow_width": "6"}
    theme["window"]["colours"] = {"dark_bg": _hex(PANEL)}
    theme["label"]["misc"] = {"text_horiz_alignment": "left"}
    theme["text_entry_line"]["misc"]["padding"] = f"{round(8 * scale)},2"
    theme["horizontal_slider"]["misc"] |= {
        "enable_arrow_buttons": "0",
        "sliding_button_width": str(round(18 * scale)),
    }
    theme["drop_down_menu"]["misc"] |= {
        "open_button_width": str(round(24 * scale)),
    }
    theme["selection_list"]["misc"]["list_item_height"] = str(round(26 * scale))
    for entry, colour in (("#file_list_item", PAPER), ("#directory_list_item", PANEL)):
        theme[f"file_dialog.#file_display_list.{entry}"] = {
            "colours": {"normal_bg": _hex(colour), "normal_text": _hex(INK)}
        }
    # The file dialog's own buttons have a fixed size.
    for name in ("#ok_button", "#cancel_button"):
        theme[f"#file_dialog.{name}"] = {"font": font | {"size": str(TEXT_SIZE)}}
    knob = dict.fromkeys(("normal_bg", "hovered_bg", "active_bg"), _hex(ACCENT))
    theme["horizontal_slider.#sliding_button"] = {"colours": knob}
    return theme


def _hex(colour: tuple[int, int, int]) -> str:
    return f"#{bytes(colour).hex()}"
