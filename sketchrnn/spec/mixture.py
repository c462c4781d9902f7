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

from sketchrnn.sketch.sketch import Floats
from sketchrnn.sketch.stroke5 import DOWN, END

WEIGHT, MEAN_X, MEAN_Y, LOG_SIGMA_X, LOG_SIGMA_Y, CORRELATION, PEN = range(7)
FIELDS = PEN + 3
UNIT = 40.0  # pixels; about the standard deviation of a Quick, Draw! offset

# Straight lines and whole-number coordinates drive sigma to 0 and rho to ±1, where the density is
# infinite. The bounds are 0.1 px and 6,000 px.
_LOG_SIGMA_RANGE = (-6.0, 5.0)
_MAX_CORRELATION = 0.999

Tensor = Any


def nll(xp: Any, output: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Nats of each row's offset (a density per square pixel; 0 for an end row) and of its pen."""
    log_pens = output[..., PEN:, :] - _logsumexp(xp, output[..., PEN:, :], -2)
    log_weights = output[..., WEIGHT, :] - _logsumexp(xp, output[..., WEIGHT, :], -1)
    with_pen = log_weights + xp.sum(log_pens * rows[..., DOWN:, None], axis=-2)
    with_offset = with_pen + _log_densities(xp, output, rows) * (1 - rows[..., END:])
    pen = -_logsumexp(xp, with_pen, -1)[..., 0]
    return -_logsumexp(xp, with_offset, -1)[..., 0] - pen, pen


def sample(output: Floats, temperature: float, rng: np.random.Generator) -> Floats:
    """Draws (B, 5) rows from (B, 9, M). Temperature 0 takes the likeliest choice at every turn.

    As in Google's demos, logits are divided by 0.5 + T/2 and each sigma is multiplied by sqrt(T).
    """
    log_pens = output[:, PEN:] - _logsumexp(np, output[:, PEN:], 1)
    weights = output[:, WEIGHT] - output[:, WEIGHT].max(axis=1, keepdims=True)
    each = np.arange(len(output))
    # The pen comes first, from its total over the components, so that cooling sharpens it as it
    # does in a model with one pen distribution.
    joint = log_pens + weights[:, None]
    pen = choose(_logsumexp(np, joint, 2)[..., 0], temperature, rng)
    component = output[each, :, choose(joint[each, pen], temperature, rng)]
    log_sigma_x, log_sigma_y, rho = _shape(np, component[..., None])
    u, v = rng.standard_normal((2, len(output), 1)) * math.sqrt(temperature)
    noise_x = np.exp(log_sigma_x) * u
    noise_y = np.exp(log_sigma_y) * (rho * u + np.sqrt(1 - rho * rho) * v)
    rows = np.zeros((len(output), 5), dtype=np.float32)
    rows[:, :2] = (component[:, MEAN_X : MEAN_Y + 1] + np.hstack([noise_x, noise_y])) * UNIT
    rows[each, DOWN + pen] = 1
    rows[rows[:, END] > 0, :2] = 0
    return rows


def choose(logits: Floats, temperature: float, rng: np.random.Generator) -> np.ndarray:
    """One index from each row of (B, K) logits."""
    if temperature == 0:
        return logits.argmax(axis=1)
    cooled = (logits - logits.max(axis=1, keepdims=True)) / (0.5 + temperature / 2)
    totals = np.cumsum(np.exp(cooled), axis=1)
    return (totals < rng.random((len(logits), 1)) * totals[:, -1:]).sum(axis=1)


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
