"""The pad's scene, its tools, and its files. No model or window takes part."""

import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from strategies import byte_sketches, sketches

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.search import openmoji
from sketchrnn.search.pictures import load_picture
from sketchrnn_app.pad import painting, scene_file, tools
from sketchrnn_app.pad.scene import Fill, Object, Picture, Scene, State, Stroke
from sketchrnn_app.pad.suggestion import Suggestion, distinct

CANVAS, RED, BLUE = (900, 540), (234, 67, 53), (40, 110, 220)
PEN = Stroke(np.empty((0, 2)))


def square(left, top, side=100):
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float) * side + (left, top)


def scene_of(*strokes):
    return Scene(State(tuple(Object((Stroke(np.asarray(s, float)),)) for s in strokes)))


def gesture(made, *points):
    for point in points:
        made.drag(point)
    made.release()


def draw(scene, stroke, **how):
    first, *rest = map(tuple, np.asarray(stroke, float).tolist())
    gesture(tools.Draw(scene, first, PEN, **how), *rest)


def colour_at(state, x, y):
    image, frame = painting.picture_of(state), painting.frame_of(state)
    return image.getpixel(tuple(((x, y) - frame[0]) / np.ptp(frame, axis=0) * image.size))[:3]


@pytest.fixture
def rich(house):
    """A filled house with thick red lines, a flipped picture, a photo and a dot, on blue."""
    scene = Scene(State((Object(tuple(Stroke(s, RED, 7) for s in house.strokes), "house"),)))
    tools.fill(scene, tuple(house.bounds[1] - 15), (252, 218, 60), CANVAS)
    heart = (openmoji.folder() / "1F408.svg").read_bytes()
    Image.new("RGB", (30, 20), "green").save(photo := io.BytesIO(), "PNG")
    scene.put(
        [
            Object(
                (Picture(np.array([(600.0, 50), (400, 250)]), heart, "cat", "By <us>"),),
                doodle=house,
            )
        ]
    )
    scene.put(
        [Object((Picture(np.array([(650.0, 200), (740, 260)]), photo.getvalue(), "lawn", ""),))]
    )
    scene.put([Object((Stroke(np.array([(700.0, 90)]), width=14),))])
    return scene.state._replace(background=(176, 222, 250))


def test_near_ink_joins_an_object_and_far_ink_or_the_ground_does_not(house):
    scene = Scene()
    for stroke in house.strokes:
        draw(scene, stroke)
    right, bottom = house.bounds[1]
    draw(scene, [(0, bottom + 4), (700, bottom + 9)])
    assert (len(scene.objects), scene.current.sketch) == (2, house)
    draw(scene, square(right + 175, bottom - 100))
    draw(scene, square(right + 195, bottom - 80, 20))
    assert [len(each.parts) for each in scene.objects] == [4, 1, 2]
    draw(scene, square(right + 340, bottom - 100), finished=True)
    draw(scene, [house.points.mean(axis=0)])
    draw(scene, [house.points.mean(axis=0)], apart=True)
    assert [len(each.parts) for each in scene.objects] == [5, 1, 2, 1, 1]


def test_the_eraser_cuts_a_stroke_and_a_sweep_is_one_step_to_undo():
    scene = scene_of([(0, 0), (0, 40), (0, 100)], [(50, 0), (50, 100)], [(99, 70)])
    gesture(tools.Erase(scene, (-20, 70)), (20, 70), (120, 70))
    first, second = (each.sketch for each in scene.objects)
    assert first == Sketch([[(0, 0), (0, 40), (0, 58)], [(0, 82), (0, 100)]])
    assert len(second.ends) == 2
    scene.undo()
    assert ([len(each.parts) for each in scene.objects], scene.can_undo) == ([1, 1, 1], False)


@pytest.mark.parametrize("gap", [0, 12, 22])
def test_a_fill_stays_inside_an_outline_with_a_gap_and_changes_no_line(gap):
    outline = square(100, 100, 200)
    outline[-1, 1] += gap
    scene = Scene(State((Object((Stroke(outline), Stroke(square(180, 180, 40)))),)))
    before = scene.objects[0].sketch
    for colour in (BLUE, RED):
        tools.fill(scene, (150, 250), colour, CANVAS)
    seen = [colour_at(scene.state, *at) for at in [(295, 295), (110, 150), (200, 200), (96, 200)]]
    assert seen == [RED, RED, (255, 255, 255), (255, 255, 255)]
    assert (scene.objects[0].sketch, len(scene.objects[0].parts)) == (before, 3)
    tools.Erase(scene, (150, 250))
    assert not any(isinstance(part, Fill) for part in scene.objects[0].parts)
    tools.fill(scene, (500, 50), BLUE, CANVAS)
    assert scene.state.background == BLUE


def test_moving_resizing_and_flipping_are_one_step_each():
    scene = scene_of([(100, 100), (200, 100), (200, 200)], square(400, 100))
    gesture(tools.Select(scene, (150, 101), CANVAS), (160, 120), (170, 151))
    assert scene.current.bounds.tolist() == [[120, 150], [220, 250]]
    gesture(tools.Select(scene, (226, 256), CANVAS), (250, 270), (279, 309))
    np.testing.assert_allclose(scene.current.bounds, [[120, 150], [270, 300]])
    scene.flip()
    np.testing.assert_allclose(scene.current.sketch.points, [(270, 150), (120, 150), (120, 300)])
    for _ in range(3):
        scene.undo()
    assert (scene.objects[0].bounds[0].tolist(), scene.can_undo) == ([100, 100], False)


