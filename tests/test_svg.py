import gzip

import cv2
import numpy as np
import pytest
from PIL import Image

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.search.pictures import load_picture
from sketchrnn.sketch.measure import chamfer, resample

LINE = '<path d="M10 20 L30 40" stroke="black"/>'
OTHER = 'd="M50 60 L95 70" stroke="black"'
PEN = 'fill="none" stroke="black" stroke-linecap="round"'


@pytest.fixture
def parse(tmp_path):
    def read(body, root='viewBox="0 0 100 100"', head=""):
        namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        (tmp_path / "a.svg").write_text(f"{head}<svg {namespaces} {root}>{body}</svg>")
        return next(sketchrnn.read(tmp_path / "a.svg"))

    return read


@pytest.mark.parametrize(
    ("body", "strokes"),
    [
        ('<line x1="1" y1="2" x2="50%" y2="1in" stroke="red"/>', [[(1, 2), (50, 96)]]),
        ('<polyline points="0,0 5,5 9,0"/>', [[(0, 0), (5, 5), (9, 0)]]),
        ('<polygon points="0,0 5,5 9,0"/>', [[(0, 0), (5, 5), (9, 0), (0, 0)]]),
        ('<rect x="1" y="1" width="4" height="2"/>', [[(1, 1), (5, 1), (5, 3), (1, 3), (1, 1)]]),
        ('<path d="M0 0h5m0 5v5M9 9z"/>', [[(0, 0), (5, 0)], [(5, 5), (5, 10)], [(9, 9)]]),
        (
            '<g transform="translate(10,0)"><g transform="rotate(90) scale(2)">'
            '<path transform="matrix(1 0 0 1 1 0)" d="M0 0L4 1"/></g></g>',
            [[(10, 2), (8, 10)]],
        ),
        (
            '<g transform="translate(0,100) scale(0.1,-0.1)"><path d="M100 900 l500 0 0 -200z"/></g>',
            [[(10, 10), (60, 10), (60, 30), (10, 10)]],
        ),
        (
            '<svg x="10" y="20" width="50" height="50" viewBox="0 0 10 10"><path d="M2 2L8 4"/></svg>',
            [[(20, 30), (50, 40)]],
        ),
        (
            '<path d="M10 50L30 50" transform="scale(-1 1)" transform-origin="center"/>',
            [[(90, 50), (70, 50)]],
        ),
        (
            '<switch><path requiredExtensions="x" d="M1 1h5"/><path d="M2 2h5"/><path d="M3 3h5"/></switch>',
            [[(2, 2), (7, 2)]],
        ),
        ('<path d="none"/><path d="M4 4Q NaN NaN"/><path d="M0 0L5 5C1 2 3"/>', [[(0, 0), (5, 5)]]),
        ('<g transform="matrix(1 2)"><path d="M1 1h5"/></g><circle r="wide"/>', [[(1, 1), (6, 1)]]),
        (
            '<defs><path id="p" d="M0 0L1 1"/></defs><use xlink:href="#p" x="5"/>'
            '<use href="#p" transform="scale(2)" y="1"/><use href="other.svg#p"/>',
            [[(5, 0), (6, 1)], [(0, 2), (2, 4)]],
        ),
        (
            '<symbol id="s" viewBox="0 0 1 1"><path d="M0 0L1 1"/></symbol>'
            '<use href="#s" x="10" width="20" height="20"/>',
            [[(10, 0), (30, 20)]],
        ),
    ],
)
def test_shapes_and_transforms(parse, body, strokes):
    found, expected = parse(f"<g {PEN}>{body}</g>"), Sketch(strokes)
    assert found.ends == expected.ends
    np.testing.assert_allclose(found.points, expected.points, atol=1e-9)


