"""What a run leaves in its folder as it goes: TensorBoard curves and sample sheets."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from sketchrnn.formats.writing import write
from sketchrnn.inference.model import Model
from sketchrnn.spec.model_file import Graph, Manifest, ModelFile
from sketchrnn.training.checkpoint import Weights
from sketchrnn.training.reporting import Status

_CURVE_EVERY = 10  # steps
_SHEET_COLUMNS, _SHEET_ROWS = 8, 6


class Monitor:
    def __init__(
        self, checkpoint_path: Path, manifest: Manifest, graphs: Callable[[], dict[str, Graph]]
    ) -> None:
        self.checkpoint_path = checkpoint_path
        self._folder = checkpoint_path.parent
        self._manifest = manifest
        self._graphs = graphs
        self._writers = {
            split: tf.summary.create_file_writer(str(self._folder / "curves" / split))
            for split in ("train", "valid")
        }

    def stepped(self, status: Status) -> None:
        if status.step % _CURVE_EVERY == 1:
            self._plot("train", status, status.terms)

    def validated(self, status: Status, terms: dict[str, float], weights: Weights) -> None:
        self._plot("valid", status, terms)
        for writer in self._writers.values():
            writer.flush()
        if status.stage == "drawing":
            model = Model.from_file(ModelFile(self._manifest, self._graphs(), weights))
            self._draw_sheet(model, status.step)

    def _draw_sheet(self, model: Model, step: int) -> None:
        """Raw samples of the same few categories each time; the newest are always among them."""
        places = np.linspace(0, len(model.categories) - 1, _SHEET_ROWS).round().astype(int)
        words = [model.categories[place] for place in places]
        sketches = model.generate(words, _SHEET_COLUMNS, candidates=1, seed=0)
        write(sketches, self._folder / "samples" / f"step_{step:07}.png")

    def _plot(self, split: str, status: Status, terms: dict[str, float]) -> None:
        with self._writers[split].as_default(status.step):
            for name, value in terms.items():
                tf.summary.scalar(f"{status.stage}/{name}", value)
