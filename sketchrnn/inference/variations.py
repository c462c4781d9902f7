"""Drawing afresh from the z of finished drawings: variations of each, and morphs between two."""

from collections.abc import Sequence

import numpy as np

from sketchrnn.inference import latent, selection
from sketchrnn.inference.best_of_n import Propose, Sampler
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Floats, Ints, Sketch

_LIKENESS_BONUS = 2.0  # in probability, for a step of a morph that looks just like an end
_CHAMFER_SPACING = 6.0  # px of 255


def variations(
    sampler: Sampler, sketches: Sequence[Sketch], categories: Ints, reading: latent.Encoding, n: int
) -> Propose:
    """`n` results for each sketch. The category and the reading have a row for each sketch."""
    originals = prepare(Batch.of(sketches)).sketches()

    def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
        owners = slots // n
        z = latent.flagged(reading.sample(owners, sampler.style.temperature, rng), latent.WHOLE)
        drawn, bonuses = sampler.from_nothing(sampler.decoder.start(categories[owners], z), rng)
        gaps = [chamfer(new, originals[i], _CHAMFER_SPACING) for new, i in zip(drawn, owners)]
        return drawn, bonuses - np.log1p(gaps)  # half as far is worth about 0.6 in probability

    return propose


def morph(
    sampler: Sampler,
    ends: Sequence[Sketch],
    categories: Ints,
    reading: latent.Encoding,
    shares: Floats,
) -> Propose:
    """One result at each share of the way from the first of two `ends` to the second."""
    z = latent.flagged(latent.slerp(reading.mean[0], reading.mean[1], shares), latent.WHOLE)
    originals = selection.silhouettes(Batch.of(ends))

    def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
        share = shares[slots, None].astype(np.float32)
        # The state is linear in the category's embedding, so blending states blends categories.
        a, b = (sampler.decoder.start(np.full(len(slots), end), z[slots]) for end in categories)
        drawn, bonuses = sampler.from_nothing([x + share * (y - x) for x, y in zip(a, b)], rng)
        likeness = selection.silhouettes(Batch.of(drawn)) @ originals.T
        return drawn, bonuses + _LIKENESS_BONUS * (likeness * np.hstack([1 - share, share])).sum(1)

    return propose
