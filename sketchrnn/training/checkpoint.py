"""Everything that a run needs in order to go on after it was stopped."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import replacing
from sketchrnn.spec.config import Sizes
from sketchrnn.training.recipe import Recipe

Weights = dict[str, np.ndarray]
_GROUPS = ("weights", "average", "best", "optimizer")


class Position(msgspec.Struct):
    """Which run this is, and how far it has come."""

    recipe: Recipe
    sizes: Sizes
    categories: list[str]
    drawings: int
    fingerprint: int | None = None  # of the dataset
    run: int = 0  # of the recipe's runs
    stage: int = 0
    step: int = 0  # within the stage, like the next two
    seconds: float = 0.0  # spent learning, so without compiling or validating
    best_loss: float | None = None
    steps_done: dict[str, int] = {}  # by each stage that is over


@dataclass
class Checkpoint:
    position: Position
    weights: Weights = field(default_factory=dict)
    average: Weights = field(default_factory=dict)  # of the stage's weights over recent steps
    best: Weights = field(default_factory=dict)  # that average when validation was best
    optimizer: Weights = field(default_factory=dict)

    def save(self, path: Path) -> None:
        arrays = {f"{g}:{name}": a for g in _GROUPS for name, a in getattr(self, g).items()}
        arrays["position"] = np.frombuffer(msgspec.json.encode(self.position), np.uint8)
        with replacing(path) as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                checkpoint = cls(msgspec.json.decode(arrays["position"].tobytes(), type=Position))
                for key in arrays.keys() - {"position"}:
                    group, name = key.split(":")
                    getattr(checkpoint, group)[name] = arrays[key]
        except FileNotFoundError:
            raise InputError(f"there is no run to resume: {path} does not exist") from None
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
            raise InputError(f"{path}: not a checkpoint, or damaged ({error})") from error
        return checkpoint


def checkpoint_path(model: Path) -> Path:
    """In a folder beside `model`, which also gets the run's curves and sample sheets."""
    return model.with_name(f"{model.name}.run") / "checkpoint.npz"
