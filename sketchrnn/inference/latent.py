"""What the encoder makes of a drawing: z, and how large it is going to be."""

from dataclasses import dataclass

import numpy as np

from sketchrnn.inference.recognizer import encoder_rows
from sketchrnn.inference.runtime import Runtime
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Floats, Ints, Sketch

WHOLE, BEGINNING = (1, 0), (0, 1)  # the flags that follow z, and tell the decoder what it is of


@dataclass(frozen=True)
class Reading:
    """One drawing, read as each of B categories."""

    mean: Floats  # (B, Z)
    deviation: Floats  # (B, Z)
    size_logits: Floats  # (B, classes of `final_size`)

    @classmethod
    def of(cls, runtime: Runtime, sketch: Sketch, categories: Ints) -> "Reading":
        rows = encoder_rows(Batch.of([sketch]))
        once = {"rows": rows, "features": runtime.run("encode", rows=rows)["features"]}
        repeated = {name: array.repeat(len(categories), axis=0) for name, array in once.items()}
        result = runtime.run("plan", **repeated, category=categories.astype(np.int32))
        return cls(result["mean"], np.exp(result["log_variance"] / 2), result["size"])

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
