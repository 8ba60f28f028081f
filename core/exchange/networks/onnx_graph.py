"""Walking an ONNX graph from its inputs to its outputs. Nothing in it is run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.libraries import ONNX
from ...methods.mlp.activations import IDENTITY, LOGISTIC
from .flow import Flow
from .foreign import ForeignNetwork
from .onnx_operators import ARITHMETIC, OPERATORS, REAL_TYPES, Operation, Verdict

_OPERATIONS = limits.Limit("operations", 1_000)
_NUMBERS = limits.Limit("numbers in its steps", 4 * limits.WEIGHTS.most)
_PLAIN_TYPES = (*REAL_TYPES, 6, 7, 8, 9)  # and INT32, INT64, STRING and BOOL
_KINDS = {
    "recurrent": ("RNN", "LSTM", "GRU", "Loop", "Scan"),
    "convolutional": ("Conv", "ConvTranspose", "MaxPool", "AveragePool"),
    "quantised": ("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"),
}


def read_onnx(content: bytes) -> ForeignNetwork:
    onnx = ONNX.load("onnx", "Reading an ONNX file")
    protobuf = ONNX.load("google.protobuf.message", "Reading an ONNX file")
    try:
        # From bytes, the library has no folder in which to look for external data.
        graph = onnx.load_model_from_string(content).graph
        return _network(_walk(onnx, graph))
    except InputError:
        raise
    # A damaged file can give any attribute any type, and any tensor any shape.
    except (protobuf.DecodeError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"It is cut short, damaged or not ONNX: {str(error)[:200]}") from error


def _walk(onnx: ModuleType, graph: Any) -> list[Any]:
    """Return what each of the graph's outputs is. The format demands its nodes in order."""
    _refuse_other_kinds(graph.node)
    values: dict[str, Any] = {tensor.name: _array(onnx, tensor) for tensor in graph.initializer}
    inputs = [entry for entry in graph.input if entry.name not in values]
    limits.INPUTS.check(sum(math.prod(_sizes(entry)) for entry in inputs), "It")
    values |= {entry.name: _input_flow(entry) for entry in inputs}
    numbers = 0
    for node in graph.node:
        operands = [values.get(name) for name in node.input]
        if node.input and not node.input[-1]:  # an optional operand that is left out
            operands.pop()
        step = Operation(
            operands, {entry.name: _attribute(onnx, entry) for entry in node.attribute}
        )
        try:
            result = _apply(node, step)
        except InputError as error:
            raise type(error)(
                f"Its {node.op_type!s:.40} step cannot be read: {str(error).rstrip('.')}."
            ) from error
        values |= dict.fromkeys(node.output[:1], result)
        numbers += _new_numbers(result, step)
        _NUMBERS.check(numbers, "It")
    return [values.get(entry.name) for entry in graph.output]


def _refuse_other_kinds(nodes: Sequence[Any]) -> None:
    used = {node.op_type for node in nodes}
    for kind, operators in _KINDS.items():
        for operator in used.intersection(operators):
            raise InputError(
                f"It is a {kind} network (it uses {operator}). Only plain dense layers, which "
                "classify one cell at a time, can be read."
            )
    _OPERATIONS.check(len(nodes), "It")


def _apply(node: Any, step: Operation) -> Any:
    name, operands = node.op_type, step.operands
    is_standard = node.domain in ("", "ai.onnx", "ai.onnx.ml")
    if not any(isinstance(operand, (Flow, Verdict)) for operand in operands):
        if not is_standard or any(operand is None for operand in operands):
            return None
        if name in ARITHMETIC and len(operands) == ARITHMETIC[name].nin:
            numbers = [step.numbers(position) for position in range(len(operands))]
            limits.NODES.check(np.broadcast(*numbers).size, "it")
            return ARITHMETIC[name](*(array.astype(float) for array in numbers))
        if name not in OPERATORS or name == "Concat":
            return None
    if name not in OPERATORS or not is_standard:
        raise InputError(
            "only dense layers with ReLU, Tanh, Sigmoid or Softmax, scaling and batch "
            "normalisation are supported"
        )
    return OPERATORS[name](step)


