import csv
import gzip
import io
import json
import os
import pickle
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from strategies import byte_sketches, sketches

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.formats import registry
from sketchrnn.formats.page import PageOptions
from sketchrnn.formats.writing import Output
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import render

LINE = '{"word": "cat", "drawing": [[[0, 10, 20], [5, 0, 5]], [[7], [9]]]}'
DRAWING = Sketch([[(0, 5), (10, 0), (20, 5)], [(7, 9)]])
POINTS = [stroke.tolist() for stroke in DRAWING.strokes]
OFFSETS = [(0, 5, 0), (10, -5, 0), (10, 5, 1), (-13, 4, 1)]
AWKWARD_WORDS = ["<b>&", "=1+1", "../x", 'a,"b"', "'=x", "猫"]


def read_from(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(sketchrnn.read(path))


def round_trip(folder, name, drawings):
    sketchrnn.write(drawings, folder / name)
    return list(sketchrnn.read(folder / name))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.mark.parametrize("name", ["a.ndjson", "a.NDJSON.gz", "a.json", "a.csv", "a.inkml", "a.svg"])
@given(sketch=sketches)
def test_any_coordinates_go_there_and_back(scratch, name, sketch):
    (back,) = round_trip(scratch, name, [sketch])
    assert back == sketch


@pytest.mark.parametrize("name", ["a.bin", "a.bin.gz", "a.npz"])
@given(drawings=st.lists(byte_sketches, min_size=1, max_size=12))
def test_simplified_drawings_go_there_and_back(scratch, name, drawings):
    assert round_trip(scratch, name, drawings) == drawings


@pytest.mark.parametrize("extension", sorted(registry.READERS.keys() & registry.WRITERS.keys()))
@given(place=st.floats(0, 1), junk=st.binary(max_size=4), cut=st.booleans())
def test_a_damaged_file_reads_or_raises_input_error(scratch, extension, place, junk, cut):
    path = scratch / f"damaged{extension}"
    sketchrnn.write(DRAWING, path)
    good = path.read_bytes()
    at = int(place * len(good))
    path.write_bytes(good[:at] + junk + (b"" if cut else good[at + len(junk) :]))
    errors = []
    found = list(sketchrnn.read(path, on_error=errors.append))
    assert found or errors
    assert all(str(error).startswith(str(path)) for error in errors)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ndjson", f"\ufeff{LINE}\r\n\r\n  \r\n"),
        ("a.ndjson", LINE.replace("10", "10.0")),
        ("a.ndjson", LINE.replace("10", '"10"')),
        ("a.csv", 'sep=,\nMy drawings\n\ndrawing\n"[[[0,10,20],[5,0,5]],[[7],[9]]]"'),
        ("a.ndjson", '{"drawing": [[[0,10,20],[5,0,5],[0,8,19]],[[],[]],[[7],[9],[40]]]}'),
        ("a.ndjson", "[[[0,10,20],[5,0,5]],[[7],[9]]]"),
        ("a.json", json.dumps([json.loads(LINE)], indent=2)),
        ("a.json", json.dumps(json.loads(LINE), indent=2)),
        ("a.json", "[[[0,10,20],[5,0,5]],[[7],[9]]]"),
        ("a.json", "[[[0,5],[10,0],[20,5]],[[7,9]]]"),
        ("a.json", json.dumps([[{"x": x, "y": y} for x, y in s] for s in POINTS])),
        (
            "a.json",
            json.dumps([{"points": [{"x": x, "y": y, "time": 1} for x, y in s]} for s in POINTS]),
        ),
        (
            "a.json",
            json.dumps([{"dx": x, "dy": y, "pen": "up" if up else "down"} for x, y, up in OFFSETS]),
        ),
        ("a.json", json.dumps([[x, y, 1 - up, up, 0] for x, y, up in OFFSETS] + [[0, 0, 0, 0, 1]])),
        ("a.json", json.dumps(OFFSETS)),
        ("a.jsonl", '{"word": 64, "drawing": {"x": [[0, 10, 20], [7]], "y": [[5, 0, 5], [9]]}}'),
        ("a.json", "[[[[0,10,20],[5,0,5]],[[7],[9]]]]"),
        ("a.csv", '\ufeffWord;Drawing\r\ncat;"[[[0,10,20],[5,0,5]],[[7],[9]]]"\r\n;\r\n'),
        ("a.inkml", "<ink><trace>0 5,'10'-5,\"0\"10</trace><trace>7 9</trace></ink>"),
        (
            "a.inkml",
            '<ink><traceFormat><channel name="T"/><channel name="X"/><channel name="Y"/>'
            "</traceFormat><trace>1 0 5, 2 10 0, 3 20 5</trace><trace>4 7 9</trace></ink>",
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read_from(tmp_path, name, content) == [DRAWING]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ndjson", "", "empty"),
        ("a.ndjson", f"[\n{LINE}\n]", "a JSON array"),
        ("a.ndjson", "\n\n", "no drawings"),
        ("a.ndjson", f"{LINE}\n{LINE[:30]}", "line 2: the record is cut off"),
        ("a.ndjson", LINE.replace("10", "NaN"), "line 1: a coordinate is NaN"),
        ("a.ndjson", LINE.replace("10, ", ""), "as many x as y"),
        ("a.ndjson", '{"word": "cat"}', "drawing"),
        ("a.ndjson", LINE.encode("utf-16"), "UTF-8"),
        ("a.ndjson.gz", gzip.compress(LINE.encode())[:-12], "cut off"),
        ("a.ndjson.gz", LINE, "gzip"),
        ("a.ndjson.gz", gzip.compress(b"1" * 20_000_000), "longer than"),
        ("a.bin", b"\0" * 10 + b"\1\0\0\0\0\1\0\3\0\1", "drawing 1: the file is cut off"),
        ("a.json", "[[[0,1],[5,9]],[[7,2],[9,4]]]", "could be"),
        ("a.csv", "x,y\n1,2", "`drawing`"),
        ("cat.npz", "\n<!DOCTYPE html><html>", "web page.*https://storage.googleapis.com"),
        ("a.npz", b"PK\3\4 and no more", "cut off"),
        ("a.inkml", "<ink><trace>1 2, 3</trace></ink>", "trace 1"),
        ("a.inkml", "<ink><trace>1 2, NaN 3</trace></ink>", "NaN"),
        ("a.png", "text", "not a PNG"),
        ("a.docx", "text", "must end in"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_name_their_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_from(tmp_path, name, content)
    assert str(caught.value).count(name) == 1


def test_a_bad_record_does_not_stop_the_rest(tmp_path):
    (tmp_path / "a.ndjson").write_text(f"{LINE}\nnonsense\n{LINE}\n")
    errors = []
    assert list(sketchrnn.read(tmp_path, on_error=errors.append)) == [DRAWING] * 2
    assert ["line 2" in str(error) for error in errors] == [True]


def npz_of(payload):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive, archive.open("train.npy", "w") as entry:
        np.lib.format.write_array_header_1_0(
            entry, {"descr": "|O", "fortran_order": False, "shape": (1,)}
        )
        entry.write(payload)
    return data.getvalue()


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="mkdir; only NumPy's array parts"):
        read_from(tmp_path, "a.npz", npz_of(pickle.dumps(Trap())))
    assert not (tmp_path / "ran").exists()


def test_npz_is_what_magenta_loads(tmp_path):
    sketchrnn.write([DRAWING] * 20, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz", encoding="latin1", allow_pickle=True) as arrays:
        assert [len(arrays[split]) for split in ("train", "valid", "test")] == [16, 2, 2]
        assert arrays["test"][0].dtype == np.int16
        assert arrays["test"][0].tolist() == [[0, 5, 0], [10, -5, 0], [10, 5, 1], [-13, 4, 1]]
    assert b"numpy.core.multiarray" in zipfile.ZipFile(tmp_path / "a.npz").read("train.npy")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["cat/1.svg", "dog/rex.svg"], ["cat", "dog"]),
        (["cat 1.svg", "cat_2.svg", "hot_dog (1).svg"], ["cat", "cat", "hot_dog"]),
        (["felix.svg", "tom.svg"], ["pets", "pets"]),
        (["1.svg", "2.svg", ".hidden/3.svg"], ["pets", "pets"]),
        (["drawing-1.svg", "drawing-2.svg", "tall.json"], ["pets"] * 3),
        (["take_1.svg", "take_2.svg"], ["pets"] * 2),
        (["R1_0001.bin", "R2_0001.npz"], ["R1", "R2"]),
        (["caf\udce9/1.svg"], ["caf\\xe9"]),
        (["owl/part_1.json", "7.bin"], ["7", "owl"]),
        (["more/owl.bin.gz", "t-shirt.full.npz"], ["owl", "t-shirt"]),
    ],
)
def test_folders_name_their_drawings(tmp_path, names, words):
    for name in names:
        sketchrnn.write(DRAWING, tmp_path / "pets" / name)
    assert [sketch.word for sketch in sketchrnn.read(tmp_path / "pets")] == words


