"""Showing how training is going: a live bar on a terminal, and plain lines in a log."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from sketchrnn.training.reporting import Reporter, Status

from .console import printable

_LOG_EVERY = 15.0  # seconds
_SMOOTHING = 0.1  # single batches are noisy


class TrainingProgress(Reporter):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(12),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            refresh_per_second=2,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=1)
        self._stage = ""
        self._terms: dict[str, float] = {}
        self._since, self._sketches = time.monotonic(), 0
        self._speed = ""

    def __enter__(self) -> "TrainingProgress":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def note(self, message: str) -> None:
        self._console.print(printable(message))

    def stepped(self, status: Status) -> None:
        now, fresh = time.monotonic(), status.stage != self._stage
        self._sketches += status.sketches
        if fresh:
            self._stage, self._terms, self._speed = status.stage, status.terms, ""
        self._terms = {n: v + _SMOOTHING * (status.terms[n] - v) for n, v in self._terms.items()}
        due = not fresh and now - self._since > _LOG_EVERY
        if due:
            self._speed = f", {self._sketches / (now - self._since):.0f} sketches/s"
        if due or fresh:
            self._since, self._sketches = now, 0
        left = timedelta(seconds=round(status.seconds_left))
        text = (
            f"{left} left, {status.stage} step {status.step}{self._speed}: {_listed(self._terms)}"
        )
        self._bar.update(self._task, completed=status.done, description=text)
        if (due or fresh) and self._bar.disable:
            self.note(f"{status.done:4.0%} {text}")

    def validated(self, status: Status, terms: dict[str, float], best: bool) -> None:
        mark = " (best)" if best else ""
        self.note(
            f"checkpoint, {status.stage} step {status.step}, validation: {_listed(terms)}{mark}"
        )


def _listed(terms: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in terms.items())
