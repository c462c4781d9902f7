"""The model file: a zip of a JSON manifest, ONNX graphs, and float16 weights stored by name."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.files import check_writable, replacing
from sketchrnn.inference.sizes import Sizes
from sketchrnn.sketch.prepare import BOX, ENCODER_TOLERANCE, MODEL_POINTS, TOLERANCE

FORMAT = 1
MAX_UNPACKED_BYTES = 1 << 30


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


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    abilities: list[str]  # of "draw", "encode" and "recognize"
    sizes: Sizes
    categories: list[str]
    units: Units = Units()
    calibration: Calibration = Calibration()
    recipes: list[dict[str, Any]] = []  # one for each run of training, oldest first


class Graph(NamedTuple):
    onnx: bytes
    weights: list[str]  # the names of those that it reads


class _Version(msgspec.Struct):
    format: int


def check_replaceable(path: Path) -> None:
    """Lets a new model replace an old one, but not, by a slip of the hand, the drawings."""
    check_writable(path)
    if path.exists() and path.stat().st_size:
        is_zip = zipfile.is_zipfile(path)
        if not (is_zip and zipfile.Path(path, "manifest.json").exists()):
            raise InputError(f"{path}: exists and is not a model, so it will not be replaced")


@dataclass(frozen=True)
class ModelFile:
    manifest: Manifest
    graphs: dict[str, Graph]
    weights: dict[str, np.ndarray]

    def save(self, path: Path) -> None:
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

            def add(name: str, data: bytes, compression: int = zipfile.ZIP_DEFLATED) -> None:
                archive.writestr(zipfile.ZipInfo(name), data, compression)  # dated 1980, always

            add("manifest.json", msgspec.json.format(msgspec.json.encode(self.manifest)))
            for name, graph in self.graphs.items():
                add(f"graphs/{name}.onnx", graph.onnx)
                add(f"graphs/{name}.json", msgspec.json.encode(graph.weights))
            for name, weight in self.weights.items():  # these hardly compress, and must load fast
                with archive.open(zipfile.ZipInfo(f"weights/{name}.npy"), "w") as entry:
                    np.save(entry, weight.astype(np.float16))

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._read(archive)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
            raise InputError(f"{path}: not a sketchrnn model, or cut off ({error})") from error

    @classmethod
    def _read(cls, archive: zipfile.ZipFile) -> "ModelFile":
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        text = archive.read("manifest.json")
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise InputError(f"is a model of format {version}, which needs a newer sketchrnn")

        def members(folder: str, suffix: str) -> dict[str, str]:
            names = [n for n in archive.namelist() if n.startswith(folder) and n.endswith(suffix)]
            return {name.removeprefix(folder).removesuffix(suffix): name for name in names}

        graphs = {
            name: Graph(
                archive.read(member),
                msgspec.json.decode(archive.read(f"graphs/{name}.json"), type=list[str]),
            )
            for name, member in members("graphs/", ".onnx").items()
        }
        weights = {
            name: np.lib.format.read_array(archive.open(member), allow_pickle=False)
            for name, member in members("weights/", ".npy").items()
        }
        if missing := {name for graph in graphs.values() for name in graph.weights} - set(weights):
            raise KeyError(min(missing))
        return cls(msgspec.json.decode(text, type=Manifest), graphs, weights)
