"""The widths of a network, and the named presets."""

import msgspec


class Sizes(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    encoder: int  # LSTM units in each direction
    features: int  # what each recogniser branch sums a drawing up in
    image_channels: int  # in the first convolution; doubled at each halving of the image
    latent: int  # z
    category_embedding: int
    decoder: int  # HyperLSTM units
    hyper: int  # units of the small LSTM that modulates them
    hyper_embedding: int
    mixtures: int
    image_side: int = 48  # pixels


PRESETS = {
    "tiny": Sizes(16, 32, 4, 4, 8, 32, 8, 4, 3),
    "small": Sizes(96, 256, 16, 32, 32, 256, 64, 8, 20),
    "standard": Sizes(192, 512, 32, 64, 128, 512, 64, 8, 20),
    "paper": Sizes(256, 512, 32, 128, 64, 512, 256, 32, 20),
}
