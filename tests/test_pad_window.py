"""The real window on a virtual X display, driven by real mouse and key events from xdotool."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import copykitten
import numpy as np
import pygame
import pytest
from conftest import RELEASED
from PIL import Image

import sketchrnn
from sketchrnn_app.pad import actions, scene_file, theme
from sketchrnn_app.pad.scene import Picture
from sketchrnn_app.pad.window import PadWindow

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
    ),
]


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
        """A rectangle, or the name of something that the last frame drew."""
        if isinstance(target, str):
            self.until(lambda: target in self.pad.ui.targets and self.pad.ui.targets[target].click)
        self.hover(self.pad.ui.targets[target].rect if isinstance(target, str) else target)
        self.do("mousedown", 1)
        self.do("mouseup", 1)

    def widget(self, text):
        """Of a dialog."""
        shown = (
            e
            for e in self.pad.manager.get_sprite_group().sprites()
            if getattr(e, "text", "") == text and e.visible
        )
        return next(shown).rect

    def type(self, text):
        self.do("type", "--delay", 1, text)
        self.do("key", "Return")

    def count(self, colour):
        """Pixels of the canvas."""
        screen = self.pad.screen.subsurface(self.pad.layout.canvas)
        return int((pygame.surfarray.array3d(screen) == colour).all(axis=2).sum())

    @property
    def strokes(self):
        return sum(len(each.strokes) for each in self.scene.objects)


@pytest.fixture
def pad(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver = Driver(model)
    yield driver
    driver.pad.close()


@pytest.fixture
def begun(pad, half_cat):
    pad.draw(*half_cat.transformed(1.2, (200, 60)).strokes)
    pad.until(lambda: pad.session.fresh)
    return pad


def test_the_first_screen_invites_and_everything_on_the_bar_explains_itself(pad):
    pad.until(lambda: pad.session.fresh)
    assert (len({ending.word for ending in pad.session.endings}), len(pad.session.pictures)) == (
        9,
        10,
    )
    for name in (*actions.TOOLS, *actions.HISTORY, *actions.FILES):
        assert pad.pad.ui.targets[name].tip.startswith(actions.ACTIONS[name].tip)
    pad.click("ending 4")
    pad.click("picture 3")
    assert [each.has_picture for each in pad.scene.objects] == [True]
    pad.do("key", "ctrl+z")
    assert pad.count(theme.INK) > 300


def test_drawing_brings_guesses_endings_and_pictures(begun):
    session = begun.session
    assert "cat" in [word for word, _ in session.guesses]
    assert (begun.strokes, len(session.endings) >= 7, len(session.pictures)) == (3, True, 10)
    assert begun.count(theme.INK) > 1000


def test_ghost_keys(begun):
    begun.type("ca")
    assert begun.session.lock in ("cat", "car")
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


def test_an_ending_is_previewed_taken_and_not_covered_by_the_next(begun):
    rect, ending = begun.pad.layout.endings[0], begun.session.endings[0]
    begun.hover(rect)
    assert begun.count(theme.ACCENT) > 50
    begun.click(rect)
    assert begun.strokes == 3 + len(ending.strokes) > 3
    begun.until(lambda: begun.session.fresh)
    begun.hover(rect.move(2, 2))
    assert begun.count(theme.ACCENT) == 0
    begun.do("key", "ctrl+z")
    assert begun.strokes == 3
    begun.click("redo")
    assert begun.strokes > 3


def test_a_slide_is_drawn_coloured_arranged_saved_and_reopened(pad, house, half_cat, tmp_path):
    turns = np.linspace(0, 2 * np.pi, 24)
    ring = np.column_stack([np.sin(turns), -np.cos(turns)])
    heart = np.column_stack(
        [16 * ring[:, 0] ** 3, -np.cos(np.outer(turns, [1, 2, 3, 4])) @ (13, -5, -2, -1)]
    )

    def take(name):
        pad.until(lambda: pad.session.fresh)
        pad.click(f"picture {[item.name for item, _ in pad.session.pictures].index(name)}")

    pad.draw(*house.transformed(shift=-house.bounds[0]).transformed(1, (330, 230)).strokes)
    sun = np.array([760, 90])
    pad.draw(sun + 45 * ring, *(sun + np.outer([55, 75], way) for way in ring[:-1:3]))
    take("sun")
    pad.draw((130, 110) + 3.5 * heart)
    take("red heart")
    pad.draw(*sketchrnn.simplify(half_cat).transformed(0.55, (720, 320)).strokes)
    pad.type("cat")
    pad.click("accept")
    pad.click("new_object")
    pad.do("type", "--delay", 1, "deciduous")
    take("deciduous tree")
    pad.click("select")
    tree = pad.scene.current.bounds
    pad.draw([tree.mean(axis=0), (300, 300), (150, 380)])
    pad.draw([pad.scene.current.bounds[1] + 6, pad.scene.current.bounds[1] + 46])
    pad.click("flip")
    assert (
        pad.scene.current.size > np.ptp(tree, axis=0).max() + 20
        and pad.scene.current.bounds[0, 0] < 150
    )
    pad.click("fill")
    left, top = pad.scene.objects[0].bounds.mean(axis=0)
    for colour, point in (
        ("red", (left, top - 60)),
        ("yellow", (left - 75, top + 95)),
        ("sky blue", (450, 40)),
    ):
        pad.click(colour)
        pad.draw([point])
        assert pad.count(theme.PALETTE[colour]) > 3000
    assert [any(isinstance(p, Picture) for p in o.parts) for o in pad.scene.objects] == [
        False,
        True,
        True,
        False,
        True,
    ]
    pygame.image.save(pad.pad.screen, tmp_path / "screen.png")

    pad.click("new_object")
    pad.hover(pad.pad.layout.search)
    before = pygame.surfarray.array3d(pad.pad.screen.subsurface(pad.pad.layout.canvas))
    pad.do("key", "ctrl+s")
    pad.type("scene.svg")
    pad.click("copy")
    assert max(copykitten.paste_image()[1:]) in range(1080, 1921)
    pad.click("clear")
    pad.do("key", "ctrl+o")
    pad.type("scene.svg")
    pad.session.tell("")
    pad.hover(pad.pad.layout.search)
    after = pygame.surfarray.array3d(pad.pad.screen.subsurface(pad.pad.layout.canvas))
    assert (before == after).all()


def test_dots_eraser_new_object_and_earlier_drawings(pad):
    pad.draw([(100, 100)])
    assert pad.count(theme.INK) > 3
    pad.click("new_object")
    pad.draw([(150, 50), (150, 150)], [(200, 50), (200, 150)])
    pad.draw([(130, 100), (170, 100)], button=3)
    pad.click("eraser")
    pad.draw([(100, 100)])
    assert (len(pad.scene.objects), pad.strokes) == (1, 3)
    pad.click("clear")
    pad.until(
        lambda: (
            pad.session.autosave.earlier()
            and len(scene_file.load(pad.session.autosave.earlier()[0]).objects) == 1
        )
    )
    assert pad.strokes == 0
    pad.click("earlier")
    pad.click("entry 0")
    assert len(pad.scene.objects) == 1


def test_steering_and_settings(begun, model):
    session = begun.session
    second = session.guesses[1].word
    begun.click("guess 1")
    begun.until(lambda: session.fresh)
    assert {ending.word for ending in session.endings} == {second}
    begun.click("variations")
    begun.until(lambda: session.fresh)
    assert [ending.replaces for ending in session.endings] == [True] * 9
    begun.click("settings")
    (slider,) = (
        e for e in begun.pad.manager.get_sprite_group().sprites() if hasattr(e, "sliding_button")
    )
    begun.hover(slider.sliding_button.rect)
    begun.do("mousedown", 1)
    begun.hover(slider.sliding_button.rect.move(120, 0))
    begun.do("mouseup", 1)
    assert session.temperature > 0.5
    begun.click(begun.widget("default"))
    begun.click(begun.widget("edges"))
    begun.until(lambda: session.fresh)
    expected = session.gallery.search(model, session.subject(), 3, method="edges")
    assert [item for item, _ in session.pictures[:3]] == [match.item for match in expected]
    assert begun.strokes == 3  # the clicks over the canvas left no ink


def test_a_picture_is_laid_under_the_current_object_and_taken_away(begun):
    white = begun.count(theme.PAPER)
    for fewer in (True, False):
        begun.hover(begun.pad.layout.pictures[0])
        begun.click("trace")
        assert (begun.count(theme.PAPER) < white - 3000) == fewer
        if fewer:
            np.testing.assert_allclose(
                begun.pad.canvas.traced.bounds, begun.scene.current.bounds, atol=110
            )


def test_saving_asks_before_it_replaces(begun, tmp_path):
    (tmp_path / "old.svg").write_text("mine")
    begun.do("key", "ctrl+s")
    begun.click(begun.widget("Transparent background: off"))
    begun.do("key", "Return")
    for name in ("a.png", "a.gif", "old.svg"):
        begun.do("key", "ctrl+s")
        begun.type(name)
    assert Image.open(tmp_path / "a.png").getpixel((0, 0))[3] == 0
    assert Image.open(tmp_path / "a.gif").format == "GIF"
    begun.do("key", "Escape")
    assert (tmp_path / "old.svg").read_text() == "mine"
    begun.click("save")
    begun.type("old.svg")
    begun.do("key", "Return")
    assert next(sketchrnn.read(tmp_path / "old.svg")) == begun.session.subject()


def test_opening_and_dropping(pad, examples, tmp_path):
    pad.click("open")
    pad.type(str(examples / "house.svg"))
    pad.until(lambda: pad.session.guesses)
    assert pad.session.guesses[0].word == "house"
    (tmp_path / "<b>.svg").write_text("")
    for path, strokes in ((tmp_path / "<b>.svg", 4), (examples / "fish.svg", 3)):
        pad.pad.frame([pygame.Event(pygame.DROPFILE, file=str(path))])  # xdotool cannot drop
        assert (pad.strokes, "<b>.svg" in pad.session.message) == (strokes, True)


def test_teaching_seeing_and_deleting_an_example(pad):
    pad.draw([(100, 280), (100, 100), (200, 140), (100, 180), (200, 280), (260, 160), (280, 280)])
    pad.click("teach")
    pad.click("Add what I just drew")
    pad.type("rune")
    pad.until(lambda: pad.session.guesses and pad.session.guesses[0].word == "rune")
    pad.click("teach")
    pad.hover(pad.pad.ui.targets["entry 0"].rect)
    pad.click("delete")
    pad.until(lambda: "rune" not in dict(pad.session.guesses))


def test_browsing_a_lesson_and_a_game(pad):
    pad.click("browse")
    pad.type("owl")
    pad.until(lambda: pad.session.lesson and pad.count(theme.ACCENT) > 20)
    pad.click("next_stroke")
    pad.click("game")
    assert (pad.session.scene.objects, pad.session.game.playing) == ((), True)
    pad.click("stop")
    assert (pad.strokes, pad.session.lock) == (1, "owl")


def test_another_model_draws_ghosts_and_is_remembered(begun):
    begun.pad.frame([pygame.Event(pygame.DROPFILE, file=str(RELEASED / "tiny.sketchrnn"))])
    begun.until(lambda: begun.session.fresh)
    assert {each.word for each in begun.session.guesses} == {"cat", "fish", "house"}
    begun.pad.commands.use_model(None)
    begun.click("settings")
    begun.click(begun.widget("Bundled"))
    begun.click(begun.widget("1. tiny.sketchrnn"))
    assert len(begun.session.model.categories) == 3


def test_googles_model_draws_ghosts(begun, data):
    begun.pad.frame([pygame.Event(pygame.DROPFILE, file=str(data / "magenta/cat.gen.json"))])
    begun.until(lambda: begun.session.fresh)
    assert (begun.session.guesses, {e.word for e in begun.session.endings}) == ([], {"cat"})


def test_help_covers_the_canvas_and_keys_work_in_another_alphabet(pad):
    pad.do("key", "question")
    pad.draw([(20, 20), (60, 60)])
    pad.do("key", "Escape")
    pad.draw([(20, 20)])
    assert pad.session.subject().ends == (1,)
    russian = {
        "key": ord("\N{CYRILLIC SMALL LETTER YA}"),
        "scancode": pygame.KSCAN_Z,
        "unicode": "",
    }
    pad.pad.frame([pygame.Event(pygame.KEYDOWN, russian, mod=pygame.KMOD_CTRL)])
    assert pad.strokes == 0


def test_resizing_redraws_the_ink_larger(begun):
    before, drawing = begun.count(theme.INK), begun.session.subject()
    begun.do("windowmove", begun.id, 0, 0, "windowsize", "--sync", begun.id, 1920, 1080)
    begun.until(lambda: begun.pad.layout.size == (1920, 1080))
    assert begun.count(theme.INK) > 1.5 * before
    assert begun.session.subject() == drawing


def test_the_window_fits_a_small_screen(model, monkeypatch):
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [(1024, 600)])
    window = PadWindow(model, None, None)
    window.frame([])
    screen, targets = window.screen.get_rect(), window.ui.targets.values()
    window.close()
    assert pygame.Rect(0, 0, 1024, 560).contains(screen)
    assert all(screen.contains(target.rect) for target in targets)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_command_takes_ink_and_neither_a_crash_nor_ctrl_c_loses_it(stop):
    folder = Path(os.environ["SKETCHRNN_STATE"], "canvases")
    command = [sys.executable, "-m", "sketchrnn_app.cli", "pad"]
    # A shell's background job ignores Ctrl-C, and so would its children.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=listen) as process:
        try:
            window = find_window()
            for _ in range(60):
                xdotool(*stroke_events(window, [(200, 200), (300, 220), (330, 330)]))
                time.sleep(1)
                if list(folder.glob("*.svg")):
                    break
            process.send_signal(stop)
            process.wait(10)
        finally:
            process.kill()
    assert len(scene_file.load(next(folder.glob("*.svg"))).objects[0].strokes[0].points) == 3
