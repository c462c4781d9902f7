"""What the encoder makes of a drawing: z, and how large it is going to be."""

from dataclasses import dataclass

import numpy as np

from sketchrnn.inference.recognizer import encoder_rows
from sketchrnn.inference.runtime import Arrays, Runtime, in_batches
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats, Ints

WHOLE, BEGINNING = (1, 0), (0, 1)  # the flags that follow z, and tell the decoder what it is of


@dataclass(frozen=True)
class Encoding:
    """Drawings read as categories, with a row for each such pair."""

    mean: Floats  # (B, Z)
    deviation: Floats  # (B, Z)
    size_logits: Floats  # (B, classes of `final_size`)

    @classmethod
    def of(cls, runtime: Runtime, drawings: Batch, categories: Ints) -> "Encoding":
        """`categories` is (drawings, n); one drawing's n rows come together."""

        def read(group: Ints) -> Arrays:
            rows, asked = encoder_rows(drawings.take(group)), categories[group]
            features = runtime.run("encode", rows=rows)["features"]
            distinct, which = np.unique(asked, return_inverse=True)
            every = np.tile(distinct.astype(np.int32), (len(group), 1))
            sizes = runtime.run("size", features=features, categories=every)["logits"]
            own = sizes[np.arange(len(group))[:, None], which]
            return runtime.run("plan", rows=rows, features=features) | {"size": own}

        result = in_batches(read, drawings.lengths)
        mean, log_variance = (
            result[name].repeat(categories.shape[1], axis=0) for name in ("mean", "log_variance")
        )
        return cls(mean, np.exp(log_variance / 2), result["size"].reshape(categories.size, -1))

    def sample(self, rows: Ints, temperature: float, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal(self.mean[rows].shape) * np.sqrt(min(temperature, 1))
        return self.mean[rows] + self.deviation[rows] * noise


def flagged(z: Floats, kind: tuple[int, int]) -> Floats:
    return np.hstack([z, np.tile(kind, (len(z), 1))])


def slerp(a: Floats, b: Floats, shares: Floats) -> Floats:
    """Goes from a to b along an arc, since the straight way passes z's that are unusually short."""
    cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12)
    turn = np.arccos(np.clip(cosine, -0.999, 1)) / np.pi

    def weight(share: Floats) -> Floats:  # sin(share * angle) / sin(angle), also at angle 0
        return (share * np.sinc(share * turn) / np.sinc(turn))[:, None]

    return weight(1 - shares) * a + weight(shares) * b
