"""The weights of some layers, by names that do not depend on how the layers were built."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import keras
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.spec.config import Tensor

_CATEGORY_AXES = {
    "decoder/category/embeddings": 0,
    "size/category/embeddings": 0,
    **{f"{head}_head/{part}": -1 for head in ("stroke", "image") for part in ("kernel", "bias")},
}


class Weights:
    def __init__(self, parts: Iterable[keras.Layer]) -> None:
        self.variables = dict(pair for part in parts for pair in _named(part, part.name))

    def using(self, tensors: Mapping[str, Tensor]) -> keras.StatelessScope:
        """A scope in which the layers read these tensors instead of the variables so named."""
        return keras.StatelessScope([(self.variables[name], t) for name, t in tensors.items()])

    def get_weights(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self.variables.items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Loads those that it has. Ones made for fewer categories fill the first categories."""
        for name in self.variables.keys() & weights.keys():
            value = self.variables[name].numpy().copy()
            given, wanted = list(weights[name].shape), list(value.shape)
            if (axis := _CATEGORY_AXES.get(name)) is not None and len(given) == len(wanted):
                given[axis] = max(given[axis], wanted[axis])
            if given != wanted:
                raise InputError(
                    f"the weight {name} has shape {weights[name].shape}, not {value.shape}"
                )
            value[tuple(map(slice, weights[name].shape))] = weights[name]
            self.variables[name].assign(value)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fixes the initialisation of layers made inside. Keras seeds them from Python's generator."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def _named(layer: keras.Layer, path: str) -> Iterator[tuple[str, keras.Variable]]:
    """Names by nesting. Keras's own paths depend on where a layer happened to be built."""
    public = [value for name, value in vars(layer).items() if not name.startswith("_")]
    children = [item for item in keras.tree.flatten(public) if isinstance(item, keras.Layer)]
    inherited = {id(variable) for child in children for variable in child.weights}
    yield from ((f"{path}/{v.name}", v) for v in layer.weights if id(v) not in inherited)
    for child in children:
        yield from _named(child, f"{path}/{child.name}")
