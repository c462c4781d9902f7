"""All the layers of one model."""

import numpy as np
from keras import layers

from sketchrnn.network.decoder import Decoder
from sketchrnn.network.encoder import StrokeEncoder
from sketchrnn.network.heads import LatentHead, SizeHead
from sketchrnn.network.image import ImageEncoder
from sketchrnn.network.spatial_features import spatial_features
from sketchrnn.network.weights import Weights
from sketchrnn.spec.conditioning import conditions
from sketchrnn.spec.config import Sizes, Tensor

DRAWING_PARTS = ("decoder", "latent", "z_encoder")  # the rest are the recogniser's


class Network(Weights):
    """The parts that a model needs: one category leaves nothing to recognise, and a model that is
    `decoder_only` has no encoder either. The rest are never built, and have no `variables`.
    """

    def __init__(
        self,
        sizes: Sizes,
        categories: int,
        decoder_only: bool = False,
        compute_dtype: str = "float32",
    ) -> None:
        self.sizes = sizes
        self.compute_dtype = compute_dtype
        self.encodes = not decoder_only
        self.recognizes = self.encodes and categories > 1
        self.decoder = Decoder(sizes, categories, compute_dtype, name="decoder")
        self.encoder = StrokeEncoder(sizes.encoder, sizes.features, compute_dtype, name="encoder")
        self.z_encoder, summary = self.encoder, sizes.features
        if sizes.posterior:
            summary = 3 * sizes.posterior
            self.z_encoder = StrokeEncoder(
                sizes.posterior, summary, compute_dtype, name="z_encoder"
            )
        self.latent = LatentHead(summary, sizes.latent, name="latent")
        self.size = SizeHead(sizes, categories, name="size")
        self.image = ImageEncoder(sizes, compute_dtype, name="image")
        self.stroke_head = layers.Dense(categories, name="stroke_head")
        self.image_head = layers.Dense(categories, name="image_head")

        rows, category = np.zeros((1, 2, 5), "float32"), np.zeros(1, "int32")
        self.decoder.step(rows[:, 0], self.decoder.start(category, conditions(sizes, 1)))
        self.decoder.built = True
        parts = [self.decoder]
        if self.encodes:
            features = self.encoder(rows)
            self.posterior(rows)
            self.size(features, category)
            parts += [self.encoder, self.z_encoder, self.latent, self.size]
        if self.recognizes:
            self.stroke_head(features)
            self.image_head(self.image(np.zeros((1, sizes.image_side, sizes.image_side), "uint8")))
            parts += [self.stroke_head, self.image, self.image_head]
        super().__init__(parts)

    def posterior(self, rows: Tensor, features: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(B, T, 5) stroke-5, and `z_encoder`'s features if known, to z's mean and log variance."""
        features = self.z_encoder(rows) if features is None else features
        return self.latent(features, spatial_features(rows))
