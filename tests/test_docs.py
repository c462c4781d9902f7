"""The manual's examples: every `sh` block of sketchrnn commands, and every `python` block."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import sketchrnn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/MODEL_CARD.md"]
BLOCKS = [
    pytest.param(language, code, id=page.stem)
    for page in PAGES
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
    if language == "python" or code.startswith("sketchrnn ")
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_examples_run(cli, tmp_path, examples, language, code):
    shutil.copytree(examples, tmp_path / "data")
    if language == "python":
        exec(code, {})
    else:
        for line in code.splitlines():
            result = cli(*shlex.split(line, comments=True)[1:])
            assert result.code == 0, result.err
    for name in re.findall(r'(?:-o |write\(.*")([\w.]+)', code):
        assert (tmp_path / name).stat().st_size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_tells_the_true_accuracy(data, model):
    claimed = float(re.search(r"([\d.]+)% top-1", PAGES[0].read_text("utf-8"))[1])
    pairs = model.recognize_all(sketchrnn.read(data / "quickdraw/test"), top=1)
    assert 100 * np.mean([g[0].word == s.word for s, g in pairs]) == pytest.approx(claimed, abs=0.1)
