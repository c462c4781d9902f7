"""Drawing from z: variations of a drawing, and morphs between two."""

from collections.abc import Sequence

import numpy as np

from sketchrnn.inference import selection
from sketchrnn.inference.best_of_n import QUALITY, Candidates, Sampler
from sketchrnn.inference.encoding import Posterior
from sketchrnn.inference.sampling import Condition
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Floats, Ints, Sketch
from sketchrnn.spec.conditioning import WHOLE

_LIKENESS_BONUS = 2.0  # in probability, for a step of a morph that looks just like an end
_CHAMFER_SPACING = 6.0  # px of 255
_QUALITY = QUALITY._replace(detail=np.nan)  # z says how much there is to draw


def decode(sampler: Sampler, z: Floats, categories: Ints) -> list[Sketch]:
    """One drawing for each row of z."""

    def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
        return sampler.draw(sampler.decoder.start(categories[slots], _given(z[slots])), rng)

    return sampler.best(categories[:, None], propose)


def vary(
    sampler: Sampler, sketches: Sequence[Sketch], categories: Ints, posterior: Posterior, n: int
) -> list[Sketch]:
    """`n` drawings from each sketch's posterior. The nearest to the original are preferred."""
    originals = prepare(Batch.of(sketches)).sketches()

    def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
        owners = slots // n
        z = posterior.sample(owners, sampler.options.temperature, rng)
        drawn, penalties = sampler.draw(sampler.decoder.start(categories[owners], _given(z)), rng)
        if sampler.options.candidates > 1:  # half as far is worth about 0.6 in probability
            gaps = [chamfer(new, originals[i], _CHAMFER_SPACING) for new, i in zip(drawn, owners)]
            penalties = penalties + np.log1p(gaps)
        return Candidates(drawn, penalties)

    return sampler.best(categories[:, None].repeat(n, axis=1), propose)


def morph(
    sampler: Sampler, ends: Sequence[Sketch], categories: Ints, posterior: Posterior, n: int
) -> list[Sketch]:
    """`n` drawings from the first of two `ends` to the second, blending both z and category."""
    shares = np.linspace(0, 1, n)
    z = slerp(posterior.mean[0], posterior.mean[1], shares)
    originals = selection.silhouettes(Batch.of(ends))

    def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
        share, given = shares[slots, None].astype(np.float32), _given(z[slots])
        a, b = (sampler.decoder.start(np.full(len(slots), end), given) for end in categories)
        drawn, penalties = sampler.draw([x + share * (y - x) for x, y in zip(a, b)], rng)
        likeness = selection.silhouettes(Batch.of(drawn)) @ originals.T
        bonuses = _LIKENESS_BONUS * (likeness * np.hstack([1 - share, share])).sum(axis=1)
        return Candidates(drawn, penalties - bonuses)

    return sampler.best(categories[(shares > 0.5).astype(int), None], propose)


def slerp(a: Floats, b: Floats, shares: Floats) -> Floats:
    """Goes from a to b along an arc, since the straight way passes z's that are unusually short."""
    cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12)
    turn = np.arccos(np.clip(cosine, -0.999, 1)) / np.pi

    def weight(share: Floats) -> Floats:  # sin(share * angle) / sin(angle), also at angle 0
        return (share * np.sinc(share * turn) / np.sinc(turn))[:, None]

    return weight(1 - shares) * a + weight(shares) * b


def _given(z: Floats) -> Condition:
    return Condition(z, WHOLE, quality=_QUALITY)
