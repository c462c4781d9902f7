"""The decoder's output: a mixture over the next stroke-5 row.

Each of M components has a weight, a bivariate normal over the offset and, unlike the paper's, its
own pen probabilities, so that a move which closes a shape can lift the pen while another does not.
A head's output is (..., 9, M), in the order of the indices below; offsets are in UNITs.

The likelihood takes its array functions from `xp`, so that training (`keras.ops`) and inference
(NumPy) share one formula.
"""

import math
from typing import Any

import numpy as np

from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.sketch.stroke5 import DOWN, END
from sketchrnn.spec.config import Tensor

WEIGHT, MEAN_X, MEAN_Y, LOG_SIGMA_X, LOG_SIGMA_Y, CORRELATION, PEN = range(7)
FIELDS = PEN + 3
UNIT = 40.0  # pixels; about the standard deviation of a Quick, Draw! offset

# Straight lines and whole-number coordinates drive sigma to 0 and rho to ±1, where the density is
# infinite. The bounds are 0.1 px and 6,000 px.
_LOG_SIGMA_RANGE = (-6.0, 5.0)
_MAX_CORRELATION = 0.999
_PENS = np.eye(5, dtype=np.float32)[DOWN:]


def nll(xp: Any, output: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The negative log-likelihood of each row (the paper's equations 3 and 9), in two parts.

    They are the offset's, a density per square pixel that is 0 for an end row, and the pen's.
    """
    log_pens = output[..., PEN:, :] - _logsumexp(xp, output[..., PEN:, :], -2)
    log_weights = output[..., WEIGHT, :] - _logsumexp(xp, output[..., WEIGHT, :], -1)
    with_pen = log_weights + xp.sum(log_pens * rows[..., DOWN:, None], axis=-2)
    with_offset = with_pen + _log_densities(xp, output, rows) * (1 - rows[..., END:])
    pen = -_logsumexp(xp, with_pen, -1)[..., 0]
    return -_logsumexp(xp, with_offset, -1)[..., 0] - pen, pen


def pen_logits(output: Floats) -> Floats:
    """(B, 9, M) to the (B, 3) logits of down, lift and end, summed over the components."""
    return np.log(_joint(output).sum(axis=2) + 1e-30)


def components(output: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Of one (9, M) mixture, in pixels: (3, M) weights by pen, means, deviations and rho."""
    log_sigma_x, log_sigma_y, rho = _shape(np, output)
    joint = _joint(output[None])[0]
    deviations = np.exp(np.column_stack([log_sigma_x, log_sigma_y])) * UNIT
    return joint / joint.sum(), output[MEAN_X : MEAN_Y + 1].T * UNIT, deviations, rho


def sample(
    output: Floats, temperature: float, rng: np.random.Generator, may_end: bool = True
) -> Floats:
    """Draws (B, 5) rows from (B, 9, M). Temperature 0 takes the likeliest choice at every turn.

    The components' logits are divided by sqrt(T), and each sigma is multiplied by it. Unlike the
    paper's equation 8, the pen is not cooled: that would keep it down, and turn an eye into a blot.
    """
    joint, each = _joint(output)[:, : 2 + may_end] + 1e-30, np.arange(len(output))
    pen = _draw(joint.sum(axis=2), temperature > 0, rng)
    component = output[each, :, choose(np.log(joint[each, pen]), temperature, rng)]
    log_sigma_x, log_sigma_y, rho = (x[:, 0] for x in _shape(np, component[..., None]))
    u, v = rng.standard_normal((2, len(output))) * math.sqrt(temperature)
    rows = _PENS[pen]
    rows[:, 0] = component[:, MEAN_X] + np.exp(log_sigma_x) * u
    rows[:, 1] = component[:, MEAN_Y] + np.exp(log_sigma_y) * (rho * u + np.sqrt(1 - rho * rho) * v)
    rows[:, :2] *= UNIT * (1 - rows[:, END:])
    return rows


def choose(logits: Floats, temperature: float, rng: np.random.Generator) -> Ints:
    """One index from each row of (B, K) logits, which are divided by sqrt(temperature)."""
    cooled = (logits - logits.max(axis=1, keepdims=True)) / (math.sqrt(temperature) or 1)
    return _draw(np.exp(cooled), temperature > 0, rng)


def _draw(weights: Floats, randomly: bool, rng: np.random.Generator) -> Ints:
    if not randomly:
        return weights.argmax(axis=1)
    totals = weights.cumsum(axis=1)
    return (totals < rng.random((len(weights), 1)) * totals[:, -1:]).sum(axis=1)


def _joint(output: Floats) -> Floats:
    """(B, 3, M) in proportion to the probability of each pen state with each component."""
    pens = np.exp(output[:, PEN:] - output[:, PEN:].max(axis=1, keepdims=True))
    weights = np.exp(output[:, WEIGHT] - output[:, WEIGHT].max(axis=1, keepdims=True))
    return pens * (weights / pens.sum(axis=1))[:, None]


def _shape(xp: Any, output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return (
        xp.clip(output[..., LOG_SIGMA_X, :], *_LOG_SIGMA_RANGE),
        xp.clip(output[..., LOG_SIGMA_Y, :], *_LOG_SIGMA_RANGE),
        xp.tanh(output[..., CORRELATION, :]) * _MAX_CORRELATION,
    )


def _log_densities(xp: Any, output: Tensor, rows: Tensor) -> Tensor:
    # log N = -(x² - 2ρxy + y²) / 2(1 - ρ²) - log(2π σx σy sqrt(1 - ρ²)), for standardised x and y
    log_sigma_x, log_sigma_y, rho = _shape(xp, output)
    x = (rows[..., 0:1] / UNIT - output[..., MEAN_X, :]) * xp.exp(-log_sigma_x)
    y = (rows[..., 1:2] / UNIT - output[..., MEAN_Y, :]) * xp.exp(-log_sigma_y)
    spread = 1 - rho * rho
    distance = x * x + xp.square(y - rho * x) / spread
    area = log_sigma_x + log_sigma_y + math.log(2 * math.pi * UNIT * UNIT)
    return -0.5 * (distance + xp.log(spread)) - area


def _logsumexp(xp: Any, values: Tensor, axis: int) -> Tensor:
    if xp is not np:
        return xp.logsumexp(values, axis=axis, keepdims=True)
    peak = values.max(axis=axis, keepdims=True)  # SciPy has this, but takes 0.2 s to import
    return peak + np.log(np.exp(values - peak).sum(axis=axis, keepdims=True))
