"""Indexing runs the real SigLIP, on a few of the default gallery's pictures."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import sketchrnn
from sketchrnn import Gallery, Sketch
from sketchrnn.search import indexing, picture_indexing, store
from sketchrnn.search.evaluation import precision
from sketchrnn.search.pictures import load_picture

EMOJI = {"House": "1F3E0", "fish": "1F41F", "red": "1F34E", "green": "1F34F"}


@pytest.fixture(scope="module")
def gallery():
    return Gallery()


@pytest.fixture(scope="module")
def embedder():
    return pytest.importorskip("sketchrnn.search.embedder", reason="needs the photos extra")


@pytest.fixture(scope="module")
def siglip(embedder):
    return embedder.Embedder(store.DEFAULT_EMBEDDER)


@pytest.fixture
def embedded(embedder, siglip, monkeypatch):
    """Loads the model once for all tests, and counts the pictures given to it."""
    counts, embed = [], siglip.pictures
    monkeypatch.setattr(embedder, "embedder_named", lambda name: siglip)
    monkeypatch.setattr(siglip, "pictures", lambda batch: counts.append(len(batch)) or embed(batch))
    return counts


@pytest.fixture
def photos(cli, tmp_path, gallery, embedded):
    pictures = {
        name: load_picture(gallery.contents.paths[0].with_name(f"{code}.svg"), 300)
        for name, code in EMOJI.items()
    }
    files = {
        "House/1.png": "House",
        "fish/right.webp": "fish",
        "apple/a.png": "red",
        "apple/b.png": "green",
    }
    for file, name in files.items():
        (tmp_path / "photos" / file).parent.mkdir(parents=True, exist_ok=True)
        pictures[name].save(tmp_path / "photos" / file)
    exif = Image.Exif()
    exif[0x0112] = 6
    ImageOps.mirror(pictures["fish"]).rotate(90, expand=True).save(
        tmp_path / "photos/fish/left.jpg", exif=exif
    )
    (tmp_path / "photos/script.py").write_text("print()")
    (tmp_path / "photos/broken.jpg").write_text("not a picture")
    assert (
        "5 added, 0 unchanged, 0 removed, 2 files skipped"
        in cli("index", "photos", "-o", "my.index").err
    )
    return tmp_path / "photos"


def found(cli, query, *options):
    (line,) = cli("search", query, "--gallery", "my.index", "--json", *options).json()
    return [Path(match["path"]).name for match in line["matches"]], line["unknown"]


def test_the_default_gallery_works_and_is_credited(cli, examples, tmp_path):
    result = cli("search", examples / "house.svg", "--json", "--top", 3, "-o", "sheet.png")
    assert "1F3E0" in [Path(match["path"]).stem for match in result.json()[0]["matches"]]
    assert "OpenMoji" in result.err
    assert Image.open(tmp_path / "sheet.png").width > 600


def test_category_comes_first_then_pose_then_text(cli, photos, examples, tmp_path, model):
    fish = next(sketchrnn.read(examples / "fish.svg"))
    sketchrnn.write(Sketch(stroke * (-1, 1) for stroke in fish.strokes), tmp_path / "left.svg")
    assert found(cli, examples / "fish.svg", "--top", 2) == (["right.webp", "left.jpg"], False)
    assert found(cli, "left.svg", "--top", 2) == (["left.jpg", "right.webp"], False)
    sketchrnn.write(model.generate("apple", seed=0), tmp_path / "apple.svg")
    assert found(cli, "apple.svg", "--top", 2, "--text", "red")[0] == ["a.png", "b.png"]
    assert found(cli, "apple.svg", "--top", 2, "--text", "green")[0] == ["b.png", "a.png"]


def test_a_photo_finds_itself_and_folders_give_tags(cli, photos, examples):
    assert found(cli, photos / "apple/b.png", "--top", 1) == (["b.png"], True)
    (line,) = cli("search", examples / "fish.svg", "--gallery", "my.index", "--json").json()
    assert (line["tags"][0]["word"], line["tags"][0]["p"] > 0.9) == ("fish", True)


def test_one_index_holds_pictures_and_drawings(cli, photos, examples):
    cli("convert", examples / "cat.svg", "-o", photos / "mine.ndjson")
    assert "1 added, 5 unchanged" in cli("index", "photos", "-o", "my.index").err
    assert found(cli, examples / "cat.svg", "--top", 1) == (["mine.ndjson"], False)
    assert found(cli, examples / "house.svg", "--top", 1) == (["1.png"], False)


def test_a_category_that_the_gallery_lacks_goes_by_shape(cli, photos, examples):
    assert found(cli, examples / "cat.svg")[1]
    assert (
        "the gallery has no cat; ranking by shape"
        in cli("search", examples / "cat.svg", "--gallery", "my.index").err
    )


def test_a_second_run_handles_only_what_changed(cli, photos, embedded, examples):
    embedded.clear()
    (photos / "House/1.png").rename(photos / "fish/fish.png")  # names are never features
    (photos / "apple/b.png").unlink()
    Image.new("RGB", (50, 50), "blue").save(photos / "apple/a.png")
    assert "1 added, 3 unchanged, 1 removed" in cli("index", "photos", "-o", "my.index").err
    assert embedded == [1]
    names, _ = found(cli, examples / "house.svg")
    assert (names[0], len(names)) == ("fish.png", 4)


def test_a_moved_folder_is_noticed_and_costs_no_embedding(
    cli, photos, embedded, examples, tmp_path
):
    shutil.move(photos, tmp_path / "elsewhere")
    search = ["search", examples / "house.svg", "--gallery", "my.index", "-o", "sheet.jpg"]
    result = cli(*search)
    assert (result.code, "has moved or gone" in result.err) == (0, True)
    embedded.clear()
    cli("index", "elsewhere", "-o", "my.index")
    assert (embedded, cli(*search).err) == ([], "")
    assert len(Gallery(tmp_path / "my.index").contents.paths) == 5


def test_a_run_killed_mid_batch_leaves_the_index_as_it_was(photos, tmp_path):
    script = """