def test_a_box_selects_and_objects_are_duplicated_joined_split_and_deleted():
    scene = scene_of(square(100, 100), square(300, 100), square(600, 100))
    tools.fill(scene, (350, 150), RED, CANVAS)
    gesture(tools.Select(scene, (20, 20), CANVAS), (450, 300))
    scene.duplicate()
    assert (len(scene.objects), scene.state.selected) == (5, (3, 4))
    scene.join()
    assert [len(each.parts) for each in scene.selection] == [3]
    scene.split([[0], [1]])
    assert [[type(p) for p in each.parts] for each in scene.selection] == [[Stroke], [Fill, Stroke]]
    scene.recolour(colour=BLUE)
    assert [each.strokes[0].colour == BLUE for each in scene.objects] == [False] * 3 + [True] * 2
    scene.delete()
    assert len(scene.objects) == 3


@pytest.mark.parametrize("name", ["a.svg", "a.png", "a.ndjson"])
def test_a_saved_scene_reopens_exactly(tmp_path, rich, name):
    assert scene_file.save(rich, tmp_path / name) is None
    back = scene_file.load(tmp_path / name)
    assert back.background == rich.background
    for old, new in zip(rich.objects, back.objects, strict=True):
        assert (new.lock, new.sketch) == (old.lock, old.sketch)
        for a, b in zip(old.parts, new.parts, strict=True):
            np.testing.assert_equal((type(b), vars(b)), (type(a), vars(a)))


def test_the_svg_looks_as_the_png_does_and_both_carry_the_credit(tmp_path, rich):
    for name in ("a.svg", "a.png"):
        scene_file.save(rich, tmp_path / name)
    with Image.open(tmp_path / "a.png") as png:
        assert (png.width, png.text["Copyright"]) == (1920, "By <us>")
        assert png.width / png.height == pytest.approx(
            np.divide(*np.ptp(painting.frame_of(rich), axis=0)), abs=0.01
        )
        drawn = load_picture(tmp_path / "a.svg", 1920).resize(png.size)
        assert np.mean(np.abs(np.asarray(png.convert("RGB"), int) - drawn).max(axis=2) > 60) < 0.01
    assert "<desc>By &lt;us&gt;</desc>" in (tmp_path / "a.svg").read_text()
    scene_file.save(rich, tmp_path / "b.png", transparent=True)
    assert Image.open(tmp_path / "b.png").getpixel((0, 0))[3] == 0


def test_a_scene_edited_elsewhere_is_read_as_it_now_looks(tmp_path, rich):
    scene_file.save(rich, tmp_path / "a.svg")
    (tmp_path / "a.svg").write_text((tmp_path / "a.svg").read_text().replace("#ea4335", "blue"))
    assert scene_file.load(tmp_path / "a.svg") is None
    assert "lines alone" in scene_file.save(rich, tmp_path / "a.inkml")
    assert len(next(sketchrnn.read(tmp_path / "a.inkml")).ends) == 5


def test_a_pictures_script_is_not_let_into_a_saved_scene(tmp_path, rich):
    data = b'<svg viewBox="0 0 9 9"><script>alert(1)</script><rect width="9" height="9"/></svg>'
    scene_file.save(
        State((Object((replace(rich.objects[1].parts[0], data=data),)),)), tmp_path / "a.svg"
    )
    assert "script" not in (tmp_path / "a.svg").read_text()


def test_the_ghost_loses_what_is_drawn_and_is_never_dragged_along():
    ghost = Suggestion("box", [square(0, 0), square(20, 20, 5)])
    assert ghost.followed_to((104, 60)).strokes[0].tolist() == [
        [100, 60],
        [100, 100],
        [0, 100],
        [0, 0],
    ]
    assert ghost.followed_to((50, 50)) is None
    for y in range(0, 20, 2):  # straight off it, a little at a time
        ghost = ghost.followed_to((50, -y))
    assert ghost.followed_to((50, -22)) is None
    assert len(ghost.followed_to((0, 9)).followed_to((0, 3), lift=True).strokes) == 1


@given(byte_sketches, sketches)
def test_ghosts_keep_within_the_canvas(sketch, more):
    ending = Suggestion.ending(Sketch([*sketch.strokes, *more.strokes]), sketch, (300, 260))
    for suggestion in (ending, Suggestion.whole(more, np.array([290, 5]), 900, (300, 260))):
        points = np.concatenate(suggestion.strokes)
        assert len(points) == len(more.points)
        assert ((points >= 0) & (points <= (300, 260))).all()


def test_empty_endings_and_near_copies_are_left_out():
    added = [[square(0, 0)], [], [square(1, 1)], [square(9, 9, 1)], [square(30, 0)]]
    endings = [Suggestion("a", strokes) for strokes in added]
    assert distinct(endings, 200) == [endings[0], endings[4]]


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90])
def test_thick_ink_has_one_width_at_every_angle(degrees):
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    alpha = painting.paint(Object((Stroke(np.outer([0, 90, 200], way), width=10),)), 1).pixels[
        ..., 3
    ]
    assert alpha.sum() / 255 / 200 == pytest.approx(10.2, abs=0.6)
    assert np.mean((alpha > 0) & (alpha < 255)) > 0  # anti-aliased
