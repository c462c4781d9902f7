"""`train`: from labelled drawings to one model file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import tensorflow as tf
from msgspec import structs

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.formats.reading import only_recognized
from sketchrnn.inference.model import Model
from sketchrnn.network.export import export
from sketchrnn.network.network import DRAWING_PARTS, Network
from sketchrnn.network.weights import seeded
from sketchrnn.sketch.prepare import MODEL_POINTS
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import Calibration, Graph, Manifest, ModelFile, model_path
from sketchrnn.training import quality, stages
from sketchrnn.training.calibration import calibrate
from sketchrnn.training.checkpoint import Checkpoint, Position, checkpoint_path
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.loop import Loop
from sketchrnn.training.monitor import Monitor
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.replay import Replay
from sketchrnn.training.reporting import Reporter
from sketchrnn.training.step import choose_strategy, compute_dtype, describe_devices, worker_number

_MOST_VALID = 500  # drawings of each file's own `valid` split, which are held in memory
_FEWEST_KEPT = 500  # drawings of a category, by `clearest`; fewer would be learnt by heart


def train(
    sketches: Iterable[Sketch],
    output: Path,
    recipes: Sequence[Recipe],
    valid: Iterable[Sketch] | None,
    start: ModelFile | None,
    earlier: Checkpoint | None,
    reporter: Reporter,
) -> None:
    """The work of `sketchrnn.train`, from the model `start` or the `earlier` run's checkpoint."""
    strategy = choose_strategy()  # before anything else starts TensorFlow's runtime
    recipes = [_suited_to(each, start) for each in recipes]
    first = earlier.position.run if earlier else 0
    if first >= len(recipes):
        raise InputError(f"{output} was stopped in run {first + 1}; give the same recipe")
    if earlier:
        recipes[first] = earlier.position.recipe.updated(recipes[first])

    replay = Replay(Model.from_file(start)) if start else None
    if recipes[0].recognized_only:
        sketches = only_recognized(sketches, reporter.note)
    known = start.manifest.categories if start else []
    splits = _Splits()
    sketches = splits.only_train(sketches)
    dataset = Dataset.collect(
        replay.added_to(sketches) if replay else sketches, output.parent, known
    )
    if splits.left_out:
        reporter.note(
            f"Not learning from the {splits.left_out:,} drawings of valid and test splits."
        )
    if valid is not None:
        valid = (sketch for sketch in valid if sketch.split in (None, "valid"))
    elif splits.valid and not splits.mixed and not (replay and replay.absent):
        valid = splits.valid
    training, validation = _split(dataset, valid, recipes[0], output.parent)
    reporter.note(f"{_describe(training, validation)} Using {describe_devices(strategy)}.")
    kept = 0  # old categories whose recogniser must not change
    if start and replay and replay.absent:
        training, validation = replay.balanced(training), replay.balanced(validation)
        kept = len(known) * start.manifest.recognizes

    trainer = _Trainer(output, training, validation, kept, strategy, reporter)
    file = ModelFile.load(output) if first else start
    for number in range(first, len(recipes)):
        if len(recipes) > 1:
            reporter.note(f"Run {number + 1} of {len(recipes)}.")
        file = trainer.run(number, _suited_to(recipes[number], file), file, earlier)
        earlier = None
    if not worker_number(strategy):
        for leftover in (checkpoint_path(output), *checkpoint_path(output).parent.glob("*.npy")):
            leftover.unlink()
        if file and replay and replay.absent:
            for sentence in replay.losses(Model.from_file(file)):
                reporter.note(sentence)


class _Splits:
    """Keeps training to the `train` split of files that have one, and their `valid` for checks."""

    def __init__(self) -> None:
        self.valid: list[Sketch] = []
        self.left_out = 0
        self.mixed = False  # whether some drawings were of no split

    def only_train(self, sketches: Iterable[Sketch]) -> Iterator[Sketch]:
        counts: Counter[str] = Counter()
        for sketch in sketches:
            self.mixed |= sketch.split is None
            if sketch.split in (None, "train"):
                yield sketch
                continue
            self.left_out += 1
            if sketch.split == "valid" and counts[sketch.source] < _MOST_VALID:
                counts[sketch.source] += 1
                self.valid.append(sketch)


