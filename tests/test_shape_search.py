"""Shape methods, photos as lines, drawings as a gallery, and learning from pairs."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from PIL import Image, ImageDraw, ImageOps
from strategies import batches, byte_sketches

import sketchrnn
from sketchrnn import Gallery, Sketch
from sketchrnn.raster import edges
from sketchrnn.search import descriptors, drawing_indexing, drawing_vectors, methods, store
from sketchrnn.search.indexing import index
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch import augment
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer, resample
from sketchrnn.sketch.prepare import normalise

SHAPES = {
    "wedge": [(30, 170), (170, 170), (170, 30)],
    "mirrored wedge": [(30, 170), (170, 170), (30, 30)],
    "ell": [(40, 30), (90, 30), (90, 120), (170, 120), (170, 170), (40, 170)],
    "diamond": [(100, 25), (175, 100), (100, 175), (25, 100)],
    "slab": [(25, 75), (175, 75), (175, 125), (25, 125)],
}


def outline(corners):
    return Sketch([[*corners, corners[0]]])


def photo_of(corners, colour="firebrick", ground=None):
    page = ground or Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(page).polygon(corners, colour)
    return page


def wobbly(corners, seed=0):
    lines = Batch.of([resample(outline(corners), 10)])
    return augment.bend(lines, np.random.default_rng(seed), 0.01).sketches()[0].transformed(3, 50)


def first(cli, query, *options):
    result = cli("search", query, "--gallery", "my.index", "--json", *options)
    assert result.code == 0, result.err
    return result.json()[0]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, corners in SHAPES.items():
        photo_of(corners).save(tmp_path / f"photos/{name}.jpg")
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def doodles(model):
    return {word: model.generate(word, 40, seed=0) for word in ("house", "fish", "ladder")}


@pytest.fixture
def drawings(tmp_path, doodles):
    for name, word in (("a.ndjson", "house"), ("fish.bin.gz", "fish"), ("c.csv", "ladder")):
        sketchrnn.write(doodles[word], tmp_path / "drawings" / name)
    return tmp_path / "drawings"


@pytest.mark.parametrize("method", methods.SHAPES)
def test_every_method_finds_a_shape_from_a_sketch_or_a_photo(cli, photos, tmp_path, method):
    assert cli("index", "photos", "--method", method, "-o", "my.index", "--csv", "d.csv").code == 0
    for name, corners in SHAPES.items():
        sketchrnn.write(wobbly(corners), tmp_path / "query.svg")
        photo_of(corners, "navy").resize((500, 500)).save(tmp_path / "query.png")
        for query in ("query.svg", "query.png"):
            matches = first(cli, query)["matches"]
            assert Path(matches[0]["path"]).stem == name
            assert 1 >= matches[0]["score"] > matches[-1]["score"] >= 0
    header, *rows = csv.reader((tmp_path / "d.csv").read_text().splitlines())
    stored = Gallery(tmp_path / "my.index").scorers()[0].rows
    assert header[:4] == ["path", "number", "word", "d0"]
    assert np.allclose(np.array([row[3:] for row in rows], float), stored, rtol=1e-4)


@pytest.mark.parametrize("name", methods.SHAPES)
def test_any_drawing_has_a_finite_score(name):
    method = methods.method_named(name)
    method.fit(Outlines.of(map(outline, SHAPES.values())))

    @given(batches)
    def check(sketches):
        rows = method.describe(Outlines.of(sketches))
        scores = method.matcher(rows)(rows)
        assert scores.shape == (len(sketches),) * 2
        assert ((scores >= 0) & (scores <= 1 + 1e-6)).all()

    check()


@given(byte_sketches)
def test_the_frame_ignores_place_size_and_neighbours(sketch):
    alone = Outlines.of([sketch]).framed.points
    moved = Outlines.of([outline(SHAPES["ell"]), sketch.transformed(4, -70)]).framed
    assert np.allclose(moved.sketches()[1].points, alone, atol=0.05)


@given(batches)
def test_stored_lines_are_good_to_half_a_pixel(sketches):
    lines = normalise(Batch.of(sketches))
    stored = store.unpack_lines(store.pack_lines(lines))
    assert np.abs(stored.points - lines.points).max() <= 0.5 + 1e-9
    assert (stored.lifts == lines.lifts).all()
    assert (stored.lengths == lines.lengths).all()


def test_colour_counts_only_between_photos(cli, photos, tmp_path):
    photo_of(SHAPES["ell"], "navy").save(photos / "blue.png")
    photo_of(SHAPES["ell"], "firebrick").save(photos / "ell.jpg")
    cli("index", "photos", "--method", "knn", "-o", "my.index")
    for colour, name in (("#000090", "blue"), ("#b02020", "ell")):
        photo_of(SHAPES["ell"], colour).save(tmp_path / "query.png")
        assert Path(first(cli, "query.png")["matches"][0]["path"]).stem == name


def test_a_method_that_was_not_indexed_gives_the_same_answer(cli, photos, examples):
    cli("index", "photos", "--method", "ehd", "-o", "my.index")
    worked_out = first(cli, examples / "fish.svg", "--method", "hog")
    cli("index", "photos", "--method", "hog", "-o", "my.index")
    assert first(cli, examples / "fish.svg") == worked_out
    search = ("search", examples / "fish.svg", "--gallery", "my.index", "--method")
    assert "with --pairs" in cli(*search, "triplet").err
    assert "by shape alone" in cli(*search, "default").err
    assert "choose default, edges" in cli(*search, "nope").err


def test_the_pseudo_sketch_keeps_the_subject_and_canny_the_background_too(cli, tmp_path):
    grain = np.random.default_rng(0).integers(-28, 28, (40, 40, 1)) + np.array([90, 150, 80])
    grass = Image.fromarray(grain.astype(np.uint8)).resize((200, 200))
    photo_of(SHAPES["ell"], ground=grass).save(tmp_path / "photo.jpg", quality=95)
    errors = {}
    for name, options in (("salient", ()), ("canny", ("--lines", "canny"))):
        assert cli("convert", "photo.jpg", "-o", f"{name}.ndjson", *options).code == 0
        (lines,) = sketchrnn.read(tmp_path / f"{name}.ndjson")
        errors[name] = chamfer(lines, outline(SHAPES["ell"]))
    assert errors["salient"] < errors["canny"] / 2


def test_real_photos_and_real_drawings_are_told_apart(data):
    def share(pattern, step):
        files = sorted(data.glob(pattern))[::step]
        return np.mean([edges.is_photo(np.asarray(Image.open(f).convert("RGB"))) for f in files])

    assert share("scans/*", 1) == share("tuberlin/*/*", 40) == 0
    assert share("photos/*/*", 25) > 0.9


def test_drawings_are_found_with_their_place_and_tags(cli, drawings, doodles, tmp_path):
    assert "120 added" in cli("index", "drawings", "-o", "my.index").err
    sketchrnn.write(doodles["fish"][6].transformed(2.5, 40), tmp_path / "query.svg")
    result = first(cli, "query.svg", "-o", "sheet.png")
    best = result["matches"][0]
    assert (Path(best["path"]).name, best["number"], best["word"]) == ("fish.bin.gz", 7, "fish")
    assert best["score"] > 0.97
    assert result["tags"][0]["word"] == "fish"
    assert sum(tag["p"] for tag in result["tags"]) == pytest.approx(1, abs=1e-4)
    assert first(cli, "query.svg", "--method", "chamfer")["matches"][0]["number"] == 7
    evaluated = cli("evaluate", "drawings", "--gallery", "my.index", "--json").json()[0]
    assert evaluated["map"] > 0.9


def test_drawings_in_many_shards_are_kept_up_to_date(
    drawings, doodles, tmp_path, model, monkeypatch
):
    monkeypatch.setattr(drawing_vectors, "SHARD", 25)
    monkeypatch.setattr(drawing_indexing, "_SMALL_SHARD", 21)
    path = tmp_path / "my.index"
    index([drawings], path, model)
    (drawings / "c.csv").unlink()
    sketchrnn.write(doodles["ladder"][:3], drawings / "d.ndjson")
    summary = index([drawings], path, model)
    assert (summary.added, summary.unchanged, summary.removed) == (3, 80, 40)
    gallery = Gallery(path)
    everything = gallery.search(model, doodles["house"][0], top=500)
    assert len({match.item for match in everything}) == len(everything) == 83
    for sketch in (*doodles["house"][::9], *doodles["fish"][::9], doodles["ladder"][2]):
        assert chamfer(gallery.drawing(gallery.search(model, sketch)[0].item), sketch) < 1
    with store.opened(path) as database:
        named = {name for (name,) in database.execute("SELECT name FROM shards")}
    assert {file.name for file in store.vector_folder(path).iterdir()} == named


def test_lost_vectors_and_an_interrupted_run_are_named_and_mended(
    cli, drawings, examples, tmp_path, model
):
    def interrupt(doing, done, total):
        if doing == "describing drawings":
            raise KeyboardInterrupt

    search = ("search", examples / "house.svg", "--gallery", "my.index")
    with pytest.raises(KeyboardInterrupt):
        index([drawings], tmp_path / "my.index", model, on_progress=interrupt)
    assert "did not finish" in cli(*search).err
    cli("index", "drawings", "-o", "my.index")
    shutil.rmtree(tmp_path / "my.index.vectors")
    assert "keep that folder beside its index" in cli(*search).err
    cli("index", "drawings", "-o", "my.index")
    assert "tags: house" in cli(*search).out


def test_bad_records_are_reported_and_sidecars_are_not(cli, photos, doodles, tmp_path):
    (photos / "wedge.jpg.json").write_text('{"title": "wedge.jpg"}')
    assert cli("index", "photos", "--method", "edges", "-o", "my.index").code == 0
    sketchrnn.write(Sketch(doodles["fish"][0].strokes, "=1+1"), photos / "mine.ndjson")
    with (photos / "mine.ndjson").open("a") as file:
        file.write("{broken\n")
    result = cli("index", "photos", "-o", "my.index", "--csv", "d.csv")
    assert (result.code, "mine.ndjson: line 2" in result.err) == (2, True)
    assert list(csv.reader((tmp_path / "d.csv").read_text().splitlines()))[-1][1:3] == [
        "1",
        "'=1+1",
    ]


def test_only_the_default_takes_very_many_drawings(cli, drawings, examples, monkeypatch):
    monkeypatch.setattr(descriptors, "MAX_DRAWINGS", 100)
    cli("index", "drawings", "-o", "my.index")
    assert "at most 100" in cli("index", "drawings", "-o", "my.index", "--method", "sift").err
    assert first(cli, examples / "house.svg")["tags"][0]["word"] == "house"


def test_mistakes_cost_no_file_and_leave_no_index(cli, drawings, tmp_path, monkeypatch):
    monkeypatch.setattr(descriptors, "MAX_DRAWINGS", 10)
    arguments, before = ("index", "drawings", "-o", "my.index"), (drawings / "c.csv").read_bytes()
    assert "add --force" in cli(*arguments, "--csv", "drawings/c.csv").err
    assert "give --pairs" in cli(*arguments, "--method", "triplet").err
    assert "at most 10 drawings" in cli(*arguments, "--method", "ehd").err
    assert (drawings / "c.csv").read_bytes() == before
    assert not (tmp_path / "my.index").exists()


def test_shapes_and_drawings_need_neither_pytorch_nor_tensorflow(photos, drawings, tmp_path):
    script = """
