"""Carrying out one recipe: from start weights, through its stages, to a calibrated model."""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
import tensorflow as tf
from msgspec import structs

from sketchrnn.errors import InputError
from sketchrnn.inference.model import Model
from sketchrnn.network.export import export
from sketchrnn.network.network import Network
from sketchrnn.network.weights import seeded
from sketchrnn.spec.config import PRESETS
from sketchrnn.spec.model_file import Calibration, Graph, Manifest, ModelFile
from sketchrnn.training import stages
from sketchrnn.training.calibration import calibrate
from sketchrnn.training.checkpoint import Checkpoint, Position, checkpoint_path
from sketchrnn.training.clarity import clearest
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.loop import Loop
from sketchrnn.training.monitor import Monitor
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.reporting import Reporter
from sketchrnn.training.step import worker_number

_FEWEST_KEPT = 500  # drawings of a category, by `clearest`; fewer would be learnt by heart


@dataclass
class Trainer:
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
        sizes = base.manifest.sizes if base else PRESETS[stages.choose_size(recipe, len(training))]
        position = Position(recipe, sizes, training.categories, len(training), number)
        checkpoint = Checkpoint(position, base.weights if base else {})
        if earlier:
            checkpoint = _continued(earlier, position, path)
        shape = (checkpoint.position.sizes, len(training.categories), recipe.decoder_only)
        with self.strategy.scope(), seeded(recipe.seed):
            network = Network(*shape, stages.compute_dtype(recipe))
        network.set_weights(checkpoint.weights)
        known = len(base.manifest.categories) if base else 0
        plan = stages.plan_stages(recipe, network, training, self.kept, known)

        @cache  # exporting takes seconds, which the first step need not wait for
        def graphs() -> dict[str, Graph]:
            with seeded(0):
                return export(Network(*shape))

        abilities = ["draw", *["encode"] * network.encodes, *["recognize"] * network.recognizes]
        manifest = Manifest(abilities=abilities, sizes=shape[0], categories=training.categories)
        monitor = None if worker_number(self.strategy) else Monitor(path, manifest, graphs)

        def corpora(stage: stages.Stage) -> tuple[Dataset, Dataset]:
            if not base or recipe.clearest == 1 or "decoder" not in stage.parts:
                return training, self.validation
            self.reporter.note(f"Picking the clearest {recipe.clearest:.0%} of each category.")
            pick = partial(clearest, judge=Model.from_file(base), share=recipe.clearest)
            return pick(training, at_least=_FEWEST_KEPT), pick(self.validation)

        Loop(network, plan, corpora, checkpoint, self.strategy, self.reporter, monitor).run()

        # Rounded as the file's are, so that going on at once is the same as going on from it.
        weights = {name: array.astype(np.float16) for name, array in checkpoint.weights.items()}
        file = ModelFile(manifest, graphs(), weights)
        calibration = base.manifest.calibration if base and self.kept else Calibration()
        if network.recognizes and not self.kept:
            calibration = calibrate(Model.from_file(file).recognizer, self.validation)
        done = {"drawings": len(training), "steps_done": checkpoint.position.steps_done}
        recipes = (*(base.manifest.recipes if base else ()), msgspec.to_builtins(recipe) | done)
        manifest = structs.replace(manifest, calibration=calibration, recipes=recipes)
        file = replace(file, manifest=manifest)
        if monitor:
            file.save(self.output)
        return file


def _continued(earlier: Checkpoint, asked: Position, path: Path) -> Checkpoint:
    position = earlier.position
    if (position.categories, position.drawings) != (asked.categories, asked.drawings):
        raise InputError(f"{path} is of a run on other drawings; give the same paths and --from")
    position.recipe = asked.recipe
    return earlier
