"""The embedding for instance search: the recogniser's image branch, and layers that adapt it."""

from typing import Any

import keras
from keras import layers, ops

from sketchrnn.network.image import ImageEncoder
from sketchrnn.spec.config import Sizes, Tensor


class Adapter(keras.Layer):
    """One level of feature maps to a unit vector. It starts by changing nothing."""

    def build(self, shape: tuple[int, ...]) -> None:
        # Of sketches and of photos: what all of a kind share says nothing about which one it is.
        self.means = self.add_weight((2, *shape[1:]), "zeros", trainable=False, name="means")
        self.change = layers.Conv2D(
            shape[-1], 3, padding="same", use_bias=False, kernel_initializer="zeros", name="change"
        )
        self.change.build(shape)

    def call(self, maps: Tensor, photo: Tensor) -> Tensor:
        x = maps - self.means[0] - photo[:, None, None, None] * (self.means[1] - self.means[0])
        x = x + self.change(x)
        return unit(ops.reshape(x, (-1, x.shape[1] * x.shape[2] * x.shape[3])))


class ShapeEmbedding(keras.Layer):
    """(B, side, side) lines, and (B,) flags for those that are of photos, to unit vectors."""

    def __init__(self, sizes: Sizes, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.image = ImageEncoder(sizes, compute_dtype, name="image")
        self.adapters = [Adapter(name=f"adapter_{level}") for level in range(2)]
        self.built = True  # the end of the image branch is not used, and so never built

    def features(self, images: Tensor) -> list[Tensor]:
        """The two deepest maps. Their roots keep a few strong responses from deciding a match."""
        roots = [ops.sqrt(ops.cast(x, "float32")) for x in self.image.maps(images)[-2:]]
        return [ops.stop_gradient(unit(x, (1, 2, 3))) for x in roots]

    def call(self, images: Tensor, photo: Tensor) -> Tensor:
        levels = [adapt(x, photo) for adapt, x in zip(self.adapters, self.features(images))]
        return unit(ops.concatenate(levels, axis=-1))


def unit(x: Tensor, axes: tuple[int, ...] = (1,)) -> Tensor:
    return x * ops.rsqrt(ops.sum(x * x, axis=axes, keepdims=True) + 1e-12)