import sys
import sketchrnn
from sketchrnn.raster import edges
from sketchrnn.search.indexing import index
model = sketchrnn.load()
for folder, method in (("photos", "sift"), ("drawings", None)):
    index([folder], f"{folder}.index", model, method=method)
    print(len(sketchrnn.Gallery(f"{folder}.index").search(model, model.generate("cat")[0])))
print(*{"torch", "transformers", "tensorflow", "keras"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["5", "10"]


@pytest.fixture
def pairs(tmp_path):
    """Each wedge is drawn facing the other way, which only learning can find out."""
    for folder in ("sketches", "photos"):
        (tmp_path / "pairs" / folder).mkdir(parents=True)
    for name, corners in SHAPES.items():
        ImageOps.mirror(photo_of(corners)).save(tmp_path / f"pairs/photos/{name}.png")
        for seed in range(3):
            sketchrnn.write(wobbly(corners, seed), tmp_path / f"pairs/sketches/{name}_{seed}.svg")
    return tmp_path / "pairs"


def test_pairs_teach_what_shape_alone_gets_wrong(cli, pairs, tmp_path, monkeypatch):
    triplet = pytest.importorskip("sketchrnn.training.triplet", reason="needs the train extra")
    monkeypatch.setattr(triplet, "_RATE", 3e-3)
    assert cli("index", "pairs/photos", "--pairs", "pairs", "-o", "my.index").code == 0
    sketchrnn.write(wobbly(SHAPES["wedge"], seed=9), tmp_path / "query.svg")
    learnt, plain = (first(cli, "query.svg", *o)["matches"][0] for o in ((), ("--method", "edges")))
    assert [Path(match["path"]).stem for match in (learnt, plain)] == ["wedge", "mirrored wedge"]


def test_a_sketch_with_no_photo_is_named(cli, pairs):
    (pairs / "photos/ell.png").unlink()
    arguments = ("index", "pairs/photos", "-o", "my.index", "--pairs")
    assert "ell_0.svg: there is no photo" in cli(*arguments, "pairs").err
    assert "pairs need sketches/ and photos/" in cli(*arguments, ".").err
