"""Nothing is sent, overwritten or passed over, and what the first release wrote still opens."""

import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from conftest import RELEASED
from PIL import Image

import sketchrnn
from sketchrnn import Gallery, InputError, Sketch
from sketchrnn.files import locked
from sketchrnn.inference.evaluation import evaluate
from sketchrnn.search import store

COMMAND = [sys.executable, "-m", "sketchrnn_app.cli"]
WORDS = ["cat", "fish", "house"]


@pytest.fixture
def three(examples):
    return list(sketchrnn.read(*(examples / f"{word}.svg" for word in WORDS)))


@pytest.fixture
def unreadable(monkeypatch):
    """Makes folders of the given names refuse to be listed, which their mode cannot for root."""
    names, scandir = set(), os.scandir

    def guarded(path):
        if Path(path).name in names:
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    return names


@pytest.mark.slow
def test_a_fresh_home_gets_only_our_own_files(tmp_path, examples):
    script = """
import os
before = dict(os.environ)
import sketchrnn
sketchrnn.train, sketchrnn.load().generate("cat")
by_others = {"LD_LIBRARY_PATH", "KMP_DUPLICATE_LIB_OK"}  # OpenCV's and threadpoolctl's own
assert not {name for name, _ in before.items() ^ os.environ.items()} - by_others
from sketchrnn_app.cli.main import app
for line in [
    "generate cat owl -n 3 -o a.ndjson", "search a.ndjson", "index a.ndjson -o a.index",
    "teach a.ndjson -o t.sketchrnn", "evaluate a.ndjson --plots plots",
    "train a.ndjson --size tiny --decoder-only --steps 1 -o m.sketchrnn",
]:
    app(line.split(), standalone_mode=False)
"""
    home = tmp_path / "home"
    home.mkdir()
    plain = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run(
        [sys.executable, "-c", script], env=plain | {"HOME": str(home)}, cwd=tmp_path, check=True
    )
    left = {path.relative_to(home).parts[:2] for path in home.rglob("*") if path.is_file()}
    assert left == {(".cache", "sketchrnn")}


