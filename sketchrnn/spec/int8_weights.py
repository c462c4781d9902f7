"""The forms in which a graph may ask for a weight. Only the plain one is stored."""

from collections.abc import Mapping

import numpy as np

INTEGERS, SCALES = ":integers", ":scales"  # after a matrix's name; their product is the matrix


def stored_name(name: str) -> str:
    return name.removesuffix(INTEGERS).removesuffix(SCALES)


def weight_for(name: str, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    plain = weights[stored_name(name)].astype(np.float32)
    if name == stored_name(name):
        return plain
    scales = np.abs(plain).max(axis=0) / 127 + np.float32(1e-12)
    return scales if name.endswith(SCALES) else np.rint(plain / scales).astype(np.int8)