def _new_numbers(result: Any, step: Operation) -> int:
    """Return how many numbers a node adds. Unused branches count too, as they fill memory."""
    flow = result.flow if isinstance(result, Verdict) else result
    if not isinstance(flow, Flow):
        return getattr(result, "size", 0)
    arrays = [flow.links, *(layer.weights for layer in flow.layers[-1:])]
    for source in step.operands:
        if isinstance(source, Flow):
            known = [source.links, *(layer.weights for layer in source.layers)]
            arrays = [array for array in arrays if not any(array is it for it in known)]
    return sum(array.size for array in arrays if array is not None)


def _sizes(entry: Any) -> list[int]:
    """Return an input's axes, without that of the samples."""
    sizes = [axis.dim_value for axis in entry.type.tensor_type.shape.dim]
    sizes = sizes[1:] or sizes
    if not 0 < len(sizes) < 8 or min(sizes) < 1:
        raise InputError(f"Its input “{entry.name!s:.40}” does not say how many values it takes.")
    return sizes


def _input_flow(entry: Any) -> Flow:
    sizes, rank = _sizes(entry), len(entry.type.tensor_type.shape.dim)
    width = math.prod(sizes)
    names = (str(entry.name),) if width == 1 else ("",) * width
    return Flow.of_inputs(names, rank if sizes[-1] == width else 0)


def _array(onnx: ModuleType, tensor: Any) -> np.ndarray:
    if tensor.data_location == onnx.TensorProto.EXTERNAL or tensor.external_data:
        raise InputError(
            "It keeps its weights in another file, and no other file is read. Export it as one "
            "file (in PyTorch, with external_data=False)."
        )
    if tensor.data_type not in _PLAIN_TYPES:
        raise InputError(f"Its tensor “{tensor.name!s:.40}” does not hold plain numbers.")
    if tensor.data_type == onnx.TensorProto.STRING:
        return np.array([_text(entry) for entry in tensor.string_data], dtype=object)
    return onnx.numpy_helper.to_array(tensor)


def _attribute(onnx: ModuleType, attribute: Any) -> Any:
    if attribute.type == attribute.TENSOR:
        return _array(onnx, attribute.t)
    if attribute.type == attribute.STRINGS:
        return [_text(entry) for entry in attribute.strings]
    plain = (attribute.FLOAT, attribute.INT, attribute.FLOATS, attribute.INTS)
    return onnx.helper.get_attribute_value(attribute) if attribute.type in plain else None


def _text(content: bytes) -> str:
    return content[:200].decode(errors="replace")


def _network(outputs: Sequence[Any]) -> ForeignNetwork:
    verdicts = [Verdict(output) if isinstance(output, Flow) else output for output in outputs]
    if not verdicts or not all(isinstance(verdict, Verdict) for verdict in verdicts):
        raise InputError("It has no outputs that follow from its inputs.")
    flow = verdicts[0].flow
    for other, _ in verdicts:
        if other.follows(flow):
            flow = other
        elif not flow.follows(other):
            raise InputError("It has separate heads, and only one set of outputs can be read.")
    if flow.is_input:
        raise InputError("It has no dense layers.")

    layers, notes = list((flow if flow.is_closed else flow.activated(IDENTITY)).layers), []
    if flow.width == 1 and layers[-1].activation == IDENTITY:
        layers[-1] = replace(layers[-1], activation=LOGISTIC)
        notes.append(
            "The single output has no activation. It is read as a logit: above 0 means the second "
            "class. A network that predicts a quantity cannot be used this way."
        )
    labels = next((labels for _, labels in verdicts if labels), ())
    scale, shift = flow.input_scaling
    return ForeignNetwork(layers, flow.names, labels, 0, scale, shift, notes)
