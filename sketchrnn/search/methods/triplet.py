"""An embedding learnt from sketches and their photos; `sketchrnn.training.triplet` makes one."""

from functools import cached_property

import numpy as np

from sketchrnn.inference.runtime import Session
from sketchrnn.search.methods.method import Method
from sketchrnn.search.outlines import Outlines
from sketchrnn.sketch.sketch import Floats
from sketchrnn.spec.model_file import Graph

SIDE = 64  # px


class Triplet(Method):
    """`arrays` holds the bytes of an ONNX graph, and its weights by name."""

    @classmethod
    def of(cls, graph: Graph, weights: dict[str, np.ndarray]) -> "Triplet":
        halved = {name: weights[name].astype(np.float16) for name in graph.weights}
        return cls({"graph": np.frombuffer(graph.onnx, np.uint8), **halved})

    def describe(self, outlines: Outlines) -> Floats:
        photo = np.asarray(outlines.colours.any(axis=1), np.float32)
        return self._session.run(image=outlines.images(SIDE), photo=photo)["embedding"]

    @cached_property
    def _session(self) -> Session:
        names = [name for name in self.arrays if name != "graph"]
        return Session(Graph(self.arrays["graph"].tobytes(), names), self.arrays)
