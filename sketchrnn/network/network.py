"""All the layers of one model, and its weights by name."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import keras
import numpy as np
from keras import layers

from sketchrnn.inference.mixture import Tensor
from sketchrnn.inference.sizes import Sizes
from sketchrnn.network.decoder import Decoder
from sketchrnn.network.encoder import LatentHead, SizeHead, StrokeEncoder
from sketchrnn.network.image import ImageEncoder


class Network:
    """The parts that a model needs: one category leaves nothing to recognise, and a model that is
    `decoder_only` has no encoder either. The rest are never built, and have no `variables`.
    """

    def __init__(
        self,
        sizes: Sizes,
        categories: int,
        decoder_only: bool = False,
        product_dtype: str = "float32",
    ) -> None:
        self.sizes = sizes
        self.product_dtype = product_dtype
        self.encodes = not decoder_only
        self.recognizes = self.encodes and categories > 1
        self.decoder = Decoder(sizes, categories, product_dtype, name="decoder")
        self.encoder = StrokeEncoder(sizes, product_dtype, name="encoder")
        self.latent = LatentHead(sizes, name="latent")
        self.size = SizeHead(sizes, categories, name="size")
        self.image = ImageEncoder(sizes, product_dtype, name="image")
        self.stroke_head = layers.Dense(categories, name="stroke_head")
        self.image_head = layers.Dense(categories, name="image_head")

        rows, category = np.zeros((1, 2, 5), "float32"), np.zeros(1, "int32")
        self.decoder(rows, category, np.zeros((1, sizes.latent + 2), "float32"))
        parts = [self.decoder]
        if self.encodes:
            features = self.encoder(rows)
            self.latent(features)
            self.size(features, category)
            parts += [self.encoder, self.latent, self.size]
        if self.recognizes:
            self.stroke_head(features)
            self.image_head(self.image(np.zeros((1, sizes.image_side, sizes.image_side), "uint8")))
            parts += [self.stroke_head, self.image, self.image_head]
        self.variables = dict(pair for part in parts for pair in _named(part, part.name))

    def using(self, tensors: Mapping[str, Tensor]) -> keras.StatelessScope:
        """A scope in which the layers read these tensors instead of the variables so named."""
        return keras.StatelessScope([(self.variables[name], t) for name, t in tensors.items()])

    def get_weights(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self.variables.items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Loads those that it has. Ones made for fewer categories fill the first places."""
        for name in self.variables.keys() & weights.keys():
            value = self.variables[name].numpy().copy()
            value[tuple(map(slice, weights[name].shape))] = weights[name]
            self.variables[name].assign(value)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fixes the start values of layers made inside. Keras seeds them from Python's generator."""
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
