"""The shape of a network: its widths, and the named presets."""

from typing import Any

import msgspec

Tensor = Any  # a NumPy array, or a tensor of the Keras back end


class Sizes(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """With no `blocks`, the decoder is the paper's: a HyperLSTM, then the mixture head."""

    encoder: int  # LSTM units in each direction
    features: int  # the width of each recogniser branch's summary
    image_channels: int  # in the first convolution; doubled at each halving of the image
    image_side: int = 48  # pixels
    latent: int  # z
    category_embedding: int
    decoder: int  # HyperLSTM units
    hyper: int  # units of the small LSTM that modulates them
    hyper_embedding: int
    mixtures: int
    blocks: int = 0  # feed-forward blocks between the HyperLSTM and the head
    block_width: int = 0  # of their residual stream
    waves: int = 0  # Fourier components of the ink so far, which the blocks read
    posterior: int = 0  # LSTM units of z's own encoder; with 0, z is read by `encoder`

    def with_recognizer_of(self, other: "Sizes") -> "Sizes":
        names = ("encoder", "features", "image_channels", "image_side")
        return msgspec.structs.replace(self, **{name: getattr(other, name) for name in names})


# fmt: off
PRESETS = {
    "tiny": Sizes(
        encoder=16, features=32, image_channels=4, latent=4, category_embedding=8,
        decoder=32, hyper=8, hyper_embedding=4, mixtures=4,
        blocks=1, block_width=32, waves=8, posterior=8,
    ),
    "small": Sizes(
        encoder=96, features=256, image_channels=16, latent=32, category_embedding=32,
        decoder=128, hyper=16, hyper_embedding=4, mixtures=16,
        blocks=3, block_width=128, waves=64, posterior=48,
    ),
    "standard": Sizes(
        encoder=192, features=512, image_channels=32, latent=64, category_embedding=192,
        decoder=256, hyper=32, hyper_embedding=4, mixtures=24,
        blocks=4, block_width=320, waves=96, posterior=96,
    ),
    "paper": Sizes(
        encoder=256, features=512, image_channels=32, latent=128, category_embedding=64,
        decoder=512, hyper=256, hyper_embedding=32, mixtures=20,
    ),
}
# fmt: on
