"""Google's published Sketch-RNN decoders (`.gen.json`): one plain LSTM, run in NumPy."""

from __future__ import annotations

import math
from pathlib import Path

import msgspec
import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.formats.registry import read_whole
from sketchrnn.inference.sampling import Condition, State
from sketchrnn.sketch.prepare import TOLERANCE
from sketchrnn.sketch.sketch import Floats, Ints
from sketchrnn.spec import mixture

MAX_BYTES = 128 << 20

_WEIGHT_STEP = 10 / 32767
_ENLARGEMENT = 3.0  # Google's models learnt in screen pixels, about three to each of a 255 box's


class _Info(msgspec.Struct):
    name: str
    mode: int | str
    scale_factor: float
    # Google's own models start from zeros. One exported from Magenta needs [0, 0, 1, 0, 0],
    # and nothing in the file tells them apart, so its owner adds this key.
    start_token: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)


class MagentaDecoder:
    """The state is h, c, and whether a row has been read yet."""

    tolerance = TOLERANCE / _ENLARGEMENT

    def __init__(self, info: _Info, weights: list[Floats]) -> None:
        self.name = info.name.replace("_", " ")
        self._start_token = np.array(info.start_token, np.float32)
        self._pixels = info.scale_factor / _ENLARGEMENT  # ours, in one of the model's units
        self._output, self._output_bias, self._input, self._recurrent, self._bias = weights

    @classmethod
    def load(cls, path: Path) -> MagentaDecoder:
        try:
            with path.open("rb") as file:
                data = read_whole(file, MAX_BYTES)
            text = data[data.index(b"[") : data.rindex(b"]") + 1]  # `.gen.js` wraps it in a string
            info, shapes, blobs = msgspec.json.decode(
                text, type=tuple[_Info, list[list[int]], list[bytes]]
            )
            if info.mode not in (2, "gen"):
                raise InputError("this is a .vae.json model; use the .gen.json of that category")
            weights = [
                np.frombuffer(blob, "<i2").reshape(shape) * np.float32(_WEIGHT_STEP)
                for shape, blob in zip(shapes, blobs, strict=True)
            ]
            decoder = cls(info, weights)
            decoder.step(
                np.zeros((1, 5), np.float32), decoder.start(np.zeros(1, np.intp), Condition())
            )
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (ValueError, ZeroDivisionError, msgspec.DecodeError) as error:
            raise InputError(
                f"{path}: not a Sketch-RNN .gen.json model, or cut off ({error})"
            ) from error
        return decoder

    def start(self, categories: Ints, condition: Condition) -> State:
        zeros = np.zeros((len(categories), len(self._recurrent)), np.float32)
        return [zeros, zeros.copy(), zeros[:, :1].copy()]

    def step(self, rows: Floats, state: State) -> tuple[Floats, State]:
        h, c, started = state
        x = rows / np.array([self._pixels, self._pixels, 1, 1, 1], np.float32)
        y, h, c = self.cell(np.where(started, x, self._start_token), h, c)
        # Six blocks of M follow three pen logits, which every component shares.
        blocks = y[:, 3:].reshape(len(y), 6, -1)
        output = np.concatenate([blocks, y[:, :3, None].repeat(blocks.shape[2], axis=2)], axis=1)
        scale = self._pixels / mixture.UNIT
        output[:, [mixture.MEAN_X, mixture.MEAN_Y]] *= scale
        output[:, [mixture.LOG_SIGMA_X, mixture.LOG_SIGMA_Y]] += math.log(scale)
        return output, [h, c, np.ones_like(started)]

    def advance(self, rows: Floats, state: State) -> State:
        return self.step(rows, state)[1]

    def cell(self, x: Floats, h: Floats, c: Floats) -> tuple[Floats, Floats, Floats]:
        """One step in the model's own units: its raw output, h and c."""
        i, j, f, o = np.split(x @ self._input + h @ self._recurrent + self._bias, 4, axis=1)
        c = c * _sigmoid(f + 1) + _sigmoid(i) * np.tanh(j)  # the 1 is not stored in the bias
        h = np.tanh(c) * _sigmoid(o)
        return h @ self._output + self._output_bias, h, c


def _sigmoid(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)  # never overflows