@dataclass
class _Trainer:
    output: Path
    training: Dataset
    validation: Dataset
    kept: int  # old categories whose recogniser must not change
    strategy: tf.distribute.Strategy
    reporter: Reporter

    def run(
        self, number: int, recipe: Recipe, base: ModelFile | None, earlier: Checkpoint | None
    ) -> ModelFile:
        """One recipe, from `base` or from where an `earlier` attempt at it stopped."""
        training, path = self.training, checkpoint_path(self.output)
        checkpoint = self._first_checkpoint(number, recipe, base)
        if earlier:
            checkpoint = _continued(earlier, checkpoint.position, path)
        sizes = checkpoint.position.sizes
        shape = (sizes, len(training.categories), recipe.decoder_only)
        with self.strategy.scope(), seeded(recipe.seed):
            network = Network(*shape, compute_dtype(recipe))
        network.set_weights(checkpoint.weights)
        known = len(base.manifest.categories) if base else 0
        plan = stages.plan_stages(recipe, network, training, self.kept, known)

        @cache  # exporting takes seconds, which the first step need not wait for
        def graphs() -> dict[str, Graph]:
            with seeded(0):
                return export(Network(*shape))

        abilities = ["draw", *["encode"] * network.encodes, *["recognize"] * network.recognizes]
        manifest = Manifest(abilities=abilities, sizes=sizes, categories=training.categories)
        monitor = None if worker_number(self.strategy) else Monitor(path, manifest, graphs)

        def judge() -> Model:
            """Of clarity: the network's own recogniser, or the bundled one if it has none."""
            if not network.recognizes:
                return Model.from_file(ModelFile.load(model_path(None)))
            return Model.from_file(ModelFile(manifest, graphs(), network.get_weights()))

        def datasets(stage: stages.Stage) -> tuple[Dataset, Dataset]:
            if "decoder" not in stage.parts or (not sizes.blocks and recipe.clearest == 1):
                return training, self.validation
            learning, validating = self._rated(judge)
            if recipe.clearest < 1:
                learning = quality.clearest(learning, recipe.clearest, _FEWEST_KEPT)
                validating = quality.clearest(validating, recipe.clearest)
            return learning, validating

        Loop(network, plan, datasets, checkpoint, self.strategy, self.reporter, monitor).run()

        # Rounded as the file's are, so that going on at once is the same as going on from it.
        weights = {name: array.astype(np.float16) for name, array in checkpoint.weights.items()}
        file = ModelFile(manifest, graphs(), weights)
        changed = not self.kept and any("decoder" not in stage.parts for stage in plan)
        calibration = base.manifest.calibration if base else Calibration()
        if network.recognizes and (changed or not base):
            calibration = calibrate(Model.from_file(file).recognizer, self.validation)
        steps = checkpoint.position.steps_done
        done = msgspec.to_builtins(recipe) | {"drawings": len(training), "steps_done": steps}
        recipes = (*(base.manifest.recipes if base else ()), done)
        manifest = structs.replace(manifest, calibration=calibration, recipes=recipes)
        file = replace(file, manifest=manifest)
        if monitor:
            file.save(self.output)
        for stage in plan:
            if stage.fresh and steps[stage.name] < stages.FEWEST_STEPS:
                self.reporter.undertrained(stage.name, steps[stage.name], stages.FEWEST_STEPS)
        return file

    def _first_checkpoint(self, number: int, recipe: Recipe, base: ModelFile | None) -> Checkpoint:
        training = self.training
        sizes, weights = PRESETS[stages.choose_size(recipe, len(training))], {}
        if base and recipe.new_decoder:
            sizes = sizes.with_recognizer_of(base.manifest.sizes)
            weights = {n: w for n, w in base.weights.items() if not n.startswith(DRAWING_PARTS)}
        elif base:
            sizes, weights = base.manifest.sizes, base.weights
        identity = (training.categories, len(training), training.fingerprint())
        return Checkpoint(Position(recipe, sizes, *identity, run=number), weights)

    def _rated(self, judge: Callable[[], Model]) -> tuple[Dataset, Dataset]:
        """Both datasets with their quality, which is kept beside the checkpoint to resume."""
        ranks: dict[int, np.ndarray] = {}

        def rated(dataset: Dataset) -> Dataset:
            key = dataset.fingerprint()
            path = checkpoint_path(self.output).with_name(f"quality-{key:08x}.npy")
            if key not in ranks:
                ranks[key] = np.load(path) if path.exists() else self._rate(dataset, judge(), path)
            return replace(dataset, quality=ranks[key])

        return rated(self.training), rated(self.validation)

    def _rate(self, dataset: Dataset, judge: Model, path: Path) -> np.ndarray:
        self.reporter.note(f"Rating {len(dataset.labels):,} drawings for clarity and tidiness.")
        ranks = quality.rate(dataset, judge)
        if not worker_number(self.strategy):
            with replacing(path) as file:
                np.save(file, ranks)
        return ranks


def _continued(earlier: Checkpoint, asked: Position, path: Path) -> Checkpoint:
    position = earlier.position
    same = (position.categories, position.drawings) == (asked.categories, asked.drawings)
    if not same or position.fingerprint not in (None, asked.fingerprint):
        raise InputError(f"{path} is of a run on other drawings; give the same paths and --from")
    position.recipe = asked.recipe
    return earlier


def _suited_to(recipe: Recipe, base: ModelFile | None) -> Recipe:
    if base is None:
        return recipe
    if recipe.size and not recipe.new_decoder:
        sizes = base.manifest.sizes
        if PRESETS[recipe.size].encoder != sizes.encoder:  # which every format's presets share
            raise InputError(
                f"the model to go on from is not of size {recipe.size}; leave size out"
            )
    return structs.replace(recipe, decoder_only=recipe.decoder_only or not base.manifest.encodes)


def _split(
    dataset: Dataset, valid: Iterable[Sketch] | None, recipe: Recipe, scratch: Path
) -> tuple[Dataset, Dataset]:
    if valid is None:
        return dataset.split(np.random.default_rng(recipe.seed))
    validation = Dataset.collect(valid, scratch, dataset.categories)
    known = np.flatnonzero(validation.labels < len(dataset.categories))
    if not len(known):
        raise InputError("no validation drawing is of a category that is being trained")
    return dataset, validation.only(known)


def _describe(training: Dataset, validation: Dataset) -> str:
    count = len(training.categories)
    text = (
        f"Training on {len(training):,} drawings of {count} categor{'y' if count == 1 else 'ies'}"
    )
    text += f", validating on {len(validation):,}."
    if training.shortened:
        text += f" Simplified {training.shortened:,} further, to fit in {MODEL_POINTS} points."
    return text