import os, sqlite3
database = sqlite3.connect("my.index")
database.execute("PRAGMA cache_size = 1")
database.execute("DELETE FROM files")
database.execute("UPDATE pictures SET lines = zeroblob(500000)")
os._exit(9)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert (tmp_path / "my.index-journal").exists()
    assert len(Gallery(tmp_path / "my.index").contents.paths) == 5


def test_an_interrupted_run_keeps_its_finished_batches(photos, tmp_path, model, monkeypatch):
    def interrupt(doing, done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(picture_indexing, "_BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        indexing.index([photos], tmp_path / "new.index", model, on_progress=interrupt)
    assert len(Gallery(tmp_path / "new.index").contents.paths) == 2


def test_new_categories_are_scored_without_embedding_again(photos, tmp_path, model, embedded):
    other = sketchrnn.Model([*model.categories[:-1], "goldfish"], model.decoder, model._runtime)
    assert "lacks 1 of the model's categories" in next(Gallery(tmp_path / "my.index").advice(other))
    embedded.clear()
    indexing.index([photos], tmp_path / "my.index", other)
    updated = Gallery(tmp_path / "my.index")
    assert (embedded, list(updated.advice(other))) == ([], [])
    assert updated.contents.paths[updated.scorers()[0].logits[:, -1].argmax()].parent.name == "fish"


def test_evaluate_matches_folders_however_they_are_spelt(cli, photos, examples, tmp_path):
    result = cli(
        "evaluate",
        examples / "house.svg",
        examples / "fish.svg",
        "--gallery",
        "my.index",
        "--json",
        "--plots",
        ".",
    )
    assert [result.json()[0][name] for name in ("queries", "map", "precision_at_3")] == [2, 1, 0.5]
    assert "such as 'apple'" in result.err
    assert (tmp_path / "precision_recall.png").exists()


def test_average_precision():
    precisions, first_three = precision(
        np.array([4, 3, 2, 1]), np.array([False, True, False, True])
    )
    assert (precisions.tolist(), first_three) == ([1 / 2, 2 / 4], 1 / 3)


@pytest.mark.usefixtures("embedder")
def test_an_empty_folder_makes_no_index_and_another_file_is_not_overwritten(
    cli, tmp_path, examples
):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("mine")
    assert "give photos" in cli("index", "empty", "-o", "my.index").err
    assert cli("index", examples, "-o", "notes.txt").code == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "my.index").exists()


@pytest.mark.usefixtures("embedder")
def test_embedding_from_python_prints_nothing_and_leaves_torchs_randomness_alone(examples):
    script = f"""
import sketchrnn, torch
before = torch.get_rng_state()
fish = next(sketchrnn.read({str(examples / "fish.svg")!r}))
assert sketchrnn.Gallery().search(sketchrnn.load(), fish, text="blue")
assert before.equal(torch.get_rng_state())
"""
    ours = ("TRANSFORMERS_VERBOSITY", "HF_HUB_DISABLE_PROGRESS_BARS")
    plain = {name: value for name, value in os.environ.items() if name not in ours}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=plain)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_texts_are_padded_to_the_models_length_whatever_the_tokenizer_says(siglip, monkeypatch):
    """SigLIP 2's tokenizer states no length of its own."""
    expected = siglip.texts(["a cat", "a red house on a hill"])
    monkeypatch.setattr(siglip._processor.tokenizer, "model_max_length", int(1e30))
    np.testing.assert_array_equal(siglip.texts(["a cat", "a red house on a hill"]), expected)
