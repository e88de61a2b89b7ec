"""Writing an ONNX graph as one writes NumPy: each call adds a node and gives its output's name."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

DOUBLE, SINGLE, INTEGER = TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.INT64
ML_DOMAIN = "ai.onnx.ml"


class Graph:
    """`reserved` holds the names of inputs and outputs, which no other tensor may take."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._reserved = set(reserved)
        self._numbers = count()

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input is a tensor's name, or an array or number, which becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or self._new_name(operator)
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def columns(self, matrix: str, indices: Any) -> str:
        return self("Gather", matrix, indices, axis=1)

    def affine(self, matrix: str, weights: Any, bias: Any) -> str:
        return self("Add", self("MatMul", matrix, weights), bias)

    def total(self, tensor: str, axis: int) -> str:
        return self("ReduceSum", tensor, [axis], keepdims=0)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "i":
            array = array.astype(np.int64)
        self.constants.append(numpy_helper.from_array(array, self._new_name("constant")))
        return self.constants[-1].name

    def _new_name(self, stem: str) -> str:
        names = (f"{stem}_{number}" for number in self._numbers)
        return next(name for name in names if name not in self._reserved)
