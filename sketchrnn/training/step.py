"""One stage's compiled update, on one device or many."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from sketchrnn.hardware import has_bfloat16
from sketchrnn.network.losses import Tensors
from sketchrnn.network.network import Network
from sketchrnn.network.scan import compiling
from sketchrnn.spec.config import Tensor
from sketchrnn.training.batches import Arrays, Halves
from sketchrnn.training.recipe import Recipe
from sketchrnn.training.stages import Stage

# A new category's embedding starts from nothing, unlike the weights that the stage's rate suits.
_NEW_RATE = 0.03
_AVERAGED_SHARE, _MOST_AVERAGED = 0.04, 1000  # of the steps so far, in the average of the weights


def choose_strategy() -> tf.distribute.Strategy:
    """The machines in `TF_CONFIG` if it is set, or else every GPU of this one, or else its CPU."""
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    gpus = len(_gpus())
    if gpus > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.OneDeviceStrategy("/gpu:0" if gpus else "/cpu:0")


def describe_devices(strategy: tf.distribute.Strategy) -> str:
    names = [_details(gpu).get("device_name", "GPU") for gpu in _gpus()]
    here = ", ".join(names) or "the CPU (no GPU was found)"
    machines = strategy.num_replicas_in_sync // len(strategy.extended.worker_devices)
    return here if machines == 1 else f"{here}, as one of {machines} machines"


def compute_dtype(recipe: Recipe) -> str:
    """bfloat16 where the device that will multiply has it, since elsewhere it is far slower."""
    capabilities = [_details(gpu).get("compute_capability", (0,)) for gpu in _gpus()]
    native = min(capabilities) >= (8,) if capabilities else has_bfloat16()
    return "bfloat16" if (native if recipe.bfloat16 is None else recipe.bfloat16) else "float32"


def _gpus() -> list[tf.config.PhysicalDevice]:
    return tf.config.list_physical_devices("GPU")


def _details(gpu: tf.config.PhysicalDevice) -> dict[str, Any]:
    return tf.config.experimental.get_device_details(gpu)


def worker_number(strategy: tf.distribute.Strategy) -> int:
    """0 for the machine that writes the files."""
    resolver = strategy.cluster_resolver
    if resolver is None or resolver.task_type in (None, "chief"):
        return 0
    return resolver.task_id + ("chief" in resolver.cluster_spec().jobs)


class LowPrecisionMuon(keras.optimizers.Muon):
    """Orthogonalises in the network's product type; the iteration is approximate anyway."""

    compute_dtype = "float32"

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        narrow = tf.cast(x / (tf.norm(x) + 1e-12), self.compute_dtype)
        return tf.cast(super().zeropower_via_newtonschulz5(narrow, steps), x.dtype)