@pytest.mark.parametrize(
    "shape",
    [
        '<circle r="50"/>',
        '<ellipse rx="50" ry="25" transform="scale(1 2)"/>',
        '<rect x="-50" y="-50" width="100" height="100" rx="50"/>',
        '<path d="M50 0A50 50 0 0 1 -50 0a50 50 0 0150-50C27.6 -50 50 -27.6 50 0"/>',
    ],
)
def test_round_shapes_under_a_skew(parse, shape):
    turn = np.linspace(0, 2 * np.pi, 400)
    x, y = 50 * np.cos(turn), 50 * np.sin(turn)
    expected = Sketch([np.column_stack([x + y * np.tan(np.radians(40)), y])])
    assert (
        chamfer(
            parse(f'<g transform="skewX(40)">{shape}</g>', 'viewBox="-99 -99 198 198"'),
            expected,
            0.1,
        )
        < 0.1
    )


@pytest.mark.parametrize(
    "hidden",
    [
        f'<g style="display:none"><path {OTHER}/></g>',
        f'<g opacity="0"><path opacity="1" {OTHER}/></g>',
        f'<g visibility="hidden"><path {OTHER}/></g>',
        f'<path class="a" style="display:inline" {OTHER}/>'
        "<style>.a {display: none !important}</style>",
        f'<style>g .b {{ opacity: 0.0 }}</style><g><path class="b" {OTHER}/></g>',
        f"<symbol><path {OTHER}/></symbol><marker><path {OTHER}/></marker>"
        f"<mask><path {OTHER}/></mask>",
        '<rect width="100%" height="100%" fill="#fdf6e3"/>',
        '<rect width="10" height="10" fill="none"/><circle r="0"/><path/>',
        "<style>path::before {display: none}</style>",
        '<image href="missing.png"/><text>hello</text>',
        '<rect width="100" height="100" rx="8" fill="rgb(255 255 255)" stroke="white"/>',
        '<linearGradient id="g"><stop stop-color="#fed"/><stop offset="1" stop-color="#cdf"/>'
        '</linearGradient><rect width="100" height="100" fill="url(#g)"/>',
        '<rect width="100" height="100" fill="#444"/><rect x="5" y="5" width="60" height="60" fill="#fff"/>',
        '<path d="M50 60L95 70" stroke="rgba(0,0,0,0)"/><path d="M150 60h40" stroke="black"/>',
        f'<path {OTHER}/><path d="M45 59L99 71" stroke="white" stroke-width="9"/>',
        f'<clipPath id="c"><rect width="40" height="40"/></clipPath><path clip-path="url(#c)" {OTHER}/>',
        f'<mask id="m"><rect width="40" height="40" fill="#fff"/></mask><g mask="url(#m)"><path {OTHER}/></g>',
        '<path stroke="#adf" stroke-width=".3" d="'
        + "".join(f"M0 {y}H100" for y in range(5, 99, 9))
        + '"/><path d="M8 0V100" stroke="pink"/>',
    ],
)
def test_what_does_not_show_is_left_out(parse, hidden):
    assert parse(hidden + LINE) == Sketch([[(10, 20), (30, 40)]])


def test_illustrators_entities_are_read(parse):
    head = '<!DOCTYPE svg [<!ENTITY st0 "fill:none;stroke:#000">]>'
    assert parse('<path style="&st0;" d="M1 2L3 4"/>', head=head) == Sketch([[(1, 2), (3, 4)]])


def test_an_outside_entity_is_not_opened(parse, tmp_path):
    (tmp_path / "other.xml").write_text(LINE)
    with pytest.raises(InputError, match="undefined entity"):
        parse("&other;", head=f'<!DOCTYPE svg [<!ENTITY other SYSTEM "{tmp_path}/other.xml">]>')


