"""Showing how training is going, in 80 columns: one live line, or plain ones in a log."""

import textwrap
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress, TextColumn

from sketchrnn.training.reporting import Reporter, Status

from .console import printable

_LOG_EVERY = 15.0  # seconds
_SMOOTHING = 0.1  # single batches are noisy
_COLUMNS = 80
_LIVE = ("category", "top1", "offset", "pen", "kl", "kl_weight")
_INTRODUCTIONS = {
    "strokes": "Stage `strokes`: learning to name a drawing from its strokes. `top1` is the share "
    "named rightly.",
    "image": "Stage `image`: learning to name a drawing from its look. `top1` is the share named "
    "rightly.",
    "drawing": "Stage `drawing`: learning to draw. `offset` and `pen` are the nats for each point, "
    "and should fall; `kl` is what z carries.",
}


class TrainingProgress(Reporter):
    """Attributes:
    undertrained_stages: those that were given too few steps.
    """

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            console=self._console,
            refresh_per_second=2,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=1)
        self._terms: dict[str, float] = {}
        self._began = self._logged = time.monotonic()
        self._sketches = 0
        self._best: dict[str, str] = {}
        self.undertrained_stages: list[str] = []

    def __enter__(self) -> "TrainingProgress":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def note(self, message: str) -> None:
        self._console.print(
            textwrap.fill(
                printable(message), _COLUMNS, break_long_words=False, break_on_hyphens=False
            )
        )

    def began(self, stage: str, parts: tuple[str, ...]) -> None:
        self._terms = {}
        self.note(_INTRODUCTIONS[stage])
        self._bar.update(self._task, description="Compiling, which is not counted in the minutes")

    def stepped(self, status: Status) -> None:
        now, first = time.monotonic(), not self._terms
        self._sketches += status.sketches
        before = self._terms or status.terms
        self._terms = {n: v + _SMOOTHING * (status.terms[n] - v) for n, v in before.items()}
        left = "" if first else f" {timedelta(seconds=round(status.seconds_left))} left,"
        shown = " ".join(f"{n} {self._terms[n]:.2f}" for n in _LIVE if n in self._terms)
        text = f"{status.done:4.0%}{left} step {status.step}: {shown}"
        self._bar.update(self._task, description=text)
        if self._bar.disable and (first or now - self._logged > _LOG_EVERY):
            self._console.print(text)
            self._logged = now

    def validated(self, status: Status, terms: dict[str, float], best: bool) -> None:
        shown = " ".join(f"{name} {value:.3f}" for name, value in terms.items() if name != "loss")
        self._console.print(f"validation, step {status.step}: {shown}{' (best)' * best}")
        if best:
            self._best[status.stage] = f"step {status.step}, with {shown}"

    def undertrained(self, stage: str, steps: int, needed: int) -> None:
        self.undertrained_stages.append(stage)
        super().undertrained(stage, steps, needed)

    def sum_up(self) -> None:
        taken = timedelta(seconds=round(time.monotonic() - self._began))
        self.note(f"It took {taken}, and learnt from about {self._sketches:,} examples.")
        for stage, result in self._best.items():
            self.note(f"Kept for `{stage}`: {result}.")
