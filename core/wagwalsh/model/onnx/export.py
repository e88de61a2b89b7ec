"""A model as one ONNX graph, from its columns to its label. Needs the `onnx` extra."""

import json
from collections.abc import Sequence

import numpy as np

from wagwalsh.ensembles.graph import ML_DOMAIN, Graph
from wagwalsh.errors import LimitError, MissingExtraError, WagwalshError
from wagwalsh.model.model import Model
from wagwalsh.model.onnx.features import add_features, add_memory, add_values
from wagwalsh.model.onnx.parts import refusal
from wagwalsh.schema.columns import Column

LABEL, PROBABILITIES = "label", "probabilities"
# Fixed, so that a newer `onnx` package does not write files that older runtimes refuse.
IR_VERSION, OPSET, ML_OPSET = 9, 20, 3
MAX_FILE = 2**31
MEANINGS = {
    "numeric": "A number. NaN is a missing value.",
    "date": "Days since 1970-01-01 UTC. NaN is a missing value.",
    "categorical": "A category, spelled as in the metadata. An empty string is a missing value.",
    "bounded": "A number. NaN is a missing value.",
    "time": "Seconds. NaN is a missing value.",
    "choices": "Choices, joined by the separator in the metadata. An empty string is missing.",
    "numbers": "A list of numbers in each row. NaN is a missing one.",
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

    if fault := refusal(model.inputs):
        raise WagwalshError(fault)
    if model.nbytes > MAX_FILE:
        raise LimitError("An ONNX file holds at most 2 GB. Train fewer or smaller members.")
    info, columns = model.info, model.schema.columns
    names = _input_names(model.schema.names)

    graph = Graph(reserved=[*names, LABEL, PROBABILITIES])
    values = add_values(graph, model.inputs, names)
    features = add_features(graph, model.classifier.encoding, values)
    probabilities = model.classifier.scorer.add_to_graph(graph, features)
    if model.memory:
        probabilities = add_memory(graph, model.memory, probabilities, values)
    codes = info.decision.add_to_graph(graph, probabilities, info.classes)
    graph("Gather", np.array(info.classes, dtype=object), codes, output=LABEL)
    graph("Identity", probabilities, output=PROBABILITIES)

    text, number, tensor = TensorProto.STRING, TensorProto.DOUBLE, helper.make_tensor_value_info
    lengths = {part.column: [part.length] for part in model.inputs.parts if part.kind == "entries"}
    inputs = [
        tensor(
            name,
            text if _kind(column) == "categorical" else number,
            ["rows", *lengths.get(column.name, ())],
            MEANINGS[column.form or _kind(column)],
        )
        for name, column in zip(names, columns, strict=True)
    ]
    outputs = [
        tensor(LABEL, text, ["rows"], "The class that the model answers."),
        tensor(PROBABILITIES, number, ["rows", len(info.classes)], "In the order of `classes`."),
    ]
    nodes = [helper.make_node(n.operator, n.inputs, n.outputs, **n.attributes) for n in graph.nodes]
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


def _kind(column: Column) -> str:
    """A graph reads no words, so to it a text is a category."""
    if column.kind != "text":
        return column.kind
    return "numeric" if column.form == "numbers" else "categorical"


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
                "kind": _kind(column),
                "categories": column.categories,
                **column.model_dump(
                    include={"form", "separator", "choices"}, exclude_defaults=True
                ),
            }
            for name, column in zip(names, model.schema.columns, strict=True)
        ],
    }
    return {key: json.dumps(value, ensure_ascii=False) for key, value in described.items()}
