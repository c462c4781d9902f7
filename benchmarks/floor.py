"""The least that a job could take here: decoding its input, and the network's matrix products."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from sketchrnn.formats import registry
from sketchrnn.inference.runtime import Runtime
from sketchrnn.spec.model_file import ModelFile, model_path

from .common import timed


@cache
def flops() -> float:
    """Of NumPy's float32 matrix product, on every core."""
    square = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / timed(lambda: square @ square, 5)


def decoding(paths: Sequence[Path]) -> float:
    """Seconds for Pillow or `json` to decode these files and do nothing with them."""

    def decode() -> None:
        for path in paths:
            if registry.is_picture(path):
                Image.open(path).load()
            elif path.suffix == ".ndjson":
                list(map(json.loads, path.read_bytes().splitlines()))

    return timed(decode)


@contextmanager
def products() -> Iterator[list[float]]:
    """Yields a list that gains, for each run of a graph, the seconds of its products at `flops`."""
    seconds, run, costs = [], Runtime.run, _multiplications()

    def counted(self: Runtime, graph: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        shape = next(iter(inputs.values())).shape
        rows = shape[0] * (shape[1] if graph == "encode" else 1)
        seconds.append(2 * rows * costs.get(graph, 0) / speed)
        return run(self, graph, **inputs)

    speed = flops()
    with patch.object(Runtime, "run", counted):
        yield seconds


@cache
def _multiplications() -> dict[str, int]:
    """For one point that is read or drawn, and for one image."""
    file = ModelFile.load(model_path(None))

    def size(*parts: str) -> int:
        return sum(w.size for name, w in file.weights.items() if name.startswith(parts))

    side = file.manifest.sizes.image_side // 2
    levels = (size(f"image/halve_{n}", f"image/residual_{n}") * (side >> n) ** 2 for n in (1, 2, 3))
    return {
        "encode": size("encoder/window", "encoder/forward", "encoder/backward"),
        "step": size("decoder/lstm", "decoder/blocks", "decoder/mixture_head"),
        "advance": size("decoder/lstm"),
        "classify_image": size("image/stem") * side**2
        + sum(levels)
        + size("image/summary", "image_head"),
    }
