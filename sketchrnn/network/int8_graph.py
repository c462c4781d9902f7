"""Rewrites an exported graph so that the decoder's largest matrix products are in 8-bit integers.

They are most of the work of sampling. No scale is shared between rows, so a drawing does not depend
on the rest of its batch. One factor of each product has seven bits, because a processor without
VNNI adds pairs of products in sixteen.
"""

import re

import numpy as np
import onnx
from onnx import helper, numpy_helper

_RECURRENT = re.compile(r"decoder/lstm/(small_)?kernel")  # what they multiply is from -1 to 1
_SIGNED = re.compile(r"decoder/blocks/(up_\d+|from_view)")
_UNSIGNED = re.compile(r"decoder/blocks/down_\d+")
_CONSTANTS = {
    "int8/unit_step": np.float32(1 / 63),
    "int8/unit_zero": np.uint8(64),
    "int8/signed_step": np.float32(1 / 127),
    "int8/signed_zero": np.uint8(128),
    "int8/unsigned_step": np.float32(1 / 255),
    "int8/unsigned_zero": np.uint8(0),
    "int8/tiny": np.float32(1e-12),
}


def use_integers(graph: onnx.GraphProto) -> None:
    """Each such product then reads the forms of its weight that `int8_weights` makes."""
    nodes = [new for node in graph.node for new in _rewritten(node)]
    del graph.node[:]
    graph.node.extend(nodes)
    read = {name for node in nodes for name in node.input}
    used = (name for name in _CONSTANTS if name in read)
    graph.initializer.extend(numpy_helper.from_array(np.array(_CONSTANTS[n]), n) for n in used)


def _rewritten(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    if node.op_type != "MatMul":
        return [node]
    (x, matrix), (output,) = node.input, node.output
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"{output}/{kind}"], **attributes))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def product(x: str, levels: str, bits: str) -> str:
        step, zero = f"int8/{levels}_step", f"int8/{levels}_zero"
        factors = [add("QuantizeLinear", x, step, zero), f"{matrix}:integers{bits}"]
        scales = [step, f"{matrix}:scales{bits}", zero]
        return add("MatMulIntegerToFloat", *factors, *scales, domain="com.microsoft")

    if _RECURRENT.fullmatch(matrix):
        product(x, "unit", "")
    elif (signed := _SIGNED.fullmatch(matrix)) or _UNSIGNED.fullmatch(matrix):
        peak = add("Add", add("ReduceMax", add("Abs", x) if signed else x, axes=[1]), "int8/tiny")
        add("Mul", product(add("Div", x, peak), "signed" if signed else "unsigned", "7"), peak)
    else:
        return [node]
    nodes[-1].output[0] = output
    return nodes
