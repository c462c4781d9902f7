"""A model file's graphs on ONNX Runtime, and spreading work over the processor's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import onnxruntime

from sketchrnn.inference.model_file import ModelFile

Item = TypeVar("Item")
Result = TypeVar("Result")


class Runtime:
    """Opens each graph when it is first needed. Safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.manifest = file.manifest
        self._file = file
        self._sessions: dict[str, tuple[onnxruntime.InferenceSession, list[str]]] = {}
        self._opening = threading.Lock()

    def run(self, graph: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        with self._opening:
            if graph not in self._sessions:
                self._sessions[graph] = self._open(graph)
        session, outputs = self._sessions[graph]
        return dict(zip(outputs, session.run(outputs, inputs)))

    def _open(self, name: str) -> tuple[onnxruntime.InferenceSession, list[str]]:
        graph = self._file.graphs[name]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = (
            1  # whole batches run side by side instead: see `in_parallel`
        )
        options.log_severity_level = 3
        arrays = [self._file.weights[weight].astype(np.float32) for weight in graph.weights]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
        options.add_external_initializers(graph.weights, values)
        session = onnxruntime.InferenceSession(graph.onnx, options, ["CPUExecutionProvider"])
        return session, [output.name for output in session.get_outputs()]


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on one thread for each core. ONNX Runtime releases the GIL while it computes."""
    if len(items) == 1:
        return [function(items[0])]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def by_length(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """Groups of up to `size` indices, of similar lengths so that little of a batch is padding."""
    return np.array_split(np.argsort(lengths, kind="stable"), -(-len(lengths) // size))
