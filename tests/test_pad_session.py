"""The pad's state and predictions, without a window."""

import threading
import time

import numpy as np
import pytest
from hypothesis import given
from strategies import byte_sketches, sketches

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn_app.pad import ink
from sketchrnn_app.pad.scene import Scene
from sketchrnn_app.pad.session import Session
from sketchrnn_app.pad.storage import add_example
from sketchrnn_app.pad.suggestion import Suggestion


@pytest.fixture
def session(model):
    session = Session(model, None, lambda: None)
    yield session
    session.close()


def draw(session, *strokes, lift=True):
    for stroke in strokes:
        first, *rest = map(tuple, np.asarray(stroke, float).tolist())
        session.press(first)
        for point in rest:
            session.drag(point)
    if lift:
        session.release()


def until(session, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, session.message
        time.sleep(0.002)
        session.poll()


def test_guesses_and_a_ghost_come_mid_stroke(session):
    draw(session, [(100, 300), (100, 100), (300, 100), (300, 180)], lift=False)
    until(session, lambda: session.ghost)
    assert len(session.guesses) == 5
    assert session.ghost.strokes[0][0].tolist() == [300, 180]


def test_the_ghost_keeps_still_while_the_pen_follows_it():
    ghost = Suggestion("box", [np.array([(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)])])
    assert ghost.followed_to((2, 6)).strokes[0].tolist() == [
        [2, 6],
        [100, 0],
        [100, 100],
        [0, 100],
        [0, 0],
    ]
    assert ghost.followed_to((104, 60)).strokes[0].tolist() == [
        [104, 60],
        [100, 100],
        [0, 100],
        [0, 0],
    ]
    assert ghost.followed_to((50, 50)) is None


@given(byte_sketches, sketches)
def test_ghosts_keep_within_the_canvas(sketch, more):
    ending = Suggestion.ending(Sketch([*sketch.strokes, *more.strokes]), sketch, (300, 260))
    for suggestion in (ending, Suggestion.whole(more, np.array([290, 5]), 900, (300, 260))):
        points = np.concatenate(suggestion.strokes)
        assert len(points) == len(more.points)
        assert ((points >= 0) & (points <= (300, 260))).all()


def test_tab_takes_the_same_ghost_stroke_by_stroke(session, half_cat):
    session.lock("cat")
    draw(session, *half_cat.strokes)
    until(session, lambda: session.fresh)
    offered = session.ghost.strokes
    for _ in range(2):
        session.accept_stroke()
        until(session, lambda: session.fresh)
    assert session.scene.subject() == Sketch([*half_cat.strokes, *offered[:2]])
    session.edit(Scene.undo)
    assert len(session.scene.subject().ends) == 4


def test_a_late_answer_never_lands_on_a_changed_drawing(session, house, half_cat, monkeypatch):
    entered, go_on, recognize = threading.Event(), threading.Event(), sketchrnn.Model.recognize

    def slow(model, sketch, **options):
        entered.set()
        go_on.wait(30)
        return recognize(model, sketch, **options)

    monkeypatch.setattr(sketchrnn.Model, "recognize", slow)
    session.place(house)
    entered.wait(30)
    session.place(half_cat)
    go_on.set()
    seen = set()
    until(session, lambda: seen.update(g.word for g in session.guesses[:1]) or session.fresh)
    assert seen == {recognize(session.model, half_cat)[0].word}


def test_a_broken_model_gets_a_message_and_the_pad_takes_ink(session, half_cat, model):
    class Broken:
        start, tolerance = model.decoder.start, 2

        def step(self, rows, state):
            output, state = model.decoder.step(np.nan_to_num(rows), state)
            return output * np.nan, state

    session.use_model(sketchrnn.Model(model.categories, Broken(), model._runtime))
    draw(session, *half_cat.strokes)
    until(session, lambda: session.message)
    assert "not finite" in session.message
    assert session.ghost is None
    draw(session, [(120, 150)])
    assert len(session.scene.subject().ends) == 4


def test_predictions_follow_the_object_being_drawn(session, house, examples):
    fish = next(sketchrnn.read(examples / "fish.svg")).transformed(shift=(600, 200))
    draw(session, *house.strokes, *fish.strokes)
    until(session, lambda: session.fresh)
    assert (list(session.scene.things().values()), session.guesses[0].word) == (
        [house, fish],
        "fish",
    )
    draw(session, [(190, 160), (190, 190)])
    until(session, lambda: session.fresh)
    assert session.guesses[0].word == "house"
    session.edit(Scene.begin_object)
    draw(session, [(200, 200)])
    assert len(session.scene.things()) == 3


def test_a_sweep_of_the_eraser_is_one_step_to_undo(session):
    draw(session, *([(x, 0), (x, 100)] for x in (50, 100, 150)))
    session.erasing = True
    draw(session, [(0, 50), (70, 50), (120, 50)])
    assert session.scene.whole() == Sketch([[(150, 0), (150, 100)]])
    session.edit(Scene.undo)
    assert len(session.scene.whole().ends) == 3
    session.edit(Scene.redo)
    assert len(session.scene.whole().ends) == 1


def test_the_drawing_survives_closing(model, house):
    first = Session(model, None, lambda: None)
    draw(first, *house.strokes, [(800, 500), (820, 500)], lift=False)
    first.close()
    second = Session(model, None, lambda: None)
    second.close()
    assert list(second.scene.things().values()) == [house, Sketch([[(800, 500), (820, 500)]])]


def test_examples_are_appended_even_without_a_last_newline(tmp_path, house):
    (tmp_path / "a.ndjson").write_text('{"word": "dot", "drawing": [[[1], [1]]]}')
    add_example(house, " home ", tmp_path / "a.ndjson")
    assert [sketch.word for sketch in sketchrnn.read(tmp_path / "a.ndjson")] == ["dot", "home"]
    with pytest.raises(InputError, match="ndjson"):
        add_example(house, "home", tmp_path / "a.svg")


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90])
def test_thick_ink_has_one_width_at_every_angle(degrees):
    pixels, _ = ink.sheet((300, 300))
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    ink.paint(pixels, [30 + np.outer([0, 90, 200], way)], (0, 0, 0), 10)
    assert (255 - pixels[..., 0]).sum() / 255 / 200 == pytest.approx(10.2, abs=0.6)
    assert np.mean((pixels[..., 0] > 0) & (pixels[..., 0] < 255)) > 0  # anti-aliased