MULTIPLYING = "".join(
    f'<g id="u{n + 1}">' + f'<use href="#u{n}"/>' * 10 + "</g>" for n in range(12)
)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no visible lines"),
        ('<path d="M0 0 L NaN 5"/>', "no visible lines"),
        ("<g>", "malformed or cut off"),
        ('<g id="a"><use href="#a"/></g>', "uses itself"),
        ("<g>" * 5000 + LINE + "</g>" * 5000, "nest more than 200"),
        (f'<path id="u0" {OTHER}/>{MULTIPLYING}', "counting each <use>"),
        (f'<polyline points="{"1,2 " * 300_000}"/>', "more than 400,000"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_files_name_their_cause(parse, body, cause):
    with pytest.raises(InputError, match=cause):
        parse(body)


def test_multiplying_entities_are_refused(parse):
    with pytest.raises(InputError, match="entities expand"):
        parse("&b;", head='<!DOCTYPE svg [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>')


def data_of(points):
    return "M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in points)


def test_pieces_that_touch_are_one_stroke_in_the_pens_order(parse, house):
    pieces = [data_of(s[i : i + 2]) for s in house.strokes for i in range(len(s) - 1)]
    found = parse("".join(f'<path {PEN} d="{piece}"/>' for piece in pieces), 'width="auto"')
    assert (found, found.traced) == (house, False)


def test_a_sketchy_style_that_draws_everything_twice_is_read_once(parse, house):
    rng, paths = np.random.default_rng(0), []
    for stroke in house.strokes:
        lines = [np.linspace(*stroke[i : i + 2], 4) for i in range(len(stroke) - 1) for _ in "12"]
        curves = (data_of(line + rng.normal(0, 0.8, (4, 2))).replace(" ", "C", 1) for line in lines)
        paths.append(f'<path {PEN} d="{" ".join(curves)}"/>')
    found = parse("".join(paths), 'viewBox="0 0 400 400"')
    assert (len(found.ends), found.traced) == (len(house.ends), False)
    assert chamfer(found, house) < 1


@pytest.mark.parametrize("colour", ["#1e1e1e", "white"])
def test_a_pen_stroke_saved_as_a_filled_outline_gives_its_centre_line(parse, house, colour):
    mask = np.zeros((1600, 1600), np.uint8)
    cv2.polylines(mask, [(4 * s).astype(np.int32) for s in house.strokes], False, 255, 24)
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS)
    data = " ".join(data_of(outline[:, 0] / 4) for outline in outlines)
    found = parse(f'<path fill="{colour}" d="{data}"/>', 'viewBox="0 0 400 400"')
    assert found.traced
    assert chamfer(found, house) < 1
    assert len(resample(found, 1).points) < 1.1 * len(resample(house, 1).points)


def test_a_solid_shape_gives_its_whole_outline_and_no_order(parse):
    found = parse('<path d="M10 10H90V90"/>')
    assert (found, found.traced) == (Sketch([[(10, 10), (90, 10), (90, 90), (10, 10)]]), True)


def test_an_eraser_cuts_a_stroke(parse):
    found = parse(
        f'<path {PEN} d="M10 50H90"/><path d="M50 30V70" stroke="#fff" stroke-width="20"/>'
    )
    np.testing.assert_allclose(found.points, [(10, 50), (40, 50), (60, 50), (90, 50)], atol=0.5)
    assert found.ends == (2, 4)


@pytest.mark.parametrize("grid", ['stroke="black"', 'stroke="grey" stroke-width=".5"'])
def test_a_calendars_lines_are_not_ruling(parse, grid):
    lines = "".join(f"M4 {y}H96" for y in range(20, 90, 10))
    assert len(parse(f'<path {PEN} d="M4 4H96V96H4Z"/><path {grid} d="{lines}"/>').ends) == 8


def test_svgz_is_read(tmp_path):
    (tmp_path / "a.svgz").write_bytes(gzip.compress(f"<svg>{LINE}</svg>".encode()))
    assert list(sketchrnn.read(tmp_path)) == [Sketch([[(10, 20), (30, 40)]])]


def test_a_gallery_picture_is_drawn_as_in_a_viewer_and_opens_no_other_file(tmp_path):
    Image.new("RGB", (9, 9), "blue").save(tmp_path / "other.png")
    (tmp_path / "a.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10"><clipPath id="c">'
        '<rect width="5" height="10"/></clipPath><defs><rect id="r" width="10" height="10"/></defs>'
        '<use href="#r" fill="red" clip-path="url(#c)"/>'
        f'<image href="{tmp_path}/other.png" width="10" height="10"/></svg>'
    )
    picture = load_picture(tmp_path / "a.svg", 20)
    assert [picture.getpixel((x, 9)) for x in (4, 15)] == [(255, 0, 0), (255, 255, 255)]
