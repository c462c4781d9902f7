import numpy as np
import pytest

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.sketch.measure import chamfer

LINE = '<path d="M10 20 L30 40" stroke="black"/>'
OTHER = 'd="M0 0 L99 0" stroke="black"'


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
        (  # as potrace writes it
            '<g transform="translate(0,100) scale(0.1,-0.1)" fill="#000" stroke="none">'
            '<path d="M100 900 l500 0 0 -200z"/></g>',
            [[(10, 10), (60, 10), (60, 30), (10, 10)]],
        ),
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
    found, expected = parse(body), Sketch(strokes)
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
    assert chamfer(parse(f'<g transform="skewX(40)">{shape}</g>'), expected, 0.1) < 0.1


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
        '<image href="missing.png"/><text>hello</text>',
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
        ('<path d="M0 0 L NaN 5"/>', "NaN"),
        ('<path d="M0 0 L5 5 C1 2 3"/>', "malformed"),
        (f'<g transform="matrix(1 2)">{LINE}</g>', "malformed"),
        ('<circle r="wide"/>', "not a length"),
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
