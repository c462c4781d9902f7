import io
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from conftest import RELEASED
from PIL import Image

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
        ("generate robot -o out.svg", "'robot' (`sketchrnn info` lists"),
        ("generate cat --format png -o out.svg", "disagree"),
        ("generate cat --color redd -o out.svg", "not a colour"),
        ("generate cat --color red -o out.ndjson", "for pictures"),
        ("generate cat --page A9 -o out.svg", "page must be"),
        ("generate cat --width thin -o out.svg", "width must be"),
        ("complete good.ndjson --strokes 0 -o out.svg", "strokes"),
        ("interpolate good.ndjson good.ndjson -n 2000 -o out.gif", "at most 144"),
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
    assert cli("convert", "a.ndjson", "-o", "a.ndjson", "--force").code == 2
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
    assert "drawing 2 looks finished (house)" in result.err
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
    result = cli(
        "convert", "a.ndjson", "--simplify", "--recognized-only", "-o", "a.ndjson", "--force"
    )
    assert "Left out 1 " in result.err
    expected = (
        '{"word":"a","recognized":true,"key_id":"9000003627287625","drawing":[[[0,255],[0,0]]]}\n'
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


def test_version_help_and_shell_completion(cli, monkeypatch):
    assert re.fullmatch(r"sketchrnn \d+\.\d+\.\d+\n", cli("--version").out)
    assert "--temperature" in cli("generate", "-h").out
    for name, value in {
        "_SKETCHRNN_COMPLETE": "complete_bash",
        "COMP_WORDS": "sketchrnn ge",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert cli().out.split() == ["generate"]


def test_a_dash_is_standard_input_and_output(cli, monkeypatch, examples):
    def piped(text, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return cli(*arguments)

    drawn = cli("generate", "kitten", "bikes", "--seed", 0, "-o", "-").out
    lines = piped(drawn, "recognize", "-", "--top", 1).out.splitlines()
    assert [line.split(":")[0] for line in lines] == [
        "-, drawing 1 (cat)",
        "-, drawing 2 (bicycle)",
    ]
    assert piped(drawn, "convert", "-", "-o", "-", "--format", "svg").out.startswith("<?xml")
    svg = (examples / "house.svg").read_text()
    assert piped(svg, "recognize", "-", "--format", "svg").out.startswith("-: house")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("puppies", "dog"),
        ("Bunny", "rabbit"),
        ("automobile", "car"),
        ("buses", "bus"),
        ("icecream", "ice cream"),
        ("an owl", "owl"),
    ],
)
def test_everyday_words_find_their_category(model, typed, name):
    assert model.categories[model.categories.require(typed)] == name


def test_every_synonym_is_of_a_category_and_hides_none(model):
    table = tomllib.loads(Path(sketchrnn.__file__).with_name("synonyms.toml").read_text())
    assert set(table) <= set(model.categories)
    assert [
        w for words in table.values() for w in words if model.categories.place(w) is not None
    ] == []


def test_info_lists_every_category(cli, model):
    assert cli("info", "--json").json()[0]["categories"] == list(model.categories)
    assert all(name in cli("info").out for name in ("The Eiffel Tower", "zigzag", "345 categories"))
    (index,) = cli("info", RELEASED / "drawings.index", "--json").json()
    assert (index["drawings"], index["categories"]) == (3, ["cat", "fish", "house"])


def test_complete_takes_strokes_size_pen_and_insist(cli, tmp_path, house):
    sketchrnn.write(house, tmp_path / "house.ndjson")
    (tmp_path / "dot.json").write_text("[[[500], [500]]]")
    cli("complete", "house.ndjson", "--insist", "--pen", "up", "--strokes", 1, "-o", "a.ndjson")
    cli("complete", "dot.json", "--category", "cat", "--size", 40, "--seed", 0, "-o", "b.ndjson")
    one_more, small = sketchrnn.read(tmp_path / "a.ndjson", tmp_path / "b.ndjson")
    assert (len(one_more.ends), one_more.generated) == (len(house.ends) + 1, 1)
    assert small.size == pytest.approx(40, rel=0.35)


def test_sheets_label_what_varies_and_a_gif_is_a_morph(cli, tmp_path, examples):
    ends = examples / "fish.svg", examples / "house.svg"
    cli("vary", ends[0], "--sweep", "--candidates", 1, "-o", "sweep.svg")
    cli("interpolate", *ends, "-n", 3, "-o", "steps.svg")
    texts = [
        [e.text for e in ElementTree.parse(tmp_path / n).findall(".//{*}text")]
        for n in ("sweep.svg", "steps.svg")
    ]
    assert (texts[0][::10], texts[1]) == (["T = 0.01", "T = 1"], ["fish", "50% house", "house"])
    cli("interpolate", *ends, "-n", 5, "--seed", 0, "-o", "morph.gif")
    with Image.open(tmp_path / "morph.gif") as gif:
        assert (gif.size, gif.n_frames) == ((512, 512), 8)


def test_matches_have_names_and_odd_ones_survive_a_narrow_encoding(cli, tmp_path, examples):
    assert "cat" in cli("search", examples / "cat.svg", "--top", 1).out.splitlines()[1].split()[1:3]
    shutil.copy(examples / "cat.svg", tmp_path / "猫.svg")
    command = [sys.executable, "-m", "sketchrnn_app.cli", "recognize", "猫.svg"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert (done.returncode, done.stdout[:15]) == (0, rb"\u732b.svg: cat")
