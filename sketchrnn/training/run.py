"""`train`: from labelled drawings to one model file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from msgspec import structs

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.formats.reading import only_recognized
from sketchrnn.inference.archive import check_replaceable
from sketchrnn.inference.model import Model
from sketchrnn.inference.model_file import Calibration, Manifest, ModelFile
from sketchrnn.inference.sizes import PRESETS
from sketchrnn.network.export import export
from sketchrnn.network.network import Network
from sketchrnn.network.weights import seeded
from sketchrnn.sketch.prepare import MODEL_POINTS
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.training import stages
from sketchrnn.training.calibration import calibrate
from sketchrnn.training.checkpoint import Checkpoint, Position, checkpoint_path
from sketchrnn.training.corpus import Corpus
from sketchrnn.training.learner import choose_strategy, worker_number
from sketchrnn.training.loop import Loop
from sketchrnn.training.monitor import Monitor
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.rehearsal import Rehearsal
from sketchrnn.training.report import Reporter


def train(
    sketches: Iterable[Sketch],
    output: PathLike,
    recipe: Recipe,
    *,
    valid: Iterable[Sketch] | None = None,
    base: ModelFile | None = None,
    resume: bool = False,
    reporter: Reporter | None = None,
) -> None:
    """Learns each sketch as its `word`, and writes the weights that did best on validation.

    Without `valid`, some of the sketches are held back. `base` is a model to go on from, whose
    categories are kept. `resume` goes on from the checkpoint of a run that was stopped.
    """
    output, reporter = Path(output), reporter or Reporter()
    strategy = choose_strategy()  # before anything else starts TensorFlow's runtime
    worker = worker_number(strategy)
    check_replaceable(output)
    path = checkpoint_path(output)
    earlier = _earlier_run(path, resume)
    recipe = earlier.position.recipe.updated(recipe) if earlier else _suited_to(recipe, base)
    rehearsal = Rehearsal(Model.from_file(base)) if base else None
    if recipe.recognized_only:
        sketches = only_recognized(sketches, reporter.note)
    corpus = Corpus.collect(
        rehearsal.added_to(sketches) if rehearsal else sketches,
        output.parent,
        base.manifest.categories if base else (),
    )
    training, validation = _split(corpus, valid, recipe, output.parent)
    reporter.note(_describe(training, validation))

    sizes = base.manifest.sizes if base else PRESETS[stages.choose_size(recipe, len(corpus))]
    position = Position(recipe, sizes, corpus.categories, len(corpus))
    checkpoint = Checkpoint(position, base.weights if base else {})
    if earlier:
        checkpoint = _continued(earlier, position, path)
    shape = (checkpoint.position.sizes, len(corpus.categories), recipe.decoder_only)
    with strategy.scope(), seeded(recipe.seed):
        network = Network(*shape, stages.product_dtype(recipe))
    network.set_weights(checkpoint.weights)

    kept = 0  # old categories whose recogniser must not change
    if base and rehearsal and rehearsal.absent:
        training, validation = rehearsal.balanced(training), rehearsal.balanced(validation)
        kept = len(base.manifest.categories) * ("recognize" in base.manifest.abilities)
    plan = stages.plan_stages(recipe, network, training, kept, continued=base is not None)

    with seeded(0):
        graphs = export(Network(*shape))
    abilities = ["draw", *["encode"] * network.encodes, *["recognize"] * network.recognizes]
    manifest = Manifest(abilities=abilities, sizes=network.sizes, categories=corpus.categories)
    monitor = Monitor(path, manifest, graphs) if worker == 0 else None
    Loop(network, plan, training, validation, checkpoint, strategy, reporter, monitor).run()
    if worker:
        return

    file = ModelFile(manifest, graphs, checkpoint.weights)
    calibration = base.manifest.calibration if base and kept else Calibration()
    if network.recognizes and not kept:
        calibration = calibrate(Model.from_file(file).recognizer, validation)
    run = {"drawings": len(training), "steps_done": checkpoint.position.steps_done}
    recipes = (*(base.manifest.recipes if base else ()), msgspec.to_builtins(recipe) | run)
    file = replace(
        file, manifest=structs.replace(manifest, calibration=calibration, recipes=recipes)
    )
    file.save(output)
    path.unlink()
    if rehearsal and rehearsal.absent:
        for sentence in rehearsal.losses(Model.from_file(file)):
            reporter.note(sentence)


def _earlier_run(path: Path, resume: bool) -> Checkpoint | None:
    if resume:
        return Checkpoint.load(path)
    if path.exists() and ((position := Checkpoint.load(path).position).stage or position.step):
        raise InputError(f"{path.parent} holds an unfinished run; add --resume, or delete it")
    return None


def _suited_to(recipe: Recipe, base: ModelFile | None) -> Recipe:
    if base is None:
        return recipe
    if recipe.size and PRESETS[recipe.size] != base.manifest.sizes:
        raise InputError(f"the model to go on from is not of size {recipe.size}; leave size out")
    decoder_only = recipe.decoder_only or "encode" not in base.manifest.abilities
    return structs.replace(recipe, decoder_only=decoder_only)


def _continued(earlier: Checkpoint, asked: Position, path: Path) -> Checkpoint:
    position = earlier.position
    if (position.categories, position.drawings) != (asked.categories, asked.drawings):
        raise InputError(f"{path} is of a run on other drawings; give the same paths and --from")
    position.recipe = asked.recipe
    return earlier


def _split(
    corpus: Corpus, valid: Iterable[Sketch] | None, recipe: Recipe, scratch: Path
) -> tuple[Corpus, Corpus]:
    if valid is None:
        return corpus.split(np.random.default_rng(recipe.seed))
    validation = Corpus.collect(valid, scratch, corpus.categories)
    known = np.flatnonzero(validation.labels < len(corpus.categories))
    if not len(known):
        raise InputError("no validation drawing is of a category that is being trained")
    return corpus, replace(validation, categories=corpus.categories, members=known)


def _describe(training: Corpus, validation: Corpus) -> str:
    count = len(training.categories)
    text = (
        f"Training on {len(training):,} drawings of {count} categor{'y' if count == 1 else 'ies'}"
    )
    text += f", validating on {len(validation):,}."
    if training.shortened:
        text += f" Simplified {training.shortened:,} further, to fit in {MODEL_POINTS} points."
    return text