@pytest.mark.parametrize(
    "arguments",
    [
        "search q.png -o q.png",
        "convert q.png -o ./q.png",
        "vary q.svg -o link.svg",
        "complete q.svg -o q.svg",
        "interpolate q.png q.svg -o q.svg",
        "find q.svg -o q.svg",
        "convert . -o q.svg",
        "convert . -o ./",
        "generate cat -o locked.svg",
        "generate cat -o cat.gen.json",
        "teach two.ndjson -o m.sketchrnn",
        "teach two.ndjson -o two.ndjson",
        "train two.ndjson -o m.sketchrnn",
    ],
)
def test_an_input_a_model_or_a_read_only_file_is_replaced_only_by_force(
    cli, tmp_path, three, arguments
):
    for name in ("q.png", "q.svg", "locked.svg", "cat.gen.json"):
        sketchrnn.write(three[2], tmp_path / name)
    sketchrnn.write(three, tmp_path / "two.ndjson")
    shutil.copy(RELEASED / "tiny.sketchrnn", tmp_path / "m.sketchrnn")
    (tmp_path / "link.svg").symlink_to("q.svg")
    (tmp_path / "locked.svg").chmod(0o444)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli(*arguments.split())
    assert (result.code, "--force" in result.err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    if not arguments.startswith("train"):
        assert cli(*arguments.split(), "--force").code == 0


@pytest.mark.parametrize("mode", [0o600, 0o444])
def test_a_files_mode_survives(tmp_path, house, mode):
    (tmp_path / "a.svg").touch(mode)
    sketchrnn.write(house, tmp_path / "a.svg", force=True)
    assert (tmp_path / "a.svg").stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("output", ["d/all.ndjson", "d/out/"])
def test_an_output_inside_the_input_folder_is_never_read(cli, tmp_path, three, output):
    sketchrnn.write(three, tmp_path / "d/a.ndjson")
    for _ in range(3):
        assert cli("convert", "d", "-o", output, "--force").code == 0
    assert len(list(sketchrnn.read(tmp_path / output))) == (9 if output.endswith("/") else 3)


def test_folder_output_keeps_a_files_name_and_its_label(cli, tmp_path, house):
    sketchrnn.write(Sketch(house.strokes), tmp_path / "in/cat/felix.svg")
    cli("convert", "in", "-o", "out/", "--format", "png")
    assert [(Path(s.source).name, s.word) for s in sketchrnn.read(tmp_path / "out")] == [
        ("felix.png", "cat")
    ]


def test_two_writers_into_one_folder_both_succeed_in_full(tmp_path, house):
    sketchrnn.write([house] * 200, tmp_path / "a.ndjson")
    both = [
        subprocess.Popen([*COMMAND, "convert", "a.ndjson", "-o", "out/"], cwd=tmp_path)
        for _ in "12"
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert len(list((tmp_path / "out").iterdir())) == 400


def test_a_terminated_write_leaves_nothing(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "generate", "cat", "-n", "99999", "-o", "a.ndjson"], cwd=tmp_path
    ) as child:
        while child.poll() is None and not list(tmp_path.glob(".*.part")):
            time.sleep(0.02)
        child.send_signal(signal.SIGTERM)
    assert (child.returncode, list(tmp_path.iterdir())) == (143, [])


def test_links_are_followed_and_what_cannot_be_read_is_told(cli, tmp_path, house, unreadable):
    for name in ("elsewhere/1.svg", "d/shut/1.svg", "d/open/1.svg"):
        sketchrnn.write(Sketch(house.strokes), tmp_path / name)
    for name, target in (("linked", "../elsewhere"), ("loop", "."), ("gone", "nowhere")):
        (tmp_path / "d" / name).symlink_to(target)
    (tmp_path / "d/notes.txt").touch()
    Image.new("L", (1920, 1)).save(tmp_path / "d/open/line.png")
    unreadable.add("shut")
    result = cli("convert", "d", "-o", "-")
    assert [line["word"] for line in result.json()] == ["linked", "open"]
    assert result.code == 2
    assert all(
        text in result.err for text in ("shut: cannot be read", "gone:", "1 .txt", "line.png:")
    )


def test_an_index_keeps_what_it_could_not_look_at_until_told_to_forget(
    cli, tmp_path, house, unreadable
):
    for folder in ("open", "shut", "disk", "deleted"):
        sketchrnn.write(house, tmp_path / f"d/{folder}/a.ndjson")
        sketchrnn.write(house.transformed(2), tmp_path / f"d/{folder}/a.png")
    index = ["index", "d", "-o", "a.index", "--method", "edges"]
    assert "8 added" in cli(*index).err
    unreadable.add("shut")
    for folder in ("disk", "deleted"):
        for file in (tmp_path / "d" / folder).iterdir():
            file.unlink()
    (tmp_path / "d/deleted").rmdir()
    result = cli(*index)
    for text in ("shut: cannot be read", "disk: is empty", "--forget"):
        assert text in result.err
    held = cli("info", "a.index", "--json").json()[0]
    assert (held["pictures"], held["drawings"]) == (3, 3)
    cli("index", "--forget", "d/disk", "-o", "a.index")
    assert "disk" not in cli(*index).err


def test_a_moved_file_of_drawings_is_indexed_once(cli, tmp_path, three, examples):
    sketchrnn.write(three, tmp_path / "old/a.ndjson")
    cli("index", "old", "-o", "a.index")
    (tmp_path / "old").rename(tmp_path / "new")
    cli("index", "new", "-o", "a.index")
    result = cli("search", examples / "cat.svg", "--gallery", "a.index", "--json")
    assert (len(result.json()[0]["matches"]), result.err) == (3, "")


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda data: data[:-300] + bytes(300)])
def test_indexing_again_mends_damaged_vectors_in_any_folder(tmp_path, three, model, damage):
    path = tmp_path / "ñ 猫/a.index"
    sketchrnn.write(three, tmp_path / "a.ndjson")
    sketchrnn.index([tmp_path / "a.ndjson"], path, model)
    good = Gallery(path).search(model, three[2])
    (shard,) = store.vector_folder(path).iterdir()
    shard.write_bytes(damage(shard.read_bytes()))
    sketchrnn.index([tmp_path / "a.ndjson"], path, model)
    assert Gallery(path).search(model, three[2]) == good


def test_a_second_indexer_is_refused_and_an_open_gallery_follows_the_first(tmp_path, three, model):
    path, drawings = tmp_path / "a.index", tmp_path / "a.ndjson"
    sketchrnn.write(three, drawings)
    sketchrnn.index([drawings], path, model)
    gallery = Gallery(path)
    assert gallery.search(model, three[0])[0].item == (drawings, 1, "cat")
    sketchrnn.write([three[1], *three[::-1]], drawings)
    with (
        locked(path),
        ThreadPoolExecutor() as pool,
        pytest.raises(InputError, match="another sketchrnn"),
    ):
        pool.submit(sketchrnn.index, [drawings], path, model).result()
    sketchrnn.index([drawings], path, model)
    assert gallery.search(model, three[0])[0].item == (drawings, 4, "cat")
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_is_called_that(tmp_path, house, model, monkeypatch):
    connect = sqlite3.connect

    def cramped(path, **options):
        database = connect(path, **options)
        database.execute(f"PRAGMA max_page_count = {1 if isinstance(path, Path) else 9999}")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    sketchrnn.write([house] * 2000, tmp_path / "a.ndjson")
    with pytest.raises(InputError, match="disk is full"):
        sketchrnn.index([tmp_path / "a.ndjson"], tmp_path / "a.index", model)


