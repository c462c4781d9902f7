"""The network as ONNX graphs that refer to its weights by name and hold none themselves."""

from collections.abc import Callable

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from sketchrnn.network.int8_graph import use_integers
from sketchrnn.network.network import Network
from sketchrnn.network.weights import Weights
from sketchrnn.spec.conditioning import condition_width, conditions
from sketchrnn.spec.config import Tensor
from sketchrnn.spec.int8_weights import stored_name, weight_for
from sketchrnn.spec.model_file import Graph

_OPSET = 17
Outputs = dict[str, Tensor]


def export(network: Network) -> dict[str, Graph]:
    """The graphs stay valid as the weights change, so one export serves a whole run."""
    sizes, decoder = network.sizes, network.decoder
    category = tf.TensorSpec([None], tf.int32, "category")
    latent = tf.TensorSpec([None, condition_width(sizes)], name="latent")
    row = tf.TensorSpec([None, 5], name="row")
    example = decoder.start(tf.zeros([1], tf.int32), conditions(sizes, 1))
    parts = enumerate(tf.nest.flatten(example))
    state = [tf.TensorSpec([None, x.shape[1]], name=f"state_{i}") for i, x in parts]

    def start(category: Tensor, latent: Tensor) -> Outputs:
        parts = tf.nest.flatten(decoder.start(category, latent))
        return {f"state_{i}": x for i, x in enumerate(parts)}

    def step(row: Tensor, *state: Tensor) -> Outputs:
        mixture, after = decoder.step(row, tf.nest.pack_sequence_as(example, state))
        return {"mixture": mixture} | {f"next_{i}": x for i, x in enumerate(after.pen + after.lstm)}

    def advance(row: Tensor, *state: Tensor) -> Outputs:
        return {name: x for name, x in step(row, *state).items() if name != "mixture"}

    def encode(rows: Tensor) -> Outputs:
        features = network.encoder(rows)
        logits = {"logits": network.stroke_head(features)} if network.recognizes else {}
        return {"features": features} | logits

    def posterior(rows: Tensor, features: Tensor | None = None) -> Outputs:
        return dict(zip(("mean", "log_variance"), network.posterior(rows, features)))

    def predict_size(features: Tensor, categories: Tensor) -> Outputs:
        return {"logits": network.size(features[:, None], categories)}

    def classify_image(image: Tensor) -> Outputs:
        features = network.image(image)
        return {"features": features, "logits": network.image_head(features)}

    functions: dict[Callable[..., Outputs], list[tf.TensorSpec]] = {
        start: [category, latent],
        step: [row, *state],
    }
    if sizes.blocks:
        functions[advance] = [row, *state]
    if network.encodes:
        rows = tf.TensorSpec([None, None, 5], name="rows")
        features = tf.TensorSpec([None, sizes.features], name="features")
        functions[encode] = [rows]
        functions[posterior] = [rows] if sizes.posterior else [rows, features]
        functions[predict_size] = [features, tf.TensorSpec([None, None], tf.int32, "categories")]
    if network.recognizes:
        side = sizes.image_side
        functions[classify_image] = [tf.TensorSpec([None, side, side], tf.uint8, "image")]
    return {f.__name__: to_graph(network, f, specs) for f, specs in functions.items()}


def to_graph(
    network: Weights, function: Callable[..., Outputs], specs: list[tf.TensorSpec]
) -> Graph:
    # Weights go in as arguments, because the converter folds and renames constants.
    weights = {name: tf.TensorSpec(v.shape, name=name) for name, v in network.variables.items()}

    @tf.function(autograph=False)
    def stateless(*arguments: Tensor) -> Outputs:
        with network.using(dict(zip(weights, arguments[len(specs) :]))):
            return function(*arguments[: len(specs)])

    model, _ = tf2onnx.convert.from_function(stateless, [*specs, *weights.values()], opset=_OPSET)
    graph = model.graph
    del graph.input[len(specs) :]
    use_integers(graph)
    model.opset_import.add(domain="com.microsoft", version=1)
    used = sorted(name for name in _names_read(graph) if stored_name(name) in weights)
    zeros = {name: np.zeros(spec.shape) for name, spec in weights.items()}
    for name in used:
        example = weight_for(name, zeros)
        stub = graph.initializer.add(name=name, dims=example.shape)
        stub.data_type = onnx.helper.np_dtype_to_tensor_dtype(example.dtype)
        stub.data_location = onnx.TensorProto.EXTERNAL
        stub.external_data.add(key="location", value="weights")
    return Graph(model.SerializeToString(), used)


def _names_read(graph: onnx.GraphProto) -> set[str]:
    names = {name for node in graph.node for name in node.input}
    bodies = [part.g for node in graph.node for part in node.attribute if part.HasField("g")]
    return names.union(*map(_names_read, bodies))
