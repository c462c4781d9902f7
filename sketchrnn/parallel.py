"""Dividing work into pieces, and spreading them over the processor's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """`itertools.batched`, which Python 3.11 lacks."""
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def by_length(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """Groups of up to `size` indices, of similar lengths so that little of a batch is padding."""
    return np.array_split(np.argsort(lengths, kind="stable"), -(-len(lengths) // size))


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on one thread for each core. ONNX Runtime and OpenCV release the GIL to compute."""
    return list((streamed if len(items) > 1 else map)(function, items))


def in_bulk(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`in_parallel` for long work that multiplies in NumPy, whose idle threads would spin."""
    with threadpool_limits(1, "blas"):
        return in_parallel(function, items)


def streamed(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `in_parallel`, for more items than memory holds: it keeps only a few ahead."""
    cores, coming = _cores(), deque[Future[Result]]()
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


def _cores() -> int:
    """Those that this process may use: a job on a shared machine gets only a few."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
