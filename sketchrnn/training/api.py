"""Training from Python. TensorFlow takes seconds to import, so it waits until the checks pass."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, check_output, is_read_only, locked
from sketchrnn.search.summary import Progress, unwatched
from sketchrnn.sketch.sketch import Sketch
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.training.checkpoint import Checkpoint, checkpoint_path
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.reporting import Reporter
from sketchrnn.training.tf_setup import tensorflow_set_up

if TYPE_CHECKING:
    from sketchrnn.search.methods.triplet import Triplet


def train(
    sketches: Iterable[Sketch],
    output: PathLike,
    recipe: Recipe | Sequence[Recipe] | None = None,
    *,
    valid: Iterable[Sketch] | None = None,
    base: PathLike | None = None,
    resume: bool = False,
    reporter: Reporter | None = None,
    force: bool = False,
) -> None:
    """Learns each sketch as its `word`, and writes the weights that did best on validation.

    Without `valid`, some of the sketches are held out. `base` is a model to go on from, or
    "bundled"; its categories are kept. `resume` goes on from the checkpoint of a run that was
    stopped. With several recipes, each run goes on from the one before, and writes `output`.
    Only `force` replaces a file that is there, unless it is `base` or the resumed run's own.
    """
    path = Path(output)
    recipes = [recipe or Recipe()] if recipe is None or isinstance(recipe, Recipe) else recipe
    is_base = (
        bool(base) and path.exists() and str(base) != "bundled" and path.samefile(model_path(base))
    )
    own = (resume or is_base) and not is_read_only(path)
    check_output(path, force=force or own, is_model=True)
    start = ModelFile.load(model_path(base)) if base else None
    earlier = _earlier_run(checkpoint_path(path), resume)
    with (
        locked(path) if not os.environ.get("TF_CONFIG") else nullcontext(),
        tensorflow_set_up("training"),
    ):
        from sketchrnn.training.train import train

        train(sketches, path, recipes, valid, start, earlier, reporter or Reporter())


def learn_pairs(
    folder: PathLike, model: PathLike | None = None, on_progress: Progress = unwatched
) -> "Triplet":
    """Learns from the `sketches/` and `photos/` in a folder. Give the result to `index`.

    It builds on the model's image branch, which stays as it is: few pairs would spoil it.
    """
    with tensorflow_set_up("learning from pairs"):
        from sketchrnn.training.triplet import learn_pairs

        return learn_pairs(folder, model, on_progress)


def _earlier_run(path: Path, resume: bool) -> Checkpoint | None:
    if resume:
        return Checkpoint.load(path)
    at = Checkpoint.load(path).position if path.exists() else None
    if at and (at.run or at.stage or at.step):
        raise InputError(f"{path.parent} holds an unfinished run; add --resume, or delete it")
    return None