@pytest.mark.parametrize("name", ["a.svg", "a.csv", "a.ndjson"])
def test_awkward_words_stay_text(tmp_path, name):
    drawings = [Sketch(DRAWING.strokes, word) for word in AWKWARD_WORDS]
    assert [sketch.word for sketch in round_trip(tmp_path, name, drawings)] == AWKWARD_WORDS


def test_csv_holds_no_formula_and_svg_no_control_character(tmp_path):
    sketchrnn.write(Sketch(DRAWING.strokes, "=1+1"), tmp_path / "a.csv")
    assert next(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))["word"] == "'=1+1"
    sketchrnn.write([Sketch(DRAWING.strokes, "a\0b")] * 2, tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").findtext(".//{*}text") == "a\ufffdb"


@pytest.mark.parametrize("kind", ["svg", "bin"])
def test_a_file_each_stays_in_its_folder_and_overwrites_nothing(tmp_path, kind):
    for _ in range(2):
        drawings = [Sketch(DRAWING.strokes, word) for word in AWKWARD_WORDS]
        Output(Path(f"a.{kind}"), PageOptions()).to_folder(drawings, tmp_path / "out")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.parent for path in files] == [tmp_path / "out"] * 2 * len(AWKWARD_WORDS)


labels = st.sampled_from([*AWKWARD_WORDS, "R1", "r1", "7", "a_0001", "con", "50%", "a.b", "-"]) | (
    st.text(st.characters(exclude_categories=["Cs", "Mn", "Mc"]), min_size=1, max_size=8)
    .map(str.strip)
    .filter(bool)
)
values = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.text(max_size=5)
    | st.lists(st.integers(0, 9), max_size=2)
)
records = st.dictionaries(st.sampled_from(["key_id", "countrycode", "timestamp", "Pupil"]), values)
HOLD_FIELDS = ["ndjson", "json", "csv", "npz", "svg", "inkml"]


