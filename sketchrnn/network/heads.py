"""The heads that read an encoder's summary: the posterior over z, and the final size."""

from typing import Any

import keras
from keras import layers, ops

from sketchrnn.spec import final_size
from sketchrnn.spec.config import Sizes, Tensor


class LatentHead(keras.Layer):
    """Encoder and spatial features to the mean and log variance of z (equation 2)."""

    def __init__(self, width: int, latent: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = layers.Dense(width, name="hidden")
        self.from_layout = layers.Dense(width, use_bias=False, name="from_layout")
        self.moments = layers.Dense(
            2 * latent,
            kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
            name="moments_head",
        )

    def call(self, features: Tensor, spatial: Tensor) -> tuple[Tensor, Tensor]:
        hidden = ops.silu(self.hidden(features) + self.from_layout(spatial))
        mean, log_variance = ops.split(self.moments(hidden), 2, axis=-1)
        return mean, ops.clip(log_variance, -12, 4)  # so that its exponential stays finite


class SizeHead(keras.Layer):
    """Encoder features and a category to logits over the classes of `final_size`."""

    def __init__(self, sizes: Sizes, categories: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = layers.Dense(sizes.features // 4, name="hidden")
        self.category = layers.Embedding(categories, sizes.features // 4, name="category")
        self.classes = layers.Dense(final_size.CLASSES, name="classes_head")

    def call(self, features: Tensor, category: Tensor) -> Tensor:
        return self.classes(ops.silu(self.hidden(features) + self.category(category)))
