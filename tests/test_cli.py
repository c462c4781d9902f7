import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.spec.model_file import model_path

GOOD = '{"word": "line", "drawing": [[[0, 255], [0, 3]]]}\n'
BAD_FILES = {
    "missing.ndjson": (None, "No such file"),
    "empty.svg": ("", "empty"),
    "cut.ndjson": (GOOD[:30], "cut off"),
    "nan.ndjson": (GOOD.replace("255", "NaN"), "NaN"),
}
READERS = {
    "recognize": [],
    "evaluate": [],
    "search": ["-o", "out.png"],
    "complete": ["-o", "out.svg"],
    "vary": ["-o", "out.ndjson"],
    "convert": ["-o", "out.npz"],
    "train": ["-o", "out.sketchrnn"],
    "pad": [],
}


def assert_refused(result, cause, folder):
    assert (result.code, result.out) == (2, "")
    assert result.err.count("\n") == 1
    assert cause in result.err
    assert not [path for path in folder.iterdir() if path.name.startswith(("out", "."))]


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name", BAD_FILES)
def test_every_command_refuses_a_bad_file_in_one_line(cli, tmp_path, command, name):
    content, cause = BAD_FILES[name]
    if content is not None:
        (tmp_path / name).write_text(content)
    result = cli(command, name, *READERS[command])
    assert_refused(result, cause, tmp_path)
    assert name in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate cat -t -1 -o out.svg", "temperature"),
        ("generate cat -t nan -o out.svg", "temperature"),
        ("generate cat girafe -o out.svg", "did you mean 'giraffe'"),
        ("generate cat -n 0 -o out.svg", "n must be"),
        ("generate cat --candidates 0 -o out.svg", "candidates"),
        ("generate cat --seed -1 -o out.svg", "seed"),
        ("generate cat -o out.docx", "must end in"),
        ("generate cat -o out.png --animate", "only SVG and GIF"),
        ("generate cat -n 999999 -o out.svg", "at most 10,000"),
        ("generate cat -n 2 -o out.inkml", "one drawing"),
        ("generate cat -o good.ndjson/out.svg", "folder"),
        ("generate cat --model good.ndjson -o out.svg", "not a sketchrnn model"),
        ("generate cat --model cut.sketchrnn -o out.svg", "cut off"),
        ("generate cat --model none.gen.json -o out.svg", "No such file"),
        ("complete good.ndjson --category kat -o out.svg", "'cat'"),
        ("recognize good.ndjson --top 0", "top"),
        ("search good.ndjson --gallery good.ndjson", "index"),
        ("search good.ndjson --gallery none.index", "sketchrnn index"),
        ("train good.ndjson -o out --size huge", "tiny"),
        ("train good.ndjson -o out --minutes 0", "minutes"),
        ("train good.ndjson -o out --minutes 1 --steps 1", "not both"),
        ("train good.ndjson -o out --resume", "no run to resume"),
        ("train good.ndjson -o good.ndjson", "is not a model"),
    ],
)
def test_bad_options_are_refused_in_one_line(cli, tmp_path, arguments, cause):
    (tmp_path / "good.ndjson").write_text(GOOD)
    (tmp_path / "cut.sketchrnn").write_bytes(model_path(None).read_bytes()[:9999])
    assert_refused(cli(*arguments.split()), cause, tmp_path)


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        (None, '".[%s]"'),
        ({"url": "file:///a%20b", "dir_info": {"editable": True}}, '-e "/a b[%s]"'),
        ({"url": "file:///a.whl", "archive_info": {}}, '"/a.whl[%s]"'),
        (
            {"url": "file:///a", "vcs_info": {"vcs": "git", "commit_id": "1f"}},
            '"sketchrnn[%s] @ git+file:///a@1f"',
        ),
    ],
)
def test_a_missing_extra_names_its_line(cli, tmp_path, examples, monkeypatch, origin, line):
    installed = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr("sketchrnn.extras.find_spec", lambda name: None)
    monkeypatch.setattr("importlib.metadata.distribution", lambda name: installed)
    for command, extra in (("train", "train"), ("index", "photos")):
        assert_refused(cli(command, examples, "-o", "out"), f"pip install {line % extra}", tmp_path)


def test_a_batch_goes_on_past_a_bad_record(cli, tmp_path):
    (tmp_path / "a.ndjson").write_text(f"{GOOD}oops\n{GOOD}")
    result = cli("convert", "a.ndjson", "-o", "b.ndjson")
    assert result.code == 2
    assert "a.ndjson: line 2" in result.err
    assert len(list(sketchrnn.read(tmp_path / "b.ndjson"))) == 2
    assert cli("convert", "a.ndjson", "-o", "a.ndjson").code == 2
    assert "oops" in (tmp_path / "a.ndjson").read_text()