@pytest.mark.parametrize("second", [*HOLD_FIELDS, "bin"])
@pytest.mark.parametrize("first", HOLD_FIELDS)
@settings(max_examples=6)
@given(st.lists(st.tuples(byte_sketches, labels, records, st.booleans()), min_size=1, max_size=3))
def test_every_pair_of_formats_keeps_strokes_labels_and_fields(
    tmp_path_factory, first, second, drawn
):
    originals, folder = [], tmp_path_factory.mktemp("pair")
    for sketch, word, info, traced in drawn:
        originals.append(Sketch(sketch.strokes, word, info=info))
        originals[-1].traced = traced

    def summary(sketches):
        fields = second != "bin"
        rows = [
            (s.word, s.ends, s.points.tolist(), fields and (s.traced, sorted(s.info.items())))
            for s in sketches
        ]
        return sorted(map(repr, rows))

    between = originals[:1] if first == "inkml" else originals
    back = round_trip(folder, f"all.{first}", between)
    assert back == between
    Output(Path(f"a.{second}"), PageOptions()).to_folder(back, folder / "each")
    assert summary(sketchrnn.read(folder / "each")) == summary(between)


@pytest.mark.parametrize("name", ["a.ndjson", "a.json", "a.csv", "a.inkml"])
def test_times_and_symbols_are_kept_and_an_empty_stroke_shifts_no_symbol(tmp_path, name):
    strokes = [[[0, 9], [0, 9], [0, 16.5]], [[], [], []], [[7], [9], [40]]]
    line = {"drawing": strokes, "symbols": [{"label": "dot", "strokes": [1, 2]}]}
    (back,) = round_trip(tmp_path, name, read_from(tmp_path, "in.ndjson", json.dumps(line)))
    assert back.times.tolist() == [0, 16.5, 40]
    assert [(symbol.label, symbol.strokes) for symbol in back.info["symbols"]] == [("dot", [1])]


