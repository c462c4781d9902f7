"""The convolutional branch of the recogniser, which sees a drawing but not its stroke order."""

from typing import Any

import keras
from keras import layers, ops

from sketchrnn.spec.config import Sizes, Tensor


class Convolution(keras.Layer):
    """A convolution and ReLU whose kernel is kept as a matrix, the only shape Muon will take."""

    def __init__(self, channels: int, width: int = 3, stride: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels = channels
        self.width = width
        self.stride = stride

    def build(self, shape: tuple[int, ...]) -> None:
        inputs = self.width * self.width * shape[-1]
        self.kernel = self.add_weight((inputs, self.channels), "he_normal", name="kernel")
        self.bias = self.add_weight((self.channels,), "zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        kernel = ops.reshape(self.kernel, (self.width, self.width, -1, self.channels))
        return ops.relu(ops.conv(x, kernel, self.stride, "same") + self.bias)


class ImageEncoder(keras.Layer):
    """(B, side, side) pixels from 0 to 255 to (B, features)."""

    def __init__(self, sizes: Sizes, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        precision = "float32" if compute_dtype == "float32" else f"mixed_{compute_dtype}"
        narrow = sizes.image_channels
        self.stem = Convolution(narrow, width=5, stride=2, dtype=precision, name="stem")
        self.halvings = [
            Convolution(narrow << level, stride=2, dtype=precision, name=f"halve_{level}")
            for level in (1, 2, 3)
        ]
        self.residuals = [
            Convolution(narrow << level, dtype=precision, name=f"residual_{level}")
            for level in (1, 2, 3)
        ]
        self.flatten = layers.Flatten(name="flatten")
        self.pool_norm = layers.LayerNormalization(name="pool_norm")
        self.summary = layers.Dense(sizes.features, activation="silu", name="summary")

    def call(self, images: Tensor) -> Tensor:
        return self.summary(self.pool_norm(self.flatten(self.maps(images)[-1])))

    def maps(self, images: Tensor) -> list[Tensor]:
        """(B, H, W, channels) after each halving. Images may be of any size."""
        x, found = self.stem(ops.cast(images, "float32")[..., None] / 255), []
        for halve, residual in zip(self.halvings, self.residuals):
            x = halve(x)
            x = x + residual(x)
            found.append(x)
        return found
