"""The training loop: stages, their clocks, validation and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
import tensorflow as tf

from sketchrnn.network.network import Network
from sketchrnn.training.batches import BatchMaker, Halves
from sketchrnn.training.checkpoint import Checkpoint
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.monitor import Monitor
from sketchrnn.training.recipe import DEFAULT_MINUTES
from sketchrnn.training.reporting import DivergedError, Reporter, Status
from sketchrnn.training.stages import FEWEST_STEPS, Stage, kl_weight
from sketchrnn.training.step import TrainStep, worker_number

Item = TypeVar("Item")

_CHECKS_PER_STAGE = 10
_CHECK_SECONDS = (15, 600)  # the shortest and the longest time between validations
_SAVE_SECONDS = 60  # the longest between checkpoints


@dataclass
class Loop:
    """Moves `checkpoint` on to the end of its last stage."""

    network: Network
    stages: list[Stage]
    datasets: Callable[[Stage], tuple[Dataset, Dataset]]  # to learn from, and to validate on
    checkpoint: Checkpoint
    strategy: tf.distribute.Strategy
    reporter: Reporter
    monitor: Monitor | None  # only one of several machines has it

    def run(self) -> None:
        position = self.checkpoint.position
        if not position.step:
            self._save()
        for stage in self.stages[position.stage :]:
            self.reporter.began(stage.name, stage.parts)
            self._fit(stage)
            self.network.set_weights(self.checkpoint.best)
            self.checkpoint.best = {}
            position.steps_done[stage.name] = position.step
            position.stage += 1
            position.step, position.seconds, position.best_loss = 0, 0.0, None
            self._save()

    def _fit(self, stage: Stage) -> None:
        position = self.checkpoint.position
        recipe, sizes = position.recipe, self.network.sizes
        train, valid = self.datasets(stage)
        # Whole passes up to the stage's limit; the same batches every time, so that checks compare.
        count = -(-min(stage.validation_drawings, 2 * len(valid)) // stage.batch)
        lengths = stage.lengths(recipe)
        maker = BatchMaker(valid, sizes, np.random.default_rng(0), lengths, validating=True)
        validation = list(islice(stage.batches(maker), count))
        train_step = TrainStep(self.network, stage, validation[0][0], self.strategy)
        for index, value in self.checkpoint.optimizer.items():
            train_step.optimizer.variables[int(index)].assign(value)
        for name, value in self.checkpoint.average.items():
            train_step.averages[name].assign(value)

        seeds = [recipe.seed, position.run, position.stage, position.step]
        rng = np.random.default_rng([*seeds, worker_number(self.strategy)])
        batches = _prefetch(stage.batches(BatchMaker(train, sizes, rng, lengths)))
        local, clock = len(self.strategy.extended.worker_devices), _Clock(position.seconds)
        checked_seconds = saved_seconds = position.seconds
        checked_progress = progress = self._progress(stage)
        while progress < 1:
            weight = kl_weight(recipe, position.step, progress)
            began, taken = time.monotonic(), list(islice(batches, local))
            terms = train_step.step(
                taken, weight, clock.seconds, stage.rate(position.step, progress)
            )
            clock.add(time.monotonic() - began, taken)
            position.step, position.seconds = position.step + 1, terms.pop("seconds")
            _check_finite(terms, stage, position.step)
            progress = self._progress(stage)
            status = self._status(stage, terms | ({"kl_weight": weight} if "kl" in terms else {}))
            self.reporter.stepped(status)
            if self.monitor:
                self.monitor.stepped(status)
            waited = position.seconds - checked_seconds
            due = progress - checked_progress >= 1 / _CHECKS_PER_STAGE
            if progress >= 1 or waited > _CHECK_SECONDS[not due]:
                self._check(stage, train_step, validation, status)
                checked_seconds = saved_seconds = position.seconds
                checked_progress = progress
            elif position.seconds - saved_seconds > _SAVE_SECONDS:
                self._save(train_step)
                saved_seconds = position.seconds

    def _check(
        self, stage: Stage, train_step: TrainStep, validation: list[Halves], status: Status
    ) -> None:
        position, local = self.checkpoint.position, len(self.strategy.extended.worker_devices)
        with train_step.averaged():
            weight, weights = position.recipe.kl_weight, self.network.get_weights()
            results = [train_step.step([b] * local, weight, 0, None) for b in validation]
        terms = {n: float(np.mean([r[n] for r in results])) for n in results[0] if n != "seconds"}
        _check_finite(terms, stage, position.step)
        best = position.best_loss is None or terms["loss"] < position.best_loss
        if best:
            position.best_loss = terms["loss"]
            self.checkpoint.best = {name: weights[name] for name in train_step.names}
        self._save(train_step)
        if self.monitor:
            self.monitor.validated(status, terms, weights)
        self.reporter.validated(status, terms, best)

    def _save(self, train_step: TrainStep | None = None) -> None:
        checkpoint = self.checkpoint
        checkpoint.weights = self.network.get_weights()
        slots = train_step.optimizer.variables if train_step else []
        averages = train_step.averages if train_step else {}
        checkpoint.optimizer = {str(index): slot.numpy() for index, slot in enumerate(slots)}
        checkpoint.average = {name: average.numpy() for name, average in averages.items()}
        if self.monitor and all(np.isfinite(w).all() for w in checkpoint.weights.values()):
            checkpoint.save(self.monitor.checkpoint_path)

    def _progress(self, stage: Stage) -> float:
        """Of this stage, from 0 to 1. However slow the machine, a fresh one gets FEWEST_STEPS."""
        position = self.checkpoint.position
        recipe = position.recipe
        if recipe.steps is None:
            by_time = position.seconds / (60 * (recipe.minutes or DEFAULT_MINUTES) * stage.share)
            return min(1, by_time, position.step / (FEWEST_STEPS if stage.fresh else 1))
        until = round(recipe.steps * sum(s.share for s in self.stages[: position.stage + 1]))
        steps = until - sum(position.steps_done.values())
        return position.step / steps if steps > 0 else 1

    def _status(self, stage: Stage, terms: dict[str, float]) -> Status:
        position = self.checkpoint.position
        within = self._progress(stage) * stage.share
        done = sum(earlier.share for earlier in self.stages[: position.stage]) + within
        left = position.seconds / within * (1 - done) if within else 0.0
        sketches = stage.batch * self.strategy.num_replicas_in_sync
        return Status(stage.name, position.step, done, max(left, 0.0), sketches, terms)


class _Clock:
    """Time spent learning. A batch of a new shape is compiled for, so its step does not count."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._compiled: set[tuple[tuple[int, ...], ...]] = set()

    def add(self, seconds: float, batches: list[Halves]) -> None:
        shapes = {tuple(a.shape for a in half.values()) for batch in batches for half in batch}
        self.seconds += seconds * (shapes <= self._compiled)
        self._compiled |= shapes


def _check_finite(terms: dict[str, float], stage: Stage, step: int) -> None:
    if not all(map(math.isfinite, terms.values())):
        raise DivergedError(f"the loss is not finite at step {step} of the {stage.name} stage")


def _prefetch(items: Iterator[Item]) -> Iterator[Item]:
    """Makes each item on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items)
        while True:
            item = coming.result()
            coming = pool.submit(next, items)
            yield item