def test_bin_keeps_googles_fields_and_what_a_format_loses_is_said_once(tmp_path):
    info = {"key_id": "5152802093400064", "countrycode": "NZ", "recognized": False}
    info["timestamp"] = "2017-03-01 20:41:36 UTC"
    notes = []
    sketchrnn.write(
        Sketch(DRAWING.strokes, "owl", info=info), tmp_path / "owl.bin", on_note=notes.append
    )
    assert (next(sketchrnn.read(tmp_path / "owl.bin")).info, notes) == (info, [])
    large = Sketch(DRAWING.transformed(50).strokes, "cat", info={"pupil": "Ann"})
    large.times = np.arange(4.0)
    sketchrnn.write([large] * 9, tmp_path / "owl.bin", on_note=notes.append)
    (note,) = notes
    assert [note.count(lost) for lost in ("pen times", "coordinates", "`word`", "`pupil`")] == [
        1
    ] * 4


def test_sketches_do_not_share_their_info():
    first, second = Sketch([[(0, 0)]]), Sketch([[(0, 0)]])
    first.info["key_id"] = "x"
    first.transformed(2).info["key_id"] = "y"
    assert (first.info, second.info) == ({"key_id": "x"}, {})


def test_the_largest_grid_reads_back(tmp_path, model):
    cats = model.generate("cat", 4, seed=0) * 2500
    assert round_trip(tmp_path, "a.svg", cats) == cats


@pytest.mark.parametrize(
    ("first_row", "points"),
    [
        ((0, 0), [(0, 0), (-4, 5)]),
        ((6, 1), [(6, 1), (2, 6)]),
        ((-3, 1), [(0, 0), (-3, 1), (-7, 6)]),
        ((3, 1), [(0, 0), (3, 1), (-1, 6)]),
    ],
)
def test_the_first_row_of_offsets_is_a_line_only_where_it_cannot_be_a_position(
    tmp_path, first_row, points
):
    rows = np.array([[*first_row, 0], [-4, 5, 1]], np.int16)
    np.savez(tmp_path / "a.npz", train=rows[None])
    np.save(tmp_path / "b.npy", rows)
    np.save(
        tmp_path / "c.npy", np.array([[*first_row, 1, 0, 0], [-4, 5, 0, 1, 0], [0, 0, 0, 0, 1]])
    )
    assert list(sketchrnn.read(tmp_path)) == [Sketch([points])] * 3


@pytest.mark.parametrize("levels", [np.uint8(255), np.float32(1)])
def test_googles_bitmaps_are_traced(tmp_path, house, model, levels):
    bitmap = render(Batch.of([house]), 28).reshape(1, 784) / 255 * levels
    np.save(tmp_path / "full_numpy_bitmap_house.npy", bitmap.astype(levels.dtype).repeat(2, axis=0))
    found = list(sketchrnn.read(tmp_path))
    assert [(s.word, s.traced, model.recognize(s)[0].word) for s in found] == [
        ("house", True, "house")
    ] * 2


