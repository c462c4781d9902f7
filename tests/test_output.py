"""Pictures that are fit to print: pages, colours, layers and curves."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from strategies import byte_sketches

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.search.pictures import load_picture
from sketchrnn.sketch.curves import shown_strokes
from sketchrnn.sketch.measure import chamfer, distance_to


def generated(*strokes, count=None):
    sketch = Sketch(strokes)
    sketch.generated = count or len(strokes)
    return sketch


def polygon(sides, radius=100):
    turns = np.linspace(0, 2 * np.pi, sides + 1)
    return radius * np.column_stack([np.cos(turns), np.sin(turns)])


def test_a_models_circle_is_round_its_hexagon_is_not_and_a_persons_is_untouched():
    (ring,) = shown_strokes(generated(polygon(12)))
    assert np.ptp(np.linalg.norm(ring[6:-6], axis=1)) < 0.3
    for sides in (3, 4, 6, 8):
        (shown,) = shown_strokes(generated(polygon(sides)))
        assert distance_to(polygon(sides), shown).min(axis=1).max() < 1e-6
    own, _ = shown_strokes(generated(polygon(12), polygon(12), count=1))
    assert own.tolist() == polygon(12).tolist()


@given(byte_sketches)
def test_curves_pass_through_their_points_and_stay_close(sketch):
    for stroke, shown in zip(sketch.strokes, shown_strokes(generated(*sketch.strokes))):
        assert distance_to(shown, stroke).min(axis=1).max() < 1e-6
        assert distance_to(stroke, shown).min(axis=1).max() <= 0.03 * sketch.size + 1e-6


def test_a_plotter_finds_only_ink_in_one_layer_a_colour_at_its_true_size(tmp_path, house):
    ended = generated(*house.strokes, [(150, 150)], count=1)
    sketchrnn.write(
        [ended] * 6, tmp_path / "a.svg", page="A4", color="navy,red", width="0.5mm", labels=False
    )
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert (root.get("width"), root.get("height")) == ("210mm", "297mm")
    assert [layer.get("stroke") for layer in root] == ["#000080", "#ff0000"]
    assert {element.tag.partition("}")[2] for element in root.iter()} == {"svg", "g", "path"}
    assert all("h" in path.get("d") for path in root[1].findall(".//{*}path"))  # a dot has length
    scale = float(root[0][0].get("transform").partition("scale(")[2][:-1])
    assert float(root[0][0].get("stroke-width")) * scale == pytest.approx(0.5 * 96 / 25.4, rel=1e-3)
    assert [(s, s.generated) for s in sketchrnn.read(tmp_path / "a.svg")] == [(ended, 1)] * 6


@pytest.mark.parametrize("background", ["#102030", "white"])
def test_png_and_svg_look_alike(tmp_path, house, background):
    ended = generated(*house.strokes, polygon(12, 30) + 150, count=1)
    look = {"page": "400x200", "columns": 2, "width": 4, "background": background, "labels": False}
    for name in ("a.png", "a.svg"):
        sketchrnn.write([ended, house], tmp_path / name, **look)
    png, svg = (np.asarray(load_picture(tmp_path / n, 400), int) for n in ("a.png", "a.svg"))
    assert png.shape == (200, 400, 3)
    assert (png == (0x1F, 0x6F, 0xEB)).all(axis=2).sum() > 100
    assert np.abs(png - svg).mean() < 3


def test_a_png_may_be_transparent_and_paper_is_at_300_dots_an_inch(tmp_path, house):
    sketchrnn.write(house, tmp_path / "a.png", background="none", color="teal", page="50x100mm")
    with Image.open(tmp_path / "a.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == ((591, 1181), 300)
        assert image.getpixel((0, 0))[3] == 0
        assert max(image.getcolors(9999), key=lambda c: c[0] * (c[1][3] > 0))[1] == (
            0,
            128,
            128,
            255,
        )


def test_placed_sketches_are_one_scene(tmp_path, house):
    placed = [house, house.transformed(0.5, (600, 100))]
    for name in ("a.svg", "a.png"):
        sketchrnn.write(placed, tmp_path / name, scene=True)
    assert list(sketchrnn.read(tmp_path / "a.svg")) == placed
    whole, (traced,) = (
        Sketch(s for own in placed for s in own.strokes),
        sketchrnn.read(tmp_path / "a.png"),
    )
    assert chamfer(sketchrnn.simplify(traced), sketchrnn.simplify(whole)) < 1


def test_search_and_find_take_the_options_too(cli, tmp_path, examples):
    look = ["--background", "black", "--page", "600x300", "--color", "red", "--no-labels"]
    for command, name in (("search", "a.png"), ("find", "a.svg")):
        assert cli(command, examples / "house.svg", "-o", name, *look).code == 0
        picture = np.asarray(load_picture(tmp_path / name, 600))
        assert (picture.shape, picture[0, 0].tolist()) == ((300, 600, 3), [0, 0, 0])
        assert ((picture[..., 0] > 120) & (picture[..., 1] < 40)).any()
