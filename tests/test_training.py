import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import RELEASED

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.training import stages
from sketchrnn.training.checkpoint import Checkpoint, checkpoint_path
from sketchrnn.training.recipe import make_recipes

pytestmark = pytest.mark.slow

SHAPES = {
    "box": [[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]],
    "cross": [[(0, 0.5), (1, 0.5)], [(0.5, 0), (0.5, 1)]],
    "zigzag": [[(0, 0), (0.25, 0.6), (0.5, 0), (0.75, 0.6), (1, 0)]],
}
COMMAND = [sys.executable, "-m", "sketchrnn_app.cli"]
QUICK = ["--size", "tiny", "--decoder-only"]


def shapes(word, count, size=255, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Sketch(
            [(np.array(s) + rng.normal(0, 0.03, (len(s), 2))) * size for s in SHAPES[word]], word
        )
        for _ in range(count)
    ]


def share_recognised(model, sketches):
    return np.mean([guesses[0].word == s.word for s, guesses in model.recognize_all(sketches)])


def run(*arguments, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Thirty times as many boxes as crosses, in other units and another format."""
    folder = tmp_path_factory.mktemp("training")
    sketchrnn.write(shapes("box", 600), folder / "drawings/box.ndjson")
    for number, sketch in enumerate(shapes("cross", 20, size=3000)):
        sketchrnn.write(sketch, folder / f"drawings/cross/{number}.svg")
    (folder / "recipe.toml").write_text("batch = 32\nrecognizer_batch = 32\nlearning_rate = 0.01")
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    options = ["--size", "tiny", "--steps", 2400, "--recipe", folder / "recipe.toml"]
    log = run("train", folder / "drawings", "-o", folder / "tiny.sketchrnn", *options).stderr
    return folder / "tiny.sketchrnn", log


def test_rare_and_common_categories_both_come_out_right(trained):
    model = sketchrnn.load(trained[0])
    assert model.categories == ("box", "cross")
    for word in model.categories:
        assert share_recognised(model, shapes(word, 30, size=40, seed=1)) == 1
        assert share_recognised(model, model.generate(word, 30, candidates=1, seed=0)) > 0.8


def test_the_run_shows_its_terms_and_leaves_curves_and_sheets(trained):
    path, log = trained
    assert re.search(r"Stage `drawing`.*step 1: offset.*pen.*kl .*kl_weight.*Kept for", log, re.S)
    assert max(len(line) for line in log.splitlines() if "/" not in line) <= 80
    assert re.search(r"Its samples are in\s+\S+step_\d+.png", log)
    left = checkpoint_path(path).parent
    assert list(left.glob("samples/*.png"))
    assert b"drawing/offset" in next(left.glob("curves/valid/events*")).read_bytes()
    assert not checkpoint_path(path).exists()
    assert sum(ModelFile.load(path).manifest.recipes[0]["steps_done"].values()) == 2400


def test_a_saved_model_gives_the_same_in_a_new_process(trained, tmp_path):
    run(
        "generate",
        "cross",
        "-n",
        3,
        "--seed",
        4,
        "--model",
        trained[0],
        "-o",
        tmp_path / "a.ndjson",
    )
    assert list(sketchrnn.read(tmp_path / "a.ndjson")) == sketchrnn.load(trained[0]).generate(
        "cross", 3, seed=4
    )


def test_a_new_category_is_added_and_the_old_are_kept(trained, folder, cli, tmp_path):
    sketchrnn.write(shapes("zigzag", 40), tmp_path / "new.ndjson")
    options = ["--from", trained[0], "--steps", 1000, "--recipe", folder / "recipe.toml"]
    result = cli("train", "new.ndjson", "-o", "more.sketchrnn", *options)
    assert re.search(r"Recognising the 2 old categories.*%\s+before.*%\s+now", result.err, re.S)
    model = sketchrnn.load(tmp_path / "more.sketchrnn")
    assert model.categories == ("box", "cross", "zigzag")
    for word in model.categories:
        assert share_recognised(model, shapes(word, 30, seed=1)) > 0.9
        assert share_recognised(model, model.generate(word, 10, seed=0)) > 0.8
    old, new = (ModelFile.load(path).weights for path in (trained[0], tmp_path / "more.sketchrnn"))
    np.testing.assert_array_equal(new["encoder/summary/kernel"], old["encoder/summary/kernel"])
    np.testing.assert_allclose(new["stroke_head/kernel"][:, :2], old["stroke_head/kernel"])


def test_a_killed_run_resumes_from_its_checkpoint(folder, cli, tmp_path):
    arguments = ["train", str(folder / "drawings"), "-o", "m.sketchrnn", *QUICK]
    path = checkpoint_path(tmp_path / "m.sketchrnn")
    with subprocess.Popen(
        [*COMMAND, *arguments, "--minutes", "0.2"], stderr=subprocess.DEVNULL
    ) as child:
        while child.poll() is None and not (path.exists() and Checkpoint.load(path).position.step):
            time.sleep(0.2)
        child.send_signal(signal.SIGKILL)
    reached = Checkpoint.load(path).position.step
    assert not (tmp_path / "m.sketchrnn").exists()
    assert "add --resume" in cli(*arguments).err
    others = [*shapes("box", 600, seed=9), *shapes("cross", 20, seed=9)]
    with pytest.raises(sketchrnn.InputError, match="other drawings"):
        sketchrnn.train(others, tmp_path / "m.sketchrnn", resume=True)

    result = cli(*arguments, "--resume", "--steps", reached + 3)
    assert f" step {reached + 1}:" in result.err
    model = sketchrnn.load(tmp_path / "m.sketchrnn")
    assert model.abilities == {"draw"}
    start = Sketch([[(0, 0), (90, 0), (90, 90)]])
    assert len(model.complete(start, category="box", seed=0)[0].points) > 3


def test_a_recipe_of_two_runs_shares_its_length_and_resumes_in_the_second(folder, tmp_path):
    class Interrupter(sketchrnn.Reporter):
        second = False

        def note(self, message):
            self.second = message == "Run 2 of 2."

        def stepped(self, status):
            if self.second:
                raise KeyboardInterrupt

    recipe, path = tmp_path / "two.toml", tmp_path / "m.sketchrnn"
    recipe.write_text("batch = 8\n[[run]]\nminutes = 3\n[[run]]\nminutes = 1\nseed = 5")
    runs = make_recipes(recipe, steps=8, size="tiny", decoder_only=True)
    with pytest.raises(KeyboardInterrupt):
        sketchrnn.train(shapes("box", 30), path, runs, reporter=Interrupter())
    sketchrnn.train(shapes("box", 30), path, runs, resume=True)
    done = [(r["seed"], r["batch"], r["steps_done"]) for r in ModelFile.load(path).manifest.recipes]
    assert done == [(0, 8, {"drawing": 6}), (5, 8, {"drawing": 2})]


def test_training_from_python_prints_nothing_and_keeps_what_it_compiled(folder, tmp_path):
    script = f"""
import os, random, sketchrnn, numpy as np
train, state = sketchrnn.train, lambda: (random.getstate(), np.random.get_state()[1].tolist())
before = state()
recipe = sketchrnn.Recipe(size="tiny", steps=2, decoder_only=True)
train(sketchrnn.read({str(folder / "drawings")!r}), "m.sketchrnn", recipe)
assert before == state()
assert not {{'TF_XLA_FLAGS', 'KERAS_BACKEND'}} & set(os.environ)
"""
    cache = tmp_path / "a cache"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    options = {"env": plain | {"SKETCHRNN_CACHE": str(cache)}, "cwd": tmp_path, "text": True}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, **options)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(cache.glob("xla-*/*.pb"))


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(folder, cli, tmp_path):
    (tmp_path / "wild.toml").write_text("learning_rate = 1e30")
    result = cli(
        "train",
        folder / "drawings",
        "-o",
        "m.sketchrnn",
        *QUICK,
        "--recipe",
        "wild.toml",
        "--steps",
        50,
    )
    assert result.code == 1
    assert "not finite" in result.err
    assert not (tmp_path / "m.sketchrnn").exists()
    kept = Checkpoint.load(checkpoint_path(tmp_path / "m.sketchrnn")).weights
    assert all(np.isfinite(weight).all() for weight in kept.values())


def test_the_best_weights_are_written_not_the_last(folder, cli, tmp_path, monkeypatch):
    from sketchrnn.training import loop

    monkeypatch.setattr(loop, "_CHECK_SECONDS", (0, 999))
    monkeypatch.setattr(
        stages.Stage, "rate", lambda self, step, progress: 0.01 * (progress < 0.8 or 50)
    )
    result = cli("train", folder / "drawings", "-o", "m.sketchrnn", *QUICK, "--steps", 100)
    losses = [
        float(x) + float(y)
        for x, y in re.findall(r"validation.*offset (\S+) pen (\S+)", result.err)
    ]
    (written,) = cli("evaluate", folder / "drawings", "--model", "m.sketchrnn", "--json").json()
    assert losses[-1] > min(losses) + 2
    assert written["nats_per_point"] < min(losses) + 0.7


def test_two_workers_learn_as_one_does_from_twice_the_batch(folder, cli, tmp_path):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    cluster = {"worker": [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]}
    for listener in listeners:
        listener.close()
    for batch in (32, 64):
        (tmp_path / f"{batch}.toml").write_text(f"batch = {batch}")
    arguments = ["train", str(folder / "drawings"), *QUICK, "--steps", "150"]
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        command = [*COMMAND, *arguments, "--recipe", "32.toml", "-o", f"{index}.sketchrnn"]
        environment = os.environ | {"TF_CONFIG": config, "no_proxy": "127.0.0.1"}
        workers.append(
            subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        )
    try:
        logs = [worker.communicate(timeout=240)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], logs
    first, second = (re.findall("validation.*", log) for log in logs)
    assert first == second != []
    assert not (tmp_path / "1.sketchrnn").exists()
    cli(*arguments, "--recipe", "64.toml", "-o", "alone.sketchrnn")
    two, one = (
        cli("evaluate", folder / "drawings", "--model", name, "--json").json()[0]["nats_per_point"]
        for name in ("0.sketchrnn", "alone.sketchrnn")
    )
    assert two == pytest.approx(one, abs=0.3)


def test_a_model_of_the_first_format_goes_on_learning(cli, examples, tmp_path):
    drawings = list(sketchrnn.read(RELEASED / "drawings.npz"))
    for sketch, word in zip(drawings, ("cat", "fish", "house")):
        sketch.word = word
    sketchrnn.write(drawings * 8, tmp_path / "own.ndjson")
    (tmp_path / "r.toml").write_text("strokes_share = 0\nimage_share = 0\nbatch = 16")
    options = ["--from", RELEASED / "tiny.sketchrnn", "--steps", 30, "--recipe", "r.toml"]
    assert cli("train", "own.ndjson", "-o", "m.sketchrnn", "--size", "tiny", *options).code == 0
    old, new = (sketchrnn.load(p) for p in (RELEASED / "tiny.sketchrnn", tmp_path / "m.sketchrnn"))
    np.testing.assert_allclose(new.probabilities(drawings), old.probabilities(drawings), atol=1e-3)
    before, after = (m.log_likelihood(drawings, old.categories).sum() for m in (old, new))
    assert before < after < 0.8 * before
    assert share_recognised(old, new.vary(drawings, 3, seed=0)) > 0.7


def test_a_new_decoder_keeps_the_recogniser_and_is_never_called_trained_too_soon(cli, tmp_path):
    drawings = [Sketch(s.strokes, w) for s in shapes("box", 8) for w in ("cat", "fish", "house")]
    sketchrnn.write(drawings, tmp_path / "own.ndjson")
    (tmp_path / "r.toml").write_text("strokes_share = 0\nimage_share = 0\nnew_decoder = true")
    options = ["--from", RELEASED / "tiny.sketchrnn", "--recipe", "r.toml", "--size", "tiny"]
    log = cli("train", "own.ndjson", "-o", "m.sketchrnn", *options, "--minutes", 1e-4).err
    assert "Using the CPU" in " ".join(log.split())
    old, new = (ModelFile.load(p) for p in (RELEASED / "tiny.sketchrnn", tmp_path / "m.sketchrnn"))
    assert new.manifest.recipes[-1]["steps_done"] == {"drawing": 100}
    assert (new.manifest.sizes.blocks, new.manifest.calibration) == (1, old.manifest.calibration)
    np.testing.assert_array_equal(
        new.weights["image/stem/kernel"], old.weights["image/stem/kernel"]
    )


def test_the_committed_recipes_are_those_in_the_model(examples):
    names = ("recognizer.toml", "recipe.toml")
    committed = [run for name in names for run in make_recipes(examples.parent / "models" / name)]
    recorded = ModelFile.load(model_path(None)).manifest.recipes
    for run, record in zip(committed, recorded, strict=True):
        for name in ("minutes", "steps", "strokes_share", "image_share", "learning_rate", "batch"):
            assert getattr(run, name) == record[name], name


def test_only_the_train_split_is_learnt_and_two_steps_are_not_called_trained(cli, tmp_path):
    sketchrnn.write(shapes("box", 90) + shapes("zigzag", 10), tmp_path / "a.npz")
    log = " ".join(cli("train", "a.npz", "-o", "m.sketchrnn", *QUICK, "--steps", 2).err.split())
    assert "Training on 80 drawings of 1 category, validating on 10." in log
    assert "NOT trained" in log and "Wrote" not in log
