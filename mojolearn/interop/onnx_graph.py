"""A short way to write an ONNX graph. A value is its name, and an array becomes a constant."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

OPSET = 18

type Value = str
type Shape = Sequence[int | str | None] | None


class Graph:
    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.numbers = numbers or itertools.count()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def inner(self) -> Graph:
        """The body of a loop. It sees this graph's values, so its own need other names."""
        return Graph(self.numbers)

    def __call__(self, operator: str, *inputs: object, **attributes: Any) -> Value:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, n: int, operator: str, *inputs: object, **attributes: Any) -> list[Value]:
        """Add a node that has n outputs."""
        outputs = [self._new_name() for _ in range(n)]
        names = [self._value(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        return self("Cast", value, to=_element_type(dtype))

    def count(self, mask: Value) -> Value:
        return self("ReduceSum", self.cast(mask, np.int64), keepdims=0)

    def unless(self, mask: Value, complaint: str, value: Value) -> Value:
        """The float64 value, or an error if the mask holds anywhere.

        ONNX cannot raise, but an index out of range is an error that names its node.
        """
        return self("Mul", value, self("Gather", [1.0], self.count(mask), name=complaint))

    def input(self, dtype: DTypeLike, shape: Shape = None, name: str = "") -> Value:
        name = name or self._new_name()
        self.inputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def output(self, value: Value, dtype: DTypeLike, shape: Shape = None, name: str = "") -> None:
        name = name or self._new_name()
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))

    def finished(self, name: str) -> onnx.GraphProto:
        return helper.make_graph(self.nodes, name, self.inputs, self.outputs, self.constants)

    def as_model(self, name: str) -> onnx.ModelProto:
        """In the oldest file format that has its operators, so that older runtimes load it."""
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model_gen_version(
            self.finished(name), opset_imports=opsets, producer_name="mojolearn"
        )

    def _value(self, given: object) -> Value:
        if isinstance(given, str):
            return given
        self.constants.append(numpy_helper.from_array(np.asarray(given), name := self._new_name()))
        return name

    def _new_name(self) -> Value:
        return f"v{next(self.numbers)}"


def _element_type(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
