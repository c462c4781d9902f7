"""The network as ONNX graphs that refer to its weights by name and hold none themselves."""

from collections.abc import Callable

import onnx
import tensorflow as tf
import tf2onnx

from sketchrnn.inference.mixture import Tensor
from sketchrnn.inference.model_file import Graph
from sketchrnn.network.network import Network
from sketchrnn.network.weights import Weights

_OPSET = 17
Outputs = dict[str, Tensor]


def export(network: Network) -> dict[str, Graph]:
    """The graphs stay valid as the weights change, so one export serves a whole run."""
    sizes, decoder = network.sizes, network.decoder
    category = tf.TensorSpec([None], tf.int32, "category")
    latent = tf.TensorSpec([None, sizes.latent + 2], name="latent")
    example = decoder.start(tf.zeros([1], tf.int32), tf.zeros([1, sizes.latent + 2]))
    state = [tf.TensorSpec([None, x.shape[1]], name=f"state_{i}") for i, x in enumerate(example)]

    def start(category: Tensor, latent: Tensor) -> Outputs:
        return {f"state_{i}": x for i, x in enumerate(decoder.start(category, latent))}

    def step(row: Tensor, *state: Tensor) -> Outputs:
        mixture, changed = decoder.step(row, state)
        return {"mixture": mixture} | {f"next_{i}": x for i, x in enumerate(changed)}

    def encode(rows: Tensor) -> Outputs:
        features = network.encoder(rows)
        logits = {"logits": network.stroke_head(features)} if network.recognizes else {}
        return {"features": features} | logits

    def plan(features: Tensor, category: Tensor) -> Outputs:
        mean, log_variance = network.latent(features)
        return {
            "mean": mean,
            "log_variance": log_variance,
            "size": network.size(features, category),
        }

    def look(image: Tensor) -> Outputs:
        features = network.image(image)
        return {"features": features, "logits": network.image_head(features)}

    functions: list[tuple[Callable[..., Outputs], list[tf.TensorSpec]]] = [
        (start, [category, latent]),
        (step, [tf.TensorSpec([None, 5], name="row"), *state]),
    ]
    if network.encodes:
        functions.append((encode, [tf.TensorSpec([None, None, 5], name="rows")]))
        functions.append((plan, [tf.TensorSpec([None, sizes.features], name="features"), category]))
    if network.recognizes:
        side = sizes.image_side
        functions.append((look, [tf.TensorSpec([None, side, side], tf.uint8, "image")]))
    return {function.__name__: to_graph(network, function, specs) for function, specs in functions}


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
    used = _names_read(graph)
    for value in list(graph.input)[len(specs) :]:
        graph.input.remove(value)
        if value.name in used:
            shape = weights[value.name].shape
            stub = graph.initializer.add(name=value.name, dims=shape)
            stub.data_type = onnx.TensorProto.FLOAT
            stub.data_location = onnx.TensorProto.EXTERNAL
            stub.external_data.add(key="location", value="weights")
    return Graph(model.SerializeToString(), [name for name in weights if name in used])


def _names_read(graph: onnx.GraphProto) -> set[str]:
    names = {name for node in graph.node for name in node.input}
    bodies = [part.g for node in graph.node for part in node.attribute if part.HasField("g")]
    return names.union(*map(_names_read, bodies))
