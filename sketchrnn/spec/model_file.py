"""A trained model's file: its manifest, ONNX graphs, and float16 weights stored by name."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.sketch.prepare import BOX, ENCODER_TOLERANCE, MODEL_POINTS, TOLERANCE
from sketchrnn.spec.archive import (
    MANIFEST,
    Header,
    names_in,
    open_archive,
    read_arrays,
    write_archive,
)
from sketchrnn.spec.config import Sizes
from sketchrnn.spec.int8_weights import stored_name

_RENAMED = {"look": "classify_image", "size": "predict_size", "plan": "posterior"}  # since format 1


class Units(msgspec.Struct, frozen=True):
    """How drawings were prepared for this model, for programs that run its graphs themselves."""

    box: float = BOX
    tolerance: float = TOLERANCE
    encoder_tolerance: float = ENCODER_TOLERANCE
    max_points: int = MODEL_POINTS


class Calibration(msgspec.Struct, frozen=True):
    """What each branch's logits are multiplied by, and where "unknown" begins."""

    strokes: float = 0.5
    image: float = 0.5
    image_alone: float = 1.0
    unknown_below: float = 0.0  # probability of the best guess


class Manifest(Header, frozen=True, kw_only=True):
    abilities: list[str]  # of "draw", "encode" and "recognize"
    sizes: Sizes
    categories: list[str]
    units: Units = Units()
    calibration: Calibration = Calibration()
    recipes: tuple[dict[str, Any], ...] = ()  # one for each run of training, oldest first

    @property
    def encodes(self) -> bool:
        return "encode" in self.abilities

    @property
    def recognizes(self) -> bool:
        return "recognize" in self.abilities


class Graph(NamedTuple):
    onnx: bytes
    weights: list[str]  # the names of those that it reads


@dataclass(frozen=True)
class ModelFile:
    manifest: Manifest
    graphs: dict[str, Graph]
    weights: dict[str, np.ndarray]

    def save(self, path: Path) -> None:
        members: dict[str, bytes | np.ndarray] = {}
        for name, graph in self.graphs.items():
            members[f"graphs/{name}.onnx"] = graph.onnx
            members[f"graphs/{name}.json"] = msgspec.json.encode(graph.weights)
        members |= {f"weights/{name}": w.astype(np.float16) for name, w in self.weights.items()}
        write_archive(path, self.manifest, members)

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        with open_archive(path) as (archive, kind):
            if kind != Header().kind:
                raise InputError(f"is a {kind} model, and has no network")
            graphs = {
                _RENAMED.get(name, name): Graph(
                    archive.read(f"graphs/{name}.onnx"),
                    msgspec.json.decode(archive.read(f"graphs/{name}.json"), type=list[str]),
                )
                for name in names_in(archive, "graphs", ".onnx")
            }
            weights = read_arrays(archive, "weights")
            needed = {stored_name(name) for graph in graphs.values() for name in graph.weights}
            if missing := needed - set(weights):
                raise KeyError(min(missing))
            return cls(msgspec.json.decode(archive.read(MANIFEST), type=Manifest), graphs, weights)


def model_path(path: PathLike | None) -> Path:
    if path is None or str(path) == "bundled":
        return Path(str(resources.files("sketchrnn_models") / "quickdraw.sketchrnn"))
    return Path(path)
