import json
from xml.etree import ElementTree

import numpy as np
import pytest

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.formats.record import Marked
from sketchrnn.symbols import parts, taught
from sketchrnn.symbols.svm import Svm, kernel

RING = np.column_stack([np.cos(np.linspace(0, 6.3, 20)), np.sin(np.linspace(0, 6.3, 20))]) / 2 + 0.5
SHAPES = {
    "ring": [RING],
    "box": [[(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 0), (1, 1)]],
    "up": [[(0.5, 1), (0.5, 0)], [(0.2, 0.3), (0.5, 0), (0.8, 0.3)]],
    "down": [[(0.5, 0), (0.5, 1)], [(0.2, 0.7), (0.5, 1), (0.8, 0.7)]],
}


def examples_of(words, count=5, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Sketch([100 * (np.array(s) + rng.normal(0, 0.02, (len(s), 2))) for s in SHAPES[word]], word)
        for word in words
        for _ in range(count)
    ]


def words_of(model, sketches):
    return [guesses[0].word for _, guesses in model.recognize_all(sketches)]


def diagram(seed):
    """Shapes in a column, each touching the next."""
    words = np.random.default_rng(seed).choice(["ring", "box", "down"], 6)
    strokes, marks = [], []
    for row, word in enumerate(words):
        own = examples_of([word], 1, seed * 9 + row)[0].transformed(shift=(0, 100 * row)).strokes
        marks.append(Marked(str(word), list(range(len(strokes), len(strokes) + len(own)))))
        strokes += own
    return Sketch(strokes, info={"symbols": marks})


@pytest.fixture(scope="module")
def learnt():
    return sketchrnn.teach(examples_of(SHAPES))


@pytest.mark.parametrize("method", ["embedding", "parts", "both"])
def test_order_direction_splitting_and_overtracing_do_not_matter(method):
    model, fresh = sketchrnn.teach(examples_of(SHAPES), method), examples_of(SHAPES, 2, seed=1)
    for change in (
        lambda strokes: strokes,
        lambda strokes: [stroke[::-1] for stroke in strokes[::-1]],
        lambda strokes: [
            part for s in strokes for part in (s[: len(s) // 2 + 1], s[len(s) // 2 :])
        ],
        lambda strokes: [*strokes, strokes[0] + 1, strokes[0] - 1],
    ):
        assert words_of(model, [Sketch(change(s.strokes)) for s in fresh]) == [
            s.word for s in fresh
        ]


@pytest.mark.parametrize("method", ["embedding", "parts"])
def test_any_rotation(method):
    model = sketchrnn.teach(examples_of(["ring", "box", "up"]), method, any_rotation=True)
    fresh, turn = (
        examples_of(["ring", "box", "up"], 2, seed=1),
        np.array([[-0.6, 0.8], [-0.8, -0.6]]),
    )
    assert words_of(model, [Sketch(s @ turn for s in each.strokes) for each in fresh]) == [
        s.word for s in fresh
    ]


def test_a_bullseye_on_a_line_has_its_ink_ahead_and_behind():
    found = (
        parts.bullseyes(Sketch([[(0, 0), (60, 80)]]), any_rotation=True).reshape(-1, 4, 8, 4) ** 2
    )
    np.testing.assert_allclose(found.sum(axis=(1, 2, 3)), 1, atol=1e-5)
    assert set(found.sum(axis=(1, 3)).argmax(axis=1)) == {0, 4}
    assert set(found.sum(axis=(1, 2)).argmax(axis=1)) == {0}


@pytest.mark.parametrize("count", [2, 4])
def test_the_svm_agrees_with_scikit_learn(count):
    from sklearn.svm import SVC

    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(count, size=90))
    vectors = (
        rng.normal(size=(290, 6)) + 2 * np.eye(6)[np.r_[labels, rng.integers(count, size=200)]]
    )
    known, new = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [90])
    reference = SVC(C=10, kernel="precomputed").fit(kernel(known, known), labels)
    votes = reference.decision_function(kernel(new, known))
    unbeaten = new if count == 2 else new[votes.max(axis=1) > count - 1.5]  # ties may go either way
    ours = Svm.fit(known, labels).judge(unbeaten)[0].argmax(axis=1)
    assert len(unbeaten) > 150
    np.testing.assert_array_equal(ours, reference.predict(kernel(unbeaten, known)))


def test_a_stranger_is_unknown(learnt, half_cat, examples):
    assert not any(learnt.assess(examples_of(SHAPES, 2, seed=1))[1])
    assert learnt.recognize(next(sketchrnn.read(examples / "fish.svg"))).unknown


