"""The forms in which a graph may ask for a weight. Only the plain one is stored.

After a matrix's name, ":integers" and ":scales" are its int8 form, by columns; their product is the
matrix. ":integers7" and ":scales7" are the same in seven bits.
"""

from collections.abc import Mapping

import numpy as np


def stored_name(name: str) -> str:
    return name.partition(":")[0]


def weight_for(name: str, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    plain, form = weights[stored_name(name)].astype(np.float32), name.partition(":")[2]
    if not form:
        return plain
    scales = np.abs(plain).max(axis=0) / (63 if form.endswith("7") else 127) + np.float32(1e-12)
    return scales if form.startswith("scales") else np.rint(plain / scales).astype(np.int8)
