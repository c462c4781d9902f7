"""The pad's state and predictions, without a window."""

import os
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import RELEASED

import sketchrnn
from sketchrnn import Guess, Guesses, InputError, Sketch
from sketchrnn.sketch.measure import distance_to
from sketchrnn_app.pad.autosave import read_canvas
from sketchrnn_app.pad.game import Game
from sketchrnn_app.pad.scene import Scene
from sketchrnn_app.pad.session import Session
from sketchrnn_app.pad.vocabulary import UNPROMPTED_NEVER, Vocabulary

TURNS = np.linspace(0, 2 * np.pi, 60)
HEART = 300 + 7 * np.column_stack(
    [16 * np.sin(TURNS) ** 3, -np.cos(np.outer(TURNS, [1, 2, 3, 4])) @ (13, -5, -2, -1)]
)


@pytest.fixture(scope="module")
def gallery():
    return sketchrnn.Gallery()


@pytest.fixture
def session(model, gallery):
    session = Session(model, gallery, lambda: None)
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


def settled(session):
    until(session, lambda: session.fresh)
    return [offer.item.name for offer in session.pictures]


def test_the_ghost_keeps_up_with_one_large_slow_circle(session):
    ring = (450, 270) + 200 * np.column_stack([np.sin(TURNS), -np.cos(TURNS)])[:50]
    draw(session, ring[:3], lift=False)
    for point in ring[3:]:
        session.drag(tuple(point))
        until(session, lambda: session.ghost_stands)
        assert distance_to(session.ghost.strokes[0][:2], point[None]).min() <= session.ghost.reach
    assert len(session.guesses) == 5
    assert not session.finished


def test_the_ghost_is_the_first_ending_and_holds_still_while_it_is_followed(session, half_cat):
    session.set_lock("cat")
    draw(session, *half_cat.strokes)
    settled(session)
    first, *rest = session.ghost.strokes
    assert session.endings[0] is session.ghost
    assert len(session.endings) >= 7
    draw(session, first + 2)
    settled(session)
    assert Sketch(session.ghost.strokes) == Sketch(rest)
    session.use_pen(colour=(9, 9, 200), width=7)
    session.accept_stroke()
    taken = session.scene.current.strokes[-1]
    assert (taken.points.tolist(), taken.colour, taken.width) == (rest[0].tolist(), (9, 9, 200), 7)
    session.edit(Scene.undo)
    assert len(session.subject().ends) == 4


def test_a_late_answer_never_lands_on_a_changed_drawing(session, house, half_cat, monkeypatch):
    entered, go_on, recognize = threading.Event(), threading.Event(), sketchrnn.Model.recognize

    def slow(model, sketch, **options):
        entered.set()
        go_on.wait(30)
        return recognize(model, sketch, **options)

    monkeypatch.setattr(sketchrnn.Model, "recognize", slow)
    session.open_sketch(house)
    entered.wait(30)
    session.open_sketch(half_cat)
    go_on.set()
    seen = set()
    until(session, lambda: seen.update(g.word for g in session.guesses[:1]) or session.fresh)
    assert seen == {recognize(session.model, half_cat, unfinished=True)[0].word}


def test_a_broken_model_gets_a_message_and_the_pad_takes_ink(session, half_cat, model):
    class Broken:
        start, advance, tolerance = model.decoder.start, model.decoder.advance, 2

        def step(self, rows, state):
            output, state = model.decoder.step(np.nan_to_num(rows), state)
            return output * np.nan, state

    session.configure(model=sketchrnn.Model(model.categories, Broken(), model._runtime))
    draw(session, *half_cat.strokes)
    until(session, lambda: session.message)
    assert "not finite" in session.message
    assert session.ghost is None
    draw(session, [(120, 150)])
    assert len(session.subject().ends) == 4


def test_a_lock_belongs_to_its_object_and_steers_its_pictures(session, house, examples):
    draw(session, *house.strokes)
    assert "house" in settled(session)
    session.set_lock("cat")
    assert "cat" in settled(session)[0]
    draw(
        session, *next(sketchrnn.read(examples / "fish.svg")).transformed(shift=(550, 200)).strokes
    )
    assert "fish" in settled(session)
    assert (session.lock, session.guesses[0].word) == (None, "fish")
    draw(session, [(190, 160), (190, 190)])
    assert session.lock == "cat"


def test_a_heart_finds_a_heart_which_takes_its_place_until_undone(session):
    draw(session, HEART)
    doodle, names = session.scene.current, settled(session)
    assert not session.finished
    session.take_picture(session.pictures[names.index("red heart")].item)
    (picture,) = session.scene.current.parts
    assert session.scene.current.size == pytest.approx(doodle.size, abs=1)  # with no clear margin
    assert (len(session.scene.objects), picture.data[:4], "OpenMoji" in picture.credit) == (
        1,
        b"<svg",
        True,
    )
    np.testing.assert_allclose(picture.points.mean(axis=0), doodle.bounds.mean(axis=0), atol=12)
    session.edit(Scene.undo)
    assert session.scene.current is doodle


def test_typed_words_find_pictures_and_categories(session):
    for typed, name in (("rocket", "rocket"), ("Hearts", "heart"), ("gho", "ghost")):
        session.set_typed(typed)
        assert name in settled(session)[0]
    assert session.categories_like("kitten") == ["cat"]
    assert (session.categories_like("rif"), session.categories_like("rifle")) == ([], ["rifle"])