@pytest.mark.parametrize(
    ("body", "strokes"),
    [
        ("<trace>#10 #1F,#20 #2F</trace>", [[(16, 31), (32, 47)]]),
        (
            '<trace xml:id="a" continuation="begin">1 2</trace>'
            '<trace continuation="end" priorRef="#a">5 6</trace>',
            [[(1, 2), (5, 6)]],
        ),
        (
            '<definitions><trace xml:id="t">1 2,3 4,5 6,7 8</trace><trace>9 9</trace></definitions>'
            '<traceView traceDataRef="#t" from="2" to="3"/>',
            [[(3, 4), (5, 6)]],
        ),
        (
            '<definitions><context xml:id="a"><traceFormat><channel name="X"/>'
            '<channel name="Y" orientation="-ve"/></traceFormat></context><context xml:id="b">'
            '<inkSource><traceFormat><channel name="F"/><channel name="X"/><channel name="Y"/>'
            '</traceFormat><channelProperty channel="X" name="resolution" value="1"/>'
            '<channelProperty channel="Y" name="resolution" value="2"/></inkSource></context>'
            '</definitions><trace contextRef="#a">1 2</trace><trace contextRef="#b">9 1 8</trace>',
            [[(1, -2)], [(1, 4)]],
        ),
    ],
)
def test_inkml_follows_its_standard(tmp_path, body, strokes):
    (sketch,) = read_from(
        tmp_path, "a.xml", f'<ink><annotation type="label">x</annotation>{body}</ink>'
    )
    assert (sketch, sketch.word) == (Sketch(strokes), "x")


def test_a_file_of_which_nothing_can_be_read_gets_one_line(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"drawing": "?"}] * 66))
    errors = []
    assert list(sketchrnn.read(tmp_path, on_error=errors.append)) == []
    assert ["none of its 66 records" in str(error) for error in errors] == [True]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield DRAWING
        raise InputError("no more")

    (tmp_path / "a.ndjson").write_text("old")
    with pytest.raises(InputError, match="no more"):
        sketchrnn.write(failing(), tmp_path / "a.ndjson")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.ndjson", "old")]


def test_animations_draw_stroke_by_stroke(tmp_path, house):
    sketchrnn.write(house, tmp_path / "a.svg", animate=True)
    times = [
        a.get("keyTimes").split(";")
        for a in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}animate")
    ]
    assert [t[1] for t in times] == ["0.0000", *(t[2] for t in times[:-1])]
    assert next(sketchrnn.read(tmp_path / "a.svg")) == house
    sketchrnn.write(house, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        ink = [
            (gif.seek(n), np.sum(np.asarray(gif.convert("L")) < 128))[1]
            for n in range(gif.n_frames)
        ]
    assert ink == sorted(ink)
    assert ink[-1] > 20 * ink[0] > 0


@pytest.mark.parametrize(
    ("path", "count", "word"),
    [
        ("bin", 1, "bed"),
        ("kaggle/cat.csv", 25, "cat"),
        ("npz", 11_100, "short_kanji"),
        ("svg", 12, "airplane"),
    ],
)
def test_published_files(data, path, count, word):
    found = list(sketchrnn.read(data / "formats" / path))
    assert (len(found), found[0].word) == (count, word)


def test_published_inkml_with_one_malformed_file(data):
    errors = []
    assert len(list(sketchrnn.read(data / "formats/inkml", on_error=errors.append))) == 5
    assert [Path(str(error).split(":")[0]).name for error in errors] == ["writer1_1.inkml"]


def test_kaggle_csv_equals_ndjson(data):
    table, lines = (
        list(sketchrnn.read(data / "formats" / p))
        for p in ("kaggle/cat.csv", "simplified/cat.ndjson")
    )
    assert table == lines
    assert [s.info["key_id"] for s in table] == [s.info["key_id"] for s in lines]
