import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.sketch.measure import chamfer, stroke_lengths
from sketchrnn.sketch.render import draw


def page_of(sketch, width=3):
    page = np.full((300, 400), 255, np.uint8)
    draw(page, sketch.strokes, (0,), width)
    return Image.fromarray(page)


def traced(image, path, **options):
    image.save(path, **options)
    return next(sketchrnn.read(path))


def transparent(page, colour):
    image = Image.new("RGBA", page.size, colour)
    image.putalpha(ImageOps.invert(page))
    return image


def photographed(page, ruled=False):
    pixels = np.asarray(page) * 0.7 + 60
    if ruled:
        pixels[10::24] *= 0.78
    light = (
        np.linspace(1, 0.55, page.width) * np.where(np.arange(page.height) > 170, 0.7, 1)[:, None]
    )
    grain = np.random.default_rng(0).normal(0, 2, pixels.shape)
    return Image.fromarray((pixels * light + grain).clip(0, 255).astype(np.uint8))


def yellow(page):
    return ImageOps.colorize(page, "yellow", "white")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("plain.png", lambda page: page),
        ("plain.webp", lambda page: page),
        ("inverted.png", ImageOps.invert),
        ("black_on_nothing.png", lambda page: transparent(page, "black")),
        ("white_on_nothing.png", lambda page: transparent(page, "white")),
        ("deep.png", lambda page: Image.fromarray(np.asarray(page).astype(np.uint16) * 200 + 5000)),
        ("yellow.png", yellow),
        ("print.jpg", lambda page: page.convert("CMYK")),
        ("shadow.jpg", photographed),
        ("ruled.jpg", lambda page: photographed(page, ruled=True)),
    ],
)
def test_the_same_lines_come_out_of_any_picture(tmp_path, house, model, name, change):
    sketch = traced(change(page_of(house)), tmp_path / name)
    assert chamfer(sketch, house) < 1.5
    assert model.recognize(sketch)[0].word == "house"


def screenshot(page):
    window = Image.new("RGB", (560, 420), "#3c3c3c")
    window.paste("#285aa0", (0, 0, 560, 30))
    window.paste(page, (80, 70))
    return window


def painted_over(page):
    pixels = np.array(transparent(page, "black"))
    pixels[40:200, 330:390] = 255
    return Image.fromarray(pixels)


def shrunk(page):
    return page.crop((0, 0, 280, 280)).resize((28, 28), Image.Resampling.BOX)


@pytest.mark.parametrize(
    ("width", "change", "scale", "shift", "tolerance"),
    [
        (16, ImageOps.invert, 1, 0, 2.5),
        (4, screenshot, 1, (80, 70), 1.5),
        (3, painted_over, 1, 0, 1.5),
        (14, shrunk, 0.1, -0.45, 0.6),
    ],
    ids=["thick brush", "screenshot", "white paint", "28 px"],
)
def test_painted_pictures_are_drawings(tmp_path, house, width, change, scale, shift, tolerance):
    sketch = traced(change(page_of(house, width)), tmp_path / "a.png")
    assert sketch.photo is None
    assert chamfer(sketch, house.transformed(scale, shift)) < tolerance


def test_exif_rotation_is_undone(tmp_path, house):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert (
        chamfer(
            traced(page_of(house).rotate(90, expand=True), tmp_path / "a.jpg", exif=exif), house
        )
        < 1.5
    )


def test_a_large_picture_keeps_its_coordinates(tmp_path, house):
    sketch = traced(page_of(house).resize((4000, 3000)), tmp_path / "a.jpg")
    assert chamfer(sketch.transformed(0.1), house) < 1.5


def test_strokes_run_through_crossings_largest_first_and_dots_survive(tmp_path):
    cross = Sketch([[(150, 250), (150, 60)], [(380, 150), (20, 150)], [(300, 40)]])
    sketch = traced(page_of(cross, width=5), tmp_path / "a.png")
    np.testing.assert_allclose(stroke_lengths(sketch), [360, 190, 0], atol=7)
    np.testing.assert_allclose(
        [s[0] for s in sketch.strokes], [(20, 150), (150, 60), (300, 40)], atol=4
    )


def test_pictures_that_are_no_drawing(tmp_path):
    with pytest.raises(InputError, match="blank"):
        traced(Image.new("RGB", (300, 300), "white"), tmp_path / "a.png")
    noise = np.random.default_rng(0).integers(0, 256, (900, 900), dtype=np.uint8)
    with pytest.raises(InputError, match="too much detail"):
        traced(Image.fromarray(noise), tmp_path / "a.png")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    Image.new("1", (8, 8)).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", 12_000, 12_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="more than 120,000,000 pixels"):
        next(sketchrnn.read(tmp_path / "a.png"))


def test_real_scans_trace(data):
    sketches = list(sketchrnn.read(data / "scans"))
    assert len(sketches) == 24
    assert all(stroke_lengths(sketch).sum() > 2 * sketch.size for sketch in sketches)