def test_weapons_are_offered_only_when_the_recogniser_is_sure(session, model):
    rifles = model.generate("rifle", 12, candidates=1, temperature=0.6, seed=0)
    sure = [
        guesses[0].word == "rifle" and guesses[0].p >= 0.8
        for _, guesses in model.recognize_all(rifles, unfinished=True)
    ]
    doubtful = next(
        s for s, is_sure in zip(rifles, sure) if not is_sure and "rifle" in dict(model.recognize(s))
    )
    session.open_sketch(Sketch(doubtful.strokes))
    assert not {"water pistol", "dagger"} & set(settled(session))
    assert not UNPROMPTED_NEVER & {each.word for each in (*session.guesses, *session.endings)}
    session.open_sketch(model.generate("sword", seed=0, candidates=64)[0])
    settled(session)
    assert session.guesses[0].word == "sword"


def test_a_teachers_list_limits_everything(model, gallery, house, tmp_path):
    (tmp_path / "list.txt").write_text("\ufeffKittens\r\n fish, owl  # pets\r\nrocket\r\n")
    words = {"cat", "fish", "owl"}
    session = Session(
        model, gallery, lambda: None, Vocabulary.read(tmp_path / "list.txt", model, ["rocket"])
    )
    draw(session, *house.strokes)
    settled(session)
    assert {each.word for each in (*session.guesses, *session.endings)} == words
    for item, _ in session.pictures:
        assert gallery.kinds().get(item.path) in words or {*item.name.split()} & {*words, "rocket"}
    session.play()
    assert set(session.game.words) == words
    session.close()
    with pytest.raises(InputError, match=r"list\.txt.*'rocket'"):
        Vocabulary.read(tmp_path / "list.txt", model, [])


def test_taught_symbols_add_to_the_categories_and_survive_a_restart(session, model, house):
    rng = np.random.default_rng(0)
    rune = np.array([(0, 9), (0, 0), (5, 2), (0, 4), (5, 9), (8, 3), (9, 9)]) * 20.0 + 100
    session.symbols.add((Sketch([rune + rng.normal(0, 5, rune.shape)]) for _ in range(5)), "rune")
    later = Session(model, None, lambda: None)
    draw(later, rune)
    settled(later)
    assert (later.guesses[0].word, [item.word for item, _ in later.pictures]) == (
        "rune",
        ["rune"] * 5,
    )
    later.take_picture(later.pictures[0].item)
    assert later.subject() != Sketch([rune])
    later.open_sketch(Sketch(house.strokes[:2]))
    settled(later)
    assert (later.guesses[0].word, bool(later.ghost.strokes)) == ("house", True)
    later.symbols.remove(later.symbols.examples[0])
    later.close()
    assert len(list(sketchrnn.read(session.symbols.path))) == 4


def test_show_me_how_goes_a_stroke_at_a_time(session, house):
    session.show_how(house)
    for left in range(len(house.ends), 0, -1):
        assert len(session.shown_ghost.strokes) == left
        draw(session, session.lesson.strokes[0] + 5)
    assert (session.lesson, [each.lock for each in session.scene.objects]) == (None, ["house"])


def test_the_game_keeps_time_and_score_and_leaves_the_canvas_alone(session, house):
    now = [0.0]
    game = Game(["cat", "owl"], 0, lambda: now[0])
    game.hear(Guesses([Guess(game.word, 0.9)]))
    now[0] = 3
    assert (game.tick(), game.seconds_left, game.playing) == (True, 20, True)
    now[0] = 23
    assert (game.tick(), game.results, game.over) == (False, [True, False], True)
    draw(session, HEART)
    session.play()
    session.game.words[0] = "house"
    draw(session, *house.strokes)
    until(session, lambda: session.game.results == [True])
    session.stop_game()
    assert session.subject() == Sketch([HEART])


def kept(session):
    return [
        [each.sketch for each in read_canvas(path, print).objects]
        for path in session.autosave.earlier()
    ]


def test_no_canvas_is_replaced_by_another_pads_or_by_a_file(model, house):
    first, second = (Session(model, None, lambda: None) for _ in "12")
    draw(first, *house.strokes, [(800, 500), (820, 500)], lift=False)
    first.close()
    draw(second, HEART)
    second.close()
    third = Session(model, None, lambda: None)
    assert third.subject() == Sketch([HEART])
    third.open_sketch(house)
    third.close()
    assert kept(third) == [[Sketch([HEART])], [house, Sketch([[(800, 500), (820, 500)]])]]


@pytest.mark.parametrize("cut", [0, 30])
def test_the_first_releases_canvas_opens_and_a_damaged_one_is_left_as_it_is(model, house, cut):
    path = Path(shutil.copy(RELEASED / "canvas.ndjson", os.environ["SKETCHRNN_STATE"]))
    path.write_bytes(old := path.read_bytes()[: -cut or None])
    session = Session(model, None, lambda: None)
    assert session.scene.objects[0].sketch == house.transformed(shift=(30, 40))
    assert len(session.scene.objects) == (1 if cut else 2)
    draw(session, HEART)
    session.close()
    assert ("cut off" in session.message, path.read_bytes()) == (bool(cut), old)