def test_a_saved_model_is_the_same_and_outlives_its_encoder(learnt, tmp_path, monkeypatch):
    fresh = examples_of(SHAPES, 1, seed=1)
    learnt.save(tmp_path / "m")
    np.testing.assert_array_equal(
        sketchrnn.load(tmp_path / "m").probabilities(fresh), learnt.probabilities(fresh)
    )
    monkeypatch.setattr(taught, "_features_version", lambda method: "another encoder")
    monkeypatch.setattr(taught.Classifier, "from_arrays", None)
    reopened = sketchrnn.load(tmp_path / "m")
    assert (reopened.examples, words_of(reopened, fresh)) == (learnt.examples, list(SHAPES))


def test_a_taught_model_works_in_the_commands(cli, tmp_path):
    for number, sketch in enumerate(examples_of(SHAPES, 2)):
        sketchrnn.write(sketch, tmp_path / "mine" / sketch.word / f"{number}.png")
    assert cli("teach", "mine", "-o", "m.sketchrnn").code == 0
    assert cli("evaluate", "mine", "--model", "m.sketchrnn", "--json").json()[0]["top1"] == 1
    assert cli("recognize", "mine/up/4.png", "--model", "m.sketchrnn").out.startswith(
        "mine/up/4.png: up "
    )
    assert "cannot draw" in cli("generate", "up", "--model", "m.sketchrnn", "-o", "a.svg").err
    assert "two categories" in cli("teach", "mine/up", "-o", "up.sketchrnn").err
    assert "no method" in cli("teach", "mine", "--method", "magic", "-o", "n.sketchrnn").err


def test_touching_symbols_are_found_after_teaching_from_diagrams(cli, tmp_path):
    sketchrnn.write(map(diagram, range(8)), tmp_path / "diagrams.ndjson")
    cli("teach", "diagrams.ndjson", "-o", "m.sketchrnn")
    unseen = diagram(50)
    sketchrnn.write(Sketch(unseen.transformed(7, 300).strokes), tmp_path / "new.svg")
    (line,) = cli("find", "new.svg", "--model", "m.sketchrnn", "--json", "-o", "boxes.svg").json()
    assert [Marked(s["word"], s["strokes"]) for s in line["symbols"]] == unseen.info["symbols"]
    assert len(ElementTree.parse(tmp_path / "boxes.svg").findall(".//{*}text")) == 6
    model = sketchrnn.load(tmp_path / "m.sketchrnn")
    assert len(sketchrnn.find(model, Sketch([[(3, 3)]]))) <= 1


def test_a_symbol_that_names_a_missing_stroke_is_refused(tmp_path):
    record = {"drawing": [[[0, 9], [0, 9]]], "symbols": [{"label": "a", "strokes": [1]}]}
    (tmp_path / "a.ndjson").write_text(json.dumps(record))
    with pytest.raises(InputError, match="not there"):
        sketchrnn.teach(sketchrnn.read(tmp_path / "a.ndjson"))


def test_the_bundled_model_names_the_objects_in_a_scene(model, examples):
    cat, fish, house = (
        next(sketchrnn.read(examples / f"{w}.svg")) for w in ("cat", "fish", "house")
    )
    fish, house = fish.transformed(0.6, (330, 0)), house.transformed(1.5, (200, 250))
    found = sketchrnn.find(model, Sketch([*cat.strokes, *fish.strokes, *house.strokes]))
    assert [(s.word, len(s.strokes)) for s in found] == [("cat", 10), ("fish", 3), ("house", 4)]
    assert found[1].bbox == np.concatenate(fish.bounds).tolist()


def test_inkml_carries_its_symbols(data):
    sketch = next(sketchrnn.read(data / "formats/inkml/writer10_10b.inkml"))
    assert sorted(s for mark in sketch.info["symbols"] for s in mark.strokes) == list(range(61))
    assert sketch.info["symbols"][-1] == Marked("terminator", [59, 60])


def test_five_real_icons_each_are_enough(data):
    train, test = (
        list(sketchrnn.read(data / f"symbols/nicicon.{s}.ndjson.gz")) for s in ("train", "test")
    )
    five = [
        s
        for word in {s.word for s in train}
        for s in [t for t in train if t.word == word][::150][:5]
    ]
    assert (
        np.mean(np.array(words_of(sketchrnn.teach(five), test[::7])) == [s.word for s in test[::7]])
        > 0.9
    )
