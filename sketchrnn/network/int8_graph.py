"""Rewrites an exported graph so that its largest products are in 8-bit integers.

The decoder's recurrent matrices are most of the work of sampling. What they multiply is always
from -1 to 1, so one fixed scale serves, and a drawing does not depend on the rest of its batch.
"""

from collections.abc import Collection

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sketchrnn.spec.int8_weights import INTEGERS, SCALES

# Seven bits, because a processor without VNNI adds pairs of products in sixteen.
_LEVELS = {"unit_step": np.float32(1 / 63), "unit_zero": np.uint8(64)}


def use_integers(graph: onnx.GraphProto, matrices: Collection[str]) -> None:
    """Each product with one of these weights then reads the two arrays that `quantising` makes."""
    nodes = []
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in matrices:
            nodes.append(node)
            continue
        (x, matrix), rounded = node.input, f"{node.output[0]}/rounded"
        factors = [rounded, matrix + INTEGERS, "unit_step", matrix + SCALES, "unit_zero"]
        nodes += [
            helper.make_node("QuantizeLinear", [x, *_LEVELS], [rounded]),
            helper.make_node("MatMulIntegerToFloat", factors, node.output, domain="com.microsoft"),
        ]
    del graph.node[:]
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(np.array(v), n) for n, v in _LEVELS.items())
