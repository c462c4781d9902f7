"""Asking the model, on a thread of its own, about the newest state of the drawing only."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any, NamedTuple

Check = Callable[[], None]  # raises once the work is no longer wanted
Job = Callable[[Check], Iterator[tuple[str, Any]]]  # yields (topic, value), the quickest first


class Answer(NamedTuple):
    revision: int
    topic: str  # the job's own, or "error"
    value: Any


class _Superseded(Exception):
    pass


class Worker:
    """Answers arrive in `answers`, and `wake` is called after each."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.answers: SimpleQueue[Answer] = SimpleQueue()
        self._wake = wake
        self._changed = threading.Condition()
        self._waiting: Job | None = None
        self._revision = -1
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="worker", daemon=True)
        self._thread.start()

    def ask(self, revision: int, job: Job | None) -> None:
        """Drops any job still waiting, and abandons the one in hand if its revision is older."""
        with self._changed:
            self._revision, self._waiting = revision, job
            self._changed.notify()

    def close(self) -> None:
        self._closed = True
        self.ask(-1, None)
        self._thread.join()

    def _serve(self) -> None:
        if sys.platform == "linux":  # where this affects one thread: ink goes before predictions
            os.nice(5)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                job, revision, self._waiting = self._waiting, self._revision, None
            if job is None:
                return
            self._run(job, revision)

    def _run(self, job: Job, revision: int) -> None:
        def check() -> None:
            if revision != self._revision:
                raise _Superseded

        try:
            for topic, value in job(check):
                self._tell(Answer(revision, topic, value))
                check()
        except _Superseded:
            pass
        except Exception as error:  # whatever the model does, the pad must go on taking ink
            self._tell(Answer(revision, "error", str(error) or type(error).__name__))

    def _tell(self, answer: Answer) -> None:
        self.answers.put(answer)
        self._wake()