class TrainStep:
    """Muon for the hidden matrices and AdamW for the rest, on the weights of the stage's parts.

    Each replica takes a batch of its own; gradients and terms are averaged over them all. A moving
    average of the weights, which is better than the weights until the rate has decayed, is kept
    beside them.
    """

    def __init__(
        self,
        network: Network,
        stage: Stage,
        example: Arrays,
        strategy: tf.distribute.Strategy,
    ) -> None:
        self.names = [name for name in network.variables if name.split("/")[0] in stage.parts]
        self._network = network
        self._stage = stage
        self._strategy = strategy
        self._variables = [network.variables[name] for name in self.names]
        with strategy.scope():
            self.optimizer = LowPrecisionMuon(
                global_clipnorm=1.0,
                weight_decay=stage.weight_decay,
                adam_weight_decay=0.0,
                adam_beta_2=0.99,
                exclude_layers=["_head", "input_kernel"],
            )
            self.optimizer.compute_dtype = network.compute_dtype
            self.optimizer.build(self._variables)
            self.averages = {n: tf.Variable(v.value) for n, v in zip(self.names, self._variables)}
        half = {name: tf.TensorSpec(array.shape, array.dtype) for name, array in example.items()}
        if stage.name == "strokes":  # traced once for any length; XLA compiles each that it meets
            half["prefix"] = tf.TensorSpec([len(example["prefix"]), None, 5])
        self._half = tf.function(self._differentiate, [half, tf.TensorSpec([])], autograph=False)
        batches = [(half, half)] * len(strategy.extended.worker_devices)
        self._measure = tf.function(
            self._measure_everywhere, [batches, *[tf.TensorSpec([])] * 2], autograph=False
        )
        alone = strategy.num_replicas_in_sync == 1  # XLA cannot compile the sum over replicas
        self._apply = tf.function(self._apply_everywhere, jit_compile=alone, autograph=False)

    def step(
        self, batches: Sequence[Halves], kl_weight: float, seconds: float, rate: float | None
    ) -> dict[str, float]:
        """Takes one batch for each local replica and returns the terms. No `rate`, no learning.

        `seconds` comes back among the terms, averaged, which is how machines agree on the time.
        """
        terms, gradients = self._measure(list(batches), np.float32(kl_weight), np.float32(seconds))
        if rate is not None:
            self.optimizer.learning_rate = rate
            self._apply(gradients)
        return {name: float(value) for name, value in terms.items()}

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within it, the network has the averaged weights."""
        own = [variable.numpy() for variable in self._variables]
        for variable, average in zip(self._variables, self.averages.values()):
            variable.assign(average)
        try:
            yield
        finally:
            for variable, value in zip(self._variables, own):
                variable.assign(value)

    def _differentiate(self, half: Tensors, kl_weight: Tensor) -> tuple[Tensors, list[Tensor]]:
        # Variables read inside a loop would be copied at every time step, for the gradient.
        weights = {name: v.value.read_value() for name, v in self._network.variables.items()}
        learning = [weights[name] for name in self.names]
        with tf.GradientTape() as tape, self._network.using(weights), compiling():
            tape.watch(learning)
            terms = self._stage.loss(self._network, {**half, "kl_weight": kl_weight})
        gradients = tape.gradient(terms["loss"], learning, unconnected_gradients="zero")
        gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
        if kept := self._stage.kept_categories:  # the last axis of a head's weights is the category
            gradients = [g * (np.arange(g.shape[-1]) >= kept) for g in gradients]
        return terms, gradients

    def _measure_everywhere(
        self, batches: Sequence[Halves], kl_weight: Tensor, seconds: Tensor
    ) -> tuple[Tensors, list[Tensor]]:
        share = 1 / (2 * self._strategy.num_replicas_in_sync)

        def replica(halves: Halves) -> tuple[Tensors, list[Tensor]]:
            results = [self._half(half, kl_weight) for half in halves]
            terms, gradients = tf.nest.map_structure(lambda a, b: (a + b) * share, *results)
            return {**terms, "seconds": seconds * (2 * share)}, gradients

        spread = self._strategy.experimental_distribute_values_from_function(
            lambda context: batches[context.replica_id_in_sync_group % len(batches)]
        )
        terms, gradients = self._strategy.run(replica, (spread,))
        return {n: self._strategy.reduce("SUM", term, None) for n, term in terms.items()}, gradients

    def _apply_everywhere(self, gradients: list[Tensor]) -> None:
        first, boost = self._stage.new_from, max(1, _NEW_RATE / self._stage.learning_rate)
        boosted = [v for n, v in zip(self.names, self._variables) if first and "/category/" in n]
        before = [variable.value.read_value() for variable in boosted]
        self._strategy.run(lambda own: self.optimizer.apply(own, self._variables), (gradients,))
        for variable, old in zip(boosted, before):
            new = np.arange(old.shape[0])[:, None] >= first
            variable.assign_add((variable - old) * (new * np.float32(boost - 1)))
        steps = tf.cast(self.optimizer.iterations, tf.float32)
        window = tf.clip_by_value(_AVERAGED_SHARE * steps, 1, _MOST_AVERAGED)
        for variable, average in zip(self._variables, self.averages.values()):
            average.assign_add((variable.value - average) / window)
