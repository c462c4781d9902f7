"""A model file's graphs on ONNX Runtime, and spreading work over the processor's cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import onnxruntime
from threadpoolctl import threadpool_limits

from sketchrnn.inference.model_file import Graph, ModelFile
from sketchrnn.inference.quantising import weight_for

Item = TypeVar("Item")
Result = TypeVar("Result")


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
        self._inputs = [value.name for value in self._session.get_inputs()]
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """A model's graph takes those of the inputs that its network had a use for."""
        wanted = {name: inputs[name] for name in self._inputs}
        return dict(zip(self._outputs, self._session.run(self._outputs, wanted)))


class Runtime:
    """Opens each graph when it is first needed. Safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.manifest = file.manifest
        self._file = file
        self._sessions: dict[str, Session] = {}
        self._opening = threading.Lock()

    def run(self, graph: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        with self._opening:
            if graph not in self._sessions:
                self._sessions[graph] = Session(self._file.graphs[graph], self._file.weights)
        return self._sessions[graph].run(**inputs)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on one thread for each core. ONNX Runtime releases the GIL while it computes."""
    return list((streamed if len(items) > 1 else map)(function, items))


def in_bulk(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`in_parallel` for long work that multiplies in NumPy, whose idle threads would spin."""
    with threadpool_limits(1, "blas"):
        return in_parallel(function, items)


def streamed(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `in_parallel`, for more items than memory holds: it keeps only a few ahead."""
    cores, coming = os.cpu_count() or 1, deque[Future[Result]]()
    pool = ThreadPoolExecutor(cores)
    try:
        for item in items:
            coming.append(pool.submit(function, item))
            if len(coming) > 2 * cores:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def by_length(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """Groups of up to `size` indices, of similar lengths so that little of a batch is padding."""
    return np.array_split(np.argsort(lengths, kind="stable"), -(-len(lengths) // size))
