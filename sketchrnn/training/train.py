"""`train`: from labelled drawings to one model file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.formats.reading import only_recognized
from sketchrnn.inference.model import Model
from sketchrnn.sketch.prepare import MODEL_POINTS
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.spec.archive import check_replaceable
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.training.checkpoint import Checkpoint, checkpoint_path
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.replay import Replay
from sketchrnn.training.reporting import Reporter
from sketchrnn.training.step import choose_strategy, worker_number
from sketchrnn.training.trainer import Trainer

_USUAL = Recipe()


def train(
    sketches: Iterable[Sketch],
    output: PathLike,
    recipe: Recipe | Sequence[Recipe] = _USUAL,
    *,
    valid: Iterable[Sketch] | None = None,
    base: PathLike | None = None,
    resume: bool = False,
    reporter: Reporter | None = None,
) -> None:
    """Learns each sketch as its `word`, and writes the weights that did best on validation.

    Without `valid`, some of the sketches are held back. `base` is a model to go on from, or
    "bundled"; its categories are kept. `resume` goes on from the checkpoint of a run that was
    stopped. With several recipes, each run goes on from the one before, and writes `output`.
    """
    output, reporter = Path(output), reporter or Reporter()
    strategy = choose_strategy()  # before anything else starts TensorFlow's runtime
    check_replaceable(output)
    start = ModelFile.load(model_path(base)) if base else None
    earlier = _earlier_run(checkpoint_path(output), resume)
    recipes = [recipe] if isinstance(recipe, Recipe) else list(recipe)
    recipes = [_suited_to(each, start) for each in recipes]
    if recipes[0].clearest < 1 and not (start and "recognize" in start.manifest.abilities):
        raise InputError("`clearest` needs a model that recognises: an earlier run, or --from")
    first = earlier.position.run if earlier else 0
    if first >= len(recipes):
        raise InputError(f"{output} was stopped in run {first + 1}; give the same recipe")
    if earlier:
        recipes[first] = earlier.position.recipe.updated(recipes[first])

    replay = Replay(Model.from_file(start)) if start else None
    if recipes[0].recognized_only:
        sketches = only_recognized(sketches, reporter.note)
    known = start.manifest.categories if start else []
    everything = replay.added_to(sketches) if replay else sketches
    dataset = Dataset.collect(everything, output.parent, known)
    training, validation = _split(dataset, valid, recipes[0], output.parent)
    reporter.note(_describe(training, validation))
    kept = 0  # old categories whose recogniser must not change
    if start and replay and replay.absent:
        training, validation = replay.balanced(training), replay.balanced(validation)
        kept = len(known) * ("recognize" in start.manifest.abilities)

    trainer = Trainer(output, training, validation, kept, strategy, reporter)
    file = ModelFile.load(output) if first else start
    for number in range(first, len(recipes)):
        if len(recipes) > 1:
            reporter.note(f"Run {number + 1} of {len(recipes)}.")
        file = trainer.run(number, _suited_to(recipes[number], file), file, earlier)
        earlier = None
    if not worker_number(strategy):
        checkpoint_path(output).unlink()
        if file and replay and replay.absent:
            for sentence in replay.losses(Model.from_file(file)):
                reporter.note(sentence)


def _earlier_run(path: Path, resume: bool) -> Checkpoint | None:
    if resume:
        return Checkpoint.load(path)
    at = Checkpoint.load(path).position if path.exists() else None
    if at and (at.run or at.stage or at.step):
        raise InputError(f"{path.parent} holds an unfinished run; add --resume, or delete it")
    return None


def _suited_to(recipe: Recipe, base: ModelFile | None) -> Recipe:
    if base is None:
        return recipe
    if recipe.size and PRESETS[recipe.size] != base.manifest.sizes:
        raise InputError(f"the model to go on from is not of size {recipe.size}; leave size out")
    decoder_only = recipe.decoder_only or "encode" not in base.manifest.abilities
    return structs.replace(recipe, decoder_only=decoder_only)


def _split(
    dataset: Dataset, valid: Iterable[Sketch] | None, recipe: Recipe, scratch: Path
) -> tuple[Dataset, Dataset]:
    if valid is None:
        return dataset.split(np.random.default_rng(recipe.seed))
    validation = Dataset.collect(valid, scratch, dataset.categories)
    known = np.flatnonzero(validation.labels < len(dataset.categories))
    if not len(known):
        raise InputError("no validation drawing is of a category that is being trained")
    return dataset, replace(validation, categories=dataset.categories, members=known)


def _describe(training: Dataset, validation: Dataset) -> str:
    count = len(training.categories)
    text = (
        f"Training on {len(training):,} drawings of {count} categor{'y' if count == 1 else 'ies'}"
    )
    text += f", validating on {len(validation):,}."
    if training.shortened:
        text += f" Simplified {training.shortened:,} further, to fit in {MODEL_POINTS} points."
    return text
