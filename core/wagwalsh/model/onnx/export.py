"""A model as one ONNX graph, from its columns to its label. Needs the `onnx` extra."""

import json
from collections.abc import Sequence

import numpy as np

from wagwalsh.ensembles.graph import ML_DOMAIN, Graph
from wagwalsh.errors import LimitError, MissingExtraError
from wagwalsh.model.model import Model
from wagwalsh.model.onnx.features import add_features, add_values

LABEL, PROBABILITIES = "label", "probabilities"
# Fixed, so that a newer `onnx` package does not write files that older runtimes refuse.
IR_VERSION, OPSET, ML_OPSET = 9, 20, 3
MAX_FILE = 2**31
MEANINGS = {
    "numeric": "A number. NaN is a missing value.",
    "date": "Days since 1970-01-01 UTC. NaN is a missing value.",
    "categorical": "A category, spelled as in the metadata. An empty string is a missing value.",
}


def to_onnx(model: Model) -> bytes:
    """The bytes of an ONNX file with an input for each column, and `label` and `probabilities`."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            "ONNX export needs the onnx extra where wagwalsh runs. In the project's folder, "
            'install it with: pip install ".[onnx]"'
        ) from error

    if model.nbytes > MAX_FILE:
        raise LimitError("An ONNX file holds at most 2 GB. Train fewer or smaller members.")
    info, columns = model.info, model.schema.columns
    names = _input_names(model.schema.names)

    graph = Graph(reserved=[*names, LABEL, PROBABILITIES])
    features = add_features(graph, model.classifier.encoding, add_values(graph, columns, names))
    probabilities = model.classifier.scorer.add_to_graph(graph, features)
    codes = info.decision.add_to_graph(graph, probabilities, info.classes)
    graph("Gather", np.array(info.classes, dtype=object), codes, output=LABEL)
    graph("Identity", probabilities, output=PROBABILITIES)

    text, number, tensor = TensorProto.STRING, TensorProto.DOUBLE, helper.make_tensor_value_info
    inputs = [
        tensor(name, text if kind == "categorical" else number, ["rows"], MEANINGS[kind])
        for name, kind in zip(names, (column.kind for column in columns), strict=True)
    ]
    outputs = [
        tensor(LABEL, text, ["rows"], "The class that the model answers."),
        tensor(PROBABILITIES, number, ["rows", len(info.classes)], "In the order of `classes`."),
    ]
    nodes = [
        helper.make_node(n.operator, n.inputs, [n.output], **n.attributes) for n in graph.nodes
    ]
    constants = [numpy_helper.from_array(array, name) for name, array in graph.constants.items()]
    exported = helper.make_model(
        helper.make_graph(nodes, info.algorithm, inputs, outputs, constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(ML_DOMAIN, ML_OPSET)],
        producer_name="wagwalsh",
        producer_version=info.provenance.version,
    )
    helper.set_model_props(exported, _metadata(model, names))
    return bytes(exported.SerializeToString())


def _input_names(columns: Sequence[str]) -> list[str]:
    """Inputs and outputs share one set of names, so a column called `label` becomes `label_`."""
    names, outputs = [], {LABEL, PROBABILITIES, ""}
    for name in columns:
        if name in outputs:
            while name in outputs or name in columns:
                name += "_"
        names.append(name)
    return names


def _metadata(model: Model, names: Sequence[str]) -> dict[str, str]:
    described = {
        "target": model.info.target,
        "classes": model.info.classes,
        "decision": model.info.decision.model_dump(),
        "inputs": [
            {
                "name": name,
                "column": column.name,
                **column.model_dump(include={"kind", "categories"}),
            }
            for name, column in zip(names, model.schema.columns, strict=True)
        ],
    }
    return {key: json.dumps(value, ensure_ascii=False) for key, value in described.items()}
