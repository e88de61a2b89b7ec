"""A graph of ONNX operators, written as one writes NumPy. Building it needs no `onnx` package."""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# ONNX's codes for float64, float32 and int64.
DOUBLE, SINGLE, INTEGER = 11, 1, 7
ML_DOMAIN = "ai.onnx.ml"


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class Graph:
    """Each call adds a node, and returns its output's name.

    `reserved` holds the names of inputs and outputs, which no other tensor may take.
    """

    def __init__(self, reserved: Iterable[str]) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[str, NDArray[Any]] = {}
        self._reserved = set(reserved)
        self._numbers = count()

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input is a tensor's name, or an array or number, which becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or self._new_name(operator)
        self.nodes.append(Node(operator, names, [output], attributes))
        return output

    def split(self, texts: str, separator: str) -> str:
        """Shape (rows, the most entries), padded with empty text."""
        entries = self("StringSplit", texts, delimiter=separator)
        self.nodes[-1].outputs.append(self._new_name("lengths"))  # Unused, but not optional.
        return entries

    def columns(self, matrix: str, indices: Any) -> str:
        return self("Gather", matrix, indices, axis=1)

    def affine(self, matrix: str, weights: Any, bias: Any) -> str:
        return self("Add", self("MatMul", matrix, weights), bias)

    def dot(self, matrix: str, vector: NDArray[Any]) -> str:
        """Older runtimes cannot multiply a matrix of no rows by a plain vector."""
        return self("Squeeze", self("MatMul", matrix, vector[:, None]), [1])

    def total(self, tensor: str, axis: int) -> str:
        return self("ReduceSum", tensor, [axis], keepdims=0)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), self._new_name("constant")
        self.constants[name] = array.astype(np.int64) if array.dtype.kind == "i" else array
        return name

    def _new_name(self, stem: str) -> str:
        names = (f"{stem}_{number}" for number in self._numbers)
        return next(name for name in names if name not in self._reserved)
