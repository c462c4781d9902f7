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
from sketchrnn.training.stages import Stage, kl_weight
from sketchrnn.training.step import TrainStep, worker_number

Item = TypeVar("Item")

_CHECKS_PER_STAGE = 10
_CHECK_SECONDS = (15, 120)  # the shortest and the longest time between checkpoints


@dataclass
class Loop:
    """Moves `checkpoint` on to the end of its last stage."""

    network: Network
    stages: list[Stage]
    corpora: Callable[[Stage], tuple[Dataset, Dataset]]  # to learn from, and to validate on
    checkpoint: Checkpoint
    strategy: tf.distribute.Strategy
    reporter: Reporter
    monitor: Monitor | None  # only one of several machines has it

    def run(self) -> None:
        position = self.checkpoint.position
        self.checkpoint.weights = self.network.get_weights()
        self._save()
        for stage in self.stages[position.stage :]:
            self._fit(stage)
            self.network.set_weights(self.checkpoint.best)
            self.checkpoint.weights = self.network.get_weights()
            self.checkpoint.best, self.checkpoint.optimizer = {}, {}
            position.steps_done[stage.name] = position.step
            position.stage += 1
            position.step, position.seconds, position.best_loss = 0, 0.0, None
            self._save()

    def _fit(self, stage: Stage) -> None:
        position = self.checkpoint.position
        recipe, sizes = position.recipe, self.network.sizes
        train, valid = self.corpora(stage)
        # Whole passes up to the stage's limit; the same batches every time, so that checks compare.
        count = -(-min(stage.validation_drawings, 2 * len(valid)) // stage.batch)
        lengths = stage.lengths(recipe)
        maker = BatchMaker(valid, sizes, np.random.default_rng(0), lengths)
        validation = list(islice(stage.batches(maker, True), count))
        train_step = TrainStep(self.network, stage, validation[0][0], self.strategy)
        for index, value in self.checkpoint.optimizer.items():
            train_step.optimizer.variables[int(index)].assign(value)

        rng = np.random.default_rng(
            [recipe.seed, position.stage, position.step, worker_number(self.strategy)]
        )
        batches = _prefetch(stage.batches(BatchMaker(train, sizes, rng, lengths), False))
        local = len(self.strategy.extended.worker_devices)
        began = time.monotonic() - position.seconds
        checked_seconds = position.seconds
        checked_progress = progress = self._progress(stage)
        while progress < 1:
            weight, rate = kl_weight(recipe, progress), stage.rate(position.step, progress)
            terms = train_step.step(
                list(islice(batches, local)), weight, time.monotonic() - began, rate
            )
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
                checked_seconds, checked_progress = position.seconds, progress

    def _check(
        self,
        stage: Stage,
        train_step: TrainStep,
        validation: list[Halves],
        status: Status,
    ) -> None:
        checkpoint, position = self.checkpoint, self.checkpoint.position
        local = len(self.strategy.extended.worker_devices)
        results = [
            train_step.step([b] * local, position.recipe.kl_weight, 0, None) for b in validation
        ]
        terms = {n: float(np.mean([r[n] for r in results])) for n in results[0] if n != "seconds"}
        _check_finite(terms, stage, position.step)
        checkpoint.weights = self.network.get_weights()
        checkpoint.optimizer = {
            str(i): v.numpy() for i, v in enumerate(train_step.optimizer.variables)
        }
        best = position.best_loss is None or terms["loss"] < position.best_loss
        if best:
            position.best_loss = terms["loss"]
            checkpoint.best = {name: checkpoint.weights[name] for name in train_step.names}
        self._save()
        if self.monitor:
            self.monitor.validated(status, terms, checkpoint.weights)
        self.reporter.validated(status, terms, best)

    def _save(self) -> None:
        if self.monitor:
            self.checkpoint.save(self.monitor.checkpoint_path)

    def _progress(self, stage: Stage) -> float:
        """Of this stage, from 0 to 1."""
        position = self.checkpoint.position
        recipe = position.recipe
        if recipe.steps is None:
            return min(
                1, position.seconds / (60 * (recipe.minutes or DEFAULT_MINUTES) * stage.share)
            )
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