def test_recognize_prints_a_line_for_each_drawing_in_order(cli, examples):
    files = [examples / "house.svg", examples / "fish.svg"]
    lines = cli("recognize", *files, "--json", "--top", 2).json()
    assert [(line["source"], line["unknown"]) for line in lines] == [(str(f), False) for f in files]
    assert [[guess["word"] for guess in line["guesses"]][:-1] for line in lines] == [
        ["house"],
        ["fish"],
    ]


def test_generate_matches_the_api(cli, tmp_path, model):
    assert cli("generate", "cat", "hot_dog", "-n", 2, "--seed", 7, "-o", "a.ndjson").code == 0
    drawn = list(sketchrnn.read(tmp_path / "a.ndjson"))
    assert [sketch.word for sketch in drawn] == ["cat", "cat", "hot dog", "hot dog"]
    assert drawn == model.generate(["cat", "hot dog"], 2, seed=7)


def test_complete_keeps_each_inputs_endings_together(cli, tmp_path, house, half_cat):
    sketchrnn.write([half_cat, house], tmp_path / "in.ndjson")
    result = cli("complete", "in.ndjson", "-n", 2, "-o", "out.ndjson")
    assert "drawing 2 looks like a finished house" in result.err
    for ending, start in zip(
        sketchrnn.read(tmp_path / "out.ndjson"), [half_cat] * 2 + [house] * 2, strict=True
    ):
        assert Sketch(ending.strokes[: len(start.ends)]) == start


def test_results_stay_in_order_across_lots(cli, tmp_path, house, examples, monkeypatch):
    monkeypatch.setattr("sketchrnn_app.cli.draw._AT_ONCE", 22)
    sketchrnn.write([house, *sketchrnn.read(examples / "fish.svg"), house], tmp_path / "in.ndjson")
    cli("vary", "in.ndjson", "--sweep", "--candidates", 1, "--seed", 0, "-o", "out.ndjson")
    drawn = list(sketchrnn.read(tmp_path / "out.ndjson"))
    assert [sketch.word for sketch in drawn] == ["house"] * 11 + ["fish"] * 11 + ["house"] * 11
    assert drawn[10] != drawn[32]


def test_vary_interpolate_and_folders(cli, tmp_path, examples):
    cli("vary", examples / "fish.svg", "--sweep", "-o", "sweep/", "--format", "png")
    cli(
        "interpolate",
        examples / "fish.svg",
        tmp_path / "sweep/fish_0001.png",
        "-n",
        3,
        "-o",
        "m.svg",
    )
    assert len(list((tmp_path / "sweep").glob("fish_*.png"))) == 11
    assert len(list(sketchrnn.read(tmp_path / "m.svg"))) == 3


def test_convert_simplifies_and_filters(cli, tmp_path):
    raw = (
        '{"recognized": %s, "key_id": "9000003627287625", "drawing": [[[10, 20, 30], [5, 5, 5]]]}\n'
    )
    (tmp_path / "a.ndjson").write_text(raw % "true" + raw % "false")
    result = cli("convert", "a.ndjson", "--simplify", "--recognized-only", "-o", "a.ndjson")
    assert "Left out 1 " in result.err
    expected = (
        '{"word":"a","key_id":"9000003627287625","recognized":true,"drawing":[[[0,255],[0,0]]]}\n'
    )
    assert (tmp_path / "a.ndjson").read_text() == expected


def test_evaluate_prints_and_plots(cli, tmp_path, examples):
    sketchrnn.write(
        Sketch(next(sketchrnn.read(examples / "cat.svg")).strokes, "dog"), tmp_path / "a.ndjson"
    )
    result = cli("evaluate", examples / "house.svg", "a.ndjson", "--plots", "plots")
    assert all(
        text in result.out
        for text in ("50.0%", "top-5", "MAP@3", "nats per point", "dog as cat: 1")
    )
    assert len(list((tmp_path / "plots").glob("*.png"))) == 2


def test_using_a_model_imports_no_training_library(examples, tmp_path):
    script = f"""
import sys
from sketchrnn_app.cli.main import app
import sketchrnn_app.pad.window
for command in ("recognize", "search", "complete -o a.svg"):
    app([*command.split(), {str(examples / "cat.svg")!r}], standalone_mode=False)
print(sorted({{"keras", "tensorflow", "torch", "transformers"}} & set(sys.modules)))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.endswith("[]\n"), done.stderr
