"""The real window on a virtual X display, driven by real mouse and key events from xdotool."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

import sketchrnn
from sketchrnn_app.pad import actions, theme
from sketchrnn_app.pad.window import PadWindow

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@pytest.fixture(scope="module", autouse=True)
def display():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1920x1080x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        patch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *map(str, arguments)], text=True, timeout=15).strip()


def find_window():
    """The only one on the display. SDL encodes its title in a way that xdotool cannot search."""
    return xdotool("search", "--sync", "--onlyvisible", "--class", ".")


def stroke_events(window, points, button=1):
    moves = [
        word
        for x, y in np.round(points).astype(int)
        for word in ("mousemove", "--window", window, x, y)
    ]
    return [*moves[:5], "mousedown", button, *moves[5:], "mouseup", button]


class Driver:
    def __init__(self, model):
        self.pad = PadWindow(model, None, sketchrnn.Gallery())
        self.session, self.scene = self.pad.session, self.pad.session.scene
        self.pad.frame(pygame.event.get())
        self.id = find_window()
        self.do("windowfocus", "--sync", self.id)

    def do(self, *arguments):
        xdotool(*arguments)
        for _ in range(5):
            time.sleep(0.01)
            self.pad.frame(pygame.event.get())

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.session.message
            self.pad.frame([pygame.event.wait(20), *pygame.event.get()])

    def draw(self, *strokes, button=1):
        canvas = self.pad.canvas
        for stroke in strokes:
            self.do(
                *stroke_events(
                    self.id, np.array(stroke) * canvas.zoom + canvas.rect.topleft, button
                )
            )

    def hover(self, rect):
        self.do("mousemove", "--window", self.id, *rect.center)

    def click(self, target):
        self.hover(self.pad.controls.buttons[target].rect if isinstance(target, str) else target)
        self.do("mousedown", 1)
        self.do("mouseup", 1)

    def type(self, text):
        self.do("type", "--delay", 1, text)
        self.do("key", "Return")

    def count(self, colour):
        """Pixels of the canvas."""
        screen = self.pad.screen.subsurface(self.pad.layout.canvas)
        return int((pygame.surfarray.array3d(screen) == colour).all(axis=2).sum())

    @property
    def strokes(self):
        return len(self.scene.state.strokes)


@pytest.fixture
def pad(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver = Driver(model)
    yield driver
    driver.session.close()
    pygame.quit()


@pytest.fixture
def begun(pad, half_cat):
    pad.draw(*half_cat.transformed(1.2, (200, 60)).strokes)
    pad.until(lambda: pad.session.fresh)
    return pad


def test_drawing_brings_guesses_a_ghost_endings_and_pictures(begun):
    session = begun.session
    assert "cat" in [word for word, _ in session.guesses]
    assert (begun.strokes, len(session.endings), len(session.pictures)) == (3, 9, 9)
    assert begun.count(theme.INK) > 1000


def test_ghost_keys(begun):
    begun.type("ca")
    assert begun.session.category in ("cat", "car")
    begun.click("unlock")
    begun.type("cat")
    begun.until(lambda: begun.count(theme.GHOST) > 0)
    for key in ("ctrl+g", "Escape"):
        begun.do("key", key)
        assert begun.count(theme.GHOST) == 0
        begun.do("key", "space" if key == "Escape" else key)
        begun.until(lambda: begun.session.fresh and begun.count(theme.GHOST) > 0)
    offered = len(begun.session.ghost.strokes)
    begun.do("key", "Tab")
    assert begun.strokes == 4
    begun.do("key", "Return")
    assert begun.strokes == 3 + offered


def test_an_ending_is_previewed_taken_and_undone(begun):
    rect, ending = begun.pad.layout.endings[0], begun.session.endings[0]
    begun.hover(rect)
    assert begun.count(theme.ACCENT) > 50
    begun.click(rect)
    assert begun.strokes == 3 + len(ending.strokes) > 3
    begun.do("key", "ctrl+z")
    assert begun.strokes == 3
    begun.click("redo")
    assert begun.strokes > 3


def test_dots_eraser_new_object_and_clear(pad):
    pad.draw([(100, 100)])
    assert pad.count(theme.INK) > 3
    pad.click("new_object")
    pad.draw([(150, 50), (150, 150)], [(200, 50), (200, 150)])
    assert len(pad.scene.things()) == 2
    pad.draw([(130, 100), (170, 100)], button=3)
    pad.click("eraser")
    pad.draw([(100, 100)])
    assert pad.strokes == 1
    pad.do("key", "Delete")
    assert (pad.strokes, pad.count(theme.INK)) == (0, 0)


def test_steering(begun):
    session, layout = begun.session, begun.pad.layout
    second = session.guesses[1].word
    begun.click(layout.guesses[1])
    begun.until(lambda: session.fresh)
    assert {ending.word for ending in session.endings} == {second}
    knob = begun.pad.controls.temperature.sliding_button.rect
    begun.hover(knob)
    begun.do("mousedown", 1)
    begun.hover(knob.move(70, 0))
    begun.do("mouseup", 1)
    assert session.temperature > 0.5
    begun.click("variations")
    begun.until(lambda: session.fresh)
    assert [ending.replaces for ending in session.endings] == [True] * 9


def test_surprise_me(pad):
    pad.click("surprise")
    pad.until(lambda: pad.session.fresh)
    assert len({ending.word for ending in pad.session.endings}) == 9
    chosen = pad.session.endings[4]
    pad.click(pad.pad.layout.endings[4])
    assert pad.scene.whole() == sketchrnn.Sketch(chosen.strokes)


def test_a_picture_is_laid_under_the_canvas_and_taken_away(begun):
    white = begun.count(theme.PAPER)
    begun.click(begun.pad.layout.pictures[0])
    assert begun.count(theme.PAPER) < white - 10_000
    begun.click(begun.pad.layout.pictures[0])
    assert begun.count(theme.PAPER) == white


def test_a_menu_picks_the_way_to_search(begun, model):
    begun.click(begun.pad.layout.method)
    entries = begun.pad.controls.methods.current_state.options_selection_list.item_list
    begun.click(next(entry for entry in entries if entry["text"] == "ehd")["button_element"].rect)
    begun.until(lambda: begun.session.pictures and begun.session.fresh)
    expected = begun.session.gallery.search(model, begun.scene.subject(), 9, method="ehd")
    assert [picture.item for picture in begun.session.pictures] == [m.item for m in expected]
    assert begun.strokes == 3  # the click on the list, over the canvas, left no ink


def test_saving_asks_before_it_replaces(begun, tmp_path):
    (tmp_path / "old.svg").write_text("mine")
    for name in ("a.png", "a.gif", "old.svg"):
        begun.do("key", "ctrl+s")
        begun.type(name)
    assert [Image.open(tmp_path / name).format for name in ("a.png", "a.gif")] == ["PNG", "GIF"]
    begun.do("key", "Escape")
    assert (tmp_path / "old.svg").read_text() == "mine"
    begun.click("save")
    begun.type("old.svg")
    begun.do("key", "Return")
    assert next(sketchrnn.read(tmp_path / "old.svg")) == begun.scene.whole()


def test_opening_and_dropping(pad, examples, tmp_path):
    pad.click("open")
    pad.type(str(examples / "house.svg"))
    pad.until(lambda: pad.session.guesses)
    assert pad.session.guesses[0].word == "house"
    (tmp_path / "<b>.svg").write_text("")
    for path, strokes in ((tmp_path / "<b>.svg", 4), (examples / "fish.svg", 3)):
        pad.pad.frame([pygame.Event(pygame.DROPFILE, file=str(path))])  # xdotool cannot drop
        assert (pad.strokes, "empty" in pad.session.message) == (strokes, strokes == 4)


def test_collecting_examples_teaching_and_picking_a_model(pad, tmp_path, model):
    shapes = {
        "vee": [(100, 100), (150, 200), (200, 100)],
        "ell": [(100, 100), (100, 200), (200, 200)],
    }
    for word, stroke in shapes.items():
        pad.do("key", "Delete")
        pad.draw(stroke)
        pad.click("example")
        pad.type(word)
    pad.click("teach")
    pad.do("key", "Return")
    pad.until(lambda: len(pad.session.guesses) == 2)
    assert pad.session.guesses[0].word == "ell"
    assert sketchrnn.load(tmp_path / "examples.sketchrnn").categories == ("vee", "ell")
    pad.click(pad.pad.layout.model)
    pad.click(
        pad.pad.controls._picker.current_state.options_selection_list.item_list[0][
            "button_element"
        ].rect
    )
    assert pad.session.model.categories == model.categories


def test_googles_model_draws_ghosts(begun, data):
    begun.pad.frame([pygame.Event(pygame.DROPFILE, file=str(data / "magenta/cat.gen.json"))])
    begun.until(lambda: begun.session.fresh)
    assert (begun.session.guesses, {e.word for e in begun.session.endings}) == ([], {"cat"})


def test_help_covers_the_canvas_and_every_action_has_a_button(pad):
    assert set(pad.pad.controls.buttons) == {action.name for action in actions.ALL}
    pad.do("key", "question")
    pad.draw([(20, 20), (60, 60)])
    pad.do("key", "Escape")
    pad.draw([(20, 20)])
    assert pad.scene.whole().ends == (1,)


def test_resizing_redraws_the_ink_larger(begun):
    before, drawing = begun.count(theme.INK), begun.scene.whole()
    begun.do("windowmove", begun.id, 0, 0, "windowsize", "--sync", begun.id, 1920, 1080)
    begun.until(lambda: begun.pad.layout.size == (1920, 1080))
    assert begun.count(theme.INK) > 1.5 * before
    assert begun.scene.whole() == drawing


def test_the_command_takes_ink_and_a_crash_loses_none():
    kept = Path(os.environ["SKETCHRNN_STATE"], "canvas.ndjson")
    with subprocess.Popen([sys.executable, "-m", "sketchrnn_app.cli", "pad"]) as process:
        try:
            window = find_window()
            for _ in range(60):
                xdotool(*stroke_events(window, [(200, 200), (300, 220), (330, 330)]))
                time.sleep(0.5)
                if kept.exists():
                    break
        finally:
            process.kill()
    assert len(next(sketchrnn.read(kept)).strokes[0]) == 3