def test_teaching_keeps_labels_that_differ_apart(three):
    words = ["A", "a", "B"]
    taught = sketchrnn.teach(Sketch(sketch.strokes, word) for sketch, word in zip(three, words))
    assert [taught.recognize(sketch)[0].word for sketch in three] == words


def test_python_callers_get_checks_too(model, house):
    assert model.probabilities([]).shape == (0, 345)
    with pytest.raises(InputError, match="'down' or 'up'"):
        model.complete(house, pen="Down")
    with pytest.raises(InputError, match="must be a Sketch"):
        model.recognize([[(0, 0), (9, 9)]])


def test_models_and_galleries_can_be_pickled(model, house):
    copy, gallery = pickle.loads(pickle.dumps((model, Gallery())))
    assert copy.generate("cat", seed=0) == model.generate("cat", seed=0)
    assert gallery.search(copy, house) == Gallery().search(model, house)
    taught = sketchrnn.load(RELEASED / "taught.sketchrnn")
    assert pickle.loads(pickle.dumps(taught)).recognize(house) == taught.recognize(house)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_huge_drawings_take_memory_in_proportion(tmp_path):
    script = """
import numpy as np, sketchrnn
rng, model = np.random.default_rng(0), sketchrnn.load()
scribble = sketchrnn.Sketch([rng.normal(size=(990_000, 2)).cumsum(axis=0)])
assert len(model.complete(scribble, 9, insist=True)) == 9
sketchrnn.write(scribble, "a.gif")
sketchrnn.find(model, sketchrnn.Sketch(rng.uniform(0, 99, (4999, 2, 2))))
# The peak of this process alone: ru_maxrss would start from that of its parent.
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) < 1000


def test_the_first_releases_models_open_whole(three):
    tiny, taught = (sketchrnn.load(RELEASED / f"{name}.sketchrnn") for name in ("tiny", "taught"))
    for opened in (tiny, taught):
        assert [opened.recognize(sketch)[0].word for sketch in three] == WORDS
    assert len(taught.examples) == 9
    assert evaluate(tiny, three, quick=True).nats_per_point == pytest.approx(4.187, abs=0.01)
    drawn = [*tiny.generate(WORDS, seed=0), *tiny.vary(three, seed=0)]
    assert [tiny.recognize(sketch)[0].word for sketch in drawn] == WORDS * 2
    start = Sketch(three[2].strokes[:1])
    with_z, without = (
        tiny.complete(start, temperature=0, unconditional=u)[0] for u in (False, True)
    )
    assert start != with_z != without
    assert len(tiny.interpolate(*three[:2], 3)) == 3


def test_the_first_releases_indexes_and_drawings_open_whole(model, three, tmp_path):
    for name in ("pictures.index", "drawings.index"):
        gallery = Gallery(RELEASED / name)
        found = [gallery.search(model, sketch)[0].item for sketch in three]
        assert [item.word or item.name for item in found] == WORDS
        assert np.ptp(gallery.picture(found[0], 100)) > 100
    assert list(sketchrnn.read(RELEASED / "drawings.npz")) == list(map(fitted, three))
    lone, *grid = sketchrnn.read(RELEASED / "lone.svg", RELEASED / "grid.svg")
    assert (lone, lone.word, [sketch.word for sketch in grid]) == (three[2], "house", WORDS)


def fitted(sketch):
    return (
        sketch
        if sketch.points.max() <= 255 and not (sketch.points % 1).any()
        else sketchrnn.simplify(sketch)
    )


def test_no_file_gets_a_name_that_windows_reserves(cli, tmp_path, house):
    words = ["con", "NUL", "a:b?"]
    sketchrnn.write([sketchrnn.Sketch(house.strokes, word) for word in words], tmp_path / "a.json")
    cli("convert", "a.json", "-o", "out/")
    names = [path.name for path in (tmp_path / "out").glob("*.svg")]
    assert not any(PureWindowsPath(name).is_reserved() or set(name) & set(":?") for name in names)
    assert sorted(sketch.word for sketch in sketchrnn.read(tmp_path / "out")) == sorted(words)
