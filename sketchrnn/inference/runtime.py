"""A model file's graphs on ONNX Runtime."""

import threading
from collections.abc import Callable, Mapping

import numpy as np

from sketchrnn.environment import environment
from sketchrnn.parallel import by_length, in_parallel
from sketchrnn.sketch.sketch import Ints
from sketchrnn.spec.int8_weights import weight_for
from sketchrnn.spec.model_file import Graph, ModelFile

# Its official builds otherwise keep a device id and queue events for Microsoft as they load.
with environment(ORT_DISABLE_TELEMETRY="1"):
    import onnxruntime

Arrays = dict[str, np.ndarray]

_BATCH = 64


class Session:
    """One graph with its weights."""

    def __init__(self, graph: Graph, weights: Mapping[str, np.ndarray]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole batches run side by side: see `in_parallel`
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it keeps a plan for every shape of batch, for ever
        arrays = [weight_for(name, weights) for name in graph.weights]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
        options.add_external_initializers(graph.weights, values)
        self._session = onnxruntime.InferenceSession(graph.onnx, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, **inputs: np.ndarray) -> Arrays:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs)))


class Runtime:
    """Opens each graph when it is first needed. Safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.manifest = file.manifest
        self._file = file
        self._sessions: dict[str, Session] = {}
        self._opening = threading.Lock()

    def __reduce__(self) -> tuple[type["Runtime"], tuple[ModelFile]]:
        return Runtime, (self._file,)

    def run(self, graph: str, **inputs: np.ndarray) -> Arrays:
        with self._opening:
            if graph not in self._sessions:
                self._sessions[graph] = Session(self._file.graphs[graph], self._file.weights)
        return self._sessions[graph].run(**inputs)


def in_batches(run: Callable[[Ints], Arrays], lengths: Ints) -> Arrays:
    """Gives `run` groups of drawings by index, and puts its rows back in the drawings' order."""
    groups = by_length(lengths, _BATCH)
    results, order = in_parallel(run, groups), np.argsort(np.concatenate(groups))
    return {name: np.concatenate([r[name] for r in results])[order] for name in results[0]}
