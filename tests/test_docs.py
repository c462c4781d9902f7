"""The manual: its examples run, and its references leave nothing out."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer

import sketchrnn
from sketchrnn_app.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/MODEL_CARD.md"]
BLOCKS = [
    pytest.param(language, code, id=page.stem)
    for page in PAGES
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.fixture
def readers_files(tmp_path, examples, bucket, monkeypatch):
    """Stand-ins for the folders that a reader is expected to have, and for Google's bucket."""
    monkeypatch.setattr("sketchrnn.download.BASE_URL", bucket.address)
    shutil.copytree(examples, tmp_path / "data")
    for sketch in sketchrnn.read(*(examples / f"{name}.svg" for name in ("cat", "fish", "house"))):
        for name in (
            "my_svgs/robot/%s.svg",
            "my_photos/%s.png",
            "examples/photos/%s.png",
            "examples/sketches/%s.svg",
        ):
            sketchrnn.write(sketchrnn.Sketch(sketch.strokes), tmp_path / (name % sketch.word))


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_examples_run(cli, tmp_path, readers_files, language, code):
    if "--text" in code:
        pytest.importorskip("transformers", reason="needs the photos extra")
    if language == "python":
        exec(code, {})
    else:
        for line in re.sub(r"--minutes \d+", "--steps 2", code).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = cli(*arguments)
            assert (program, result.code) == ("sketchrnn", 0), result.err
    for name in re.findall(r'(?:-o |write\(.*")([\w.]+)', code):
        assert (tmp_path / name).stat().st_size


def test_the_references_name_every_command_option_and_class():
    commands, python = ((ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("commands", "python"))
    listed = set(re.findall(r"[\w-]+", commands))
    for name, command in typer.main.get_command(app).commands.items():
        options = {option for each in command.params for option in each.opts if option[0] == "-"}
        assert {name, *options} <= listed
    assert set(sketchrnn.__all__) <= set(re.findall(r"\w+", python))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_tells_the_true_accuracy(data, model):
    claimed = float(re.search(r"([\d.]+)% top-1", PAGES[0].read_text("utf-8"))[1])
    pairs = model.recognize_all(sketchrnn.read(data / "quickdraw/test"), top=1)
    assert 100 * np.mean([g[0].word == s.word for s, g in pairs]) == pytest.approx(claimed, abs=0.1)
