"""One stage's compiled update, on one device or many."""

import os
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from sketchrnn.network.losses import Tensors
from sketchrnn.network.network import Network
from sketchrnn.spec.mixture import Tensor
from sketchrnn.training.batches import Arrays, Halves
from sketchrnn.training.stages import Stage

# A new category's embedding starts from nothing, unlike the weights that the stage's rate suits.
_NEW_RATE = 0.03
_TIMED = {"rows", "seen", "keep"}  # arrays whose second axis changes from batch to batch


def choose_strategy() -> tf.distribute.Strategy:
    """The machines in `TF_CONFIG` if it is set, or else every GPU of this one, or else its CPU."""
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    gpus = len(tf.config.list_physical_devices("GPU"))
    if gpus > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.OneDeviceStrategy("/gpu:0" if gpus else "/cpu:0")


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

    Each replica takes a batch of its own; gradients and terms are averaged over them all.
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
        # Traced once for any length; XLA then compiles each length that it meets.
        half = {name: _spec(name, array) for name, array in example.items()}
        self._half = tf.function(
            self._differentiate, [half, tf.TensorSpec([])], jit_compile=stage.xla, autograph=False
        )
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

    def _differentiate(self, half: Tensors, kl_weight: Tensor) -> tuple[Tensors, list[Tensor]]:
        # Variables read inside a loop would be copied at every time step, for the gradient.
        weights = {name: v.value.read_value() for name, v in self._network.variables.items()}
        learning = [weights[name] for name in self.names]
        with tf.GradientTape() as tape, self._network.using(weights):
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
        first, haste = self._stage.new_from, max(1, _NEW_RATE / self._stage.learning_rate)
        hastened = [v for n, v in zip(self.names, self._variables) if first and "/category/" in n]
        before = [variable.value.read_value() for variable in hastened]
        self._strategy.run(lambda own: self.optimizer.apply(own, self._variables), (gradients,))
        for variable, old in zip(hastened, before):
            new = np.arange(old.shape[0])[:, None] >= first
            variable.assign_add((variable - old) * (new * np.float32(haste - 1)))


def _spec(name: str, array: np.ndarray) -> tf.TensorSpec:
    shape = [None if axis == 1 and name in _TIMED else n for axis, n in enumerate(array.shape)]
    return tf.TensorSpec(shape, array.dtype)
