"""What each ONNX operator does to a flow of values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...methods.mlp.activations import LOGISTIC, RELU, SOFTMAX, TANH
from .flow import Flow

REAL_TYPES = (1, 10, 11)  # TensorProto's FLOAT, FLOAT16 and DOUBLE


class Verdict(NamedTuple):
    """A result after the output layer: its argmax, the predicted label, or a table by label."""

    flow: Flow
    labels: Sequence[object] = ()


class Operation(NamedTuple):
    """An operand is a `Flow`, a `Verdict`, a constant array, or None where it is not known."""

    operands: Sequence[Any]
    attributes: Mapping[str, Any]

    def operand(self, position: int) -> Any:
        return self.operands[position] if position < len(self.operands) else None

    def flow(self, position: int = 0) -> Flow:
        if not isinstance(self.operand(position), Flow):
            raise InputError("it is not applied to the network's values")
        return self.operands[position]

    def numbers(self, position: int) -> np.ndarray:
        operand = self.operand(position)
        if isinstance(operand, Flow) and operand.origin is None and self.flow().is_input:
            raise InputError(
                "its numbers are a further input instead of being stored in the file, as happens "
                "when Keras 3 exports a Normalization layer. Use a Rescaling layer instead"
            )
        if isinstance(operand, Flow):
            raise InputError("it joins two branches, as residual and gated networks do")
        if not isinstance(operand, np.ndarray) or operand.dtype.kind not in "fi":
            raise InputError("its numbers are not stored in the file")
        return operand

    def flow_along_axis(self, default: int) -> Flow:
        flow = self.flow()
        if not flow.rank or self.attributes.get("axis", default) not in (-1, flow.rank - 1):
            raise InputError("it does not run along the nodes")
        return flow

    def flow_and_numbers(self) -> tuple[Flow, np.ndarray]:
        """Return the flow and the constant of an operation, which may come in either order."""
        first = 0 if isinstance(self.operand(0), Flow) else 1
        return self.flow(first), self.numbers(1 - first)


def _gemm(step: Operation) -> Flow:
    if step.attributes.get("transA"):
        raise InputError("it transposes the samples")
    matrix = step.numbers(1).T if step.attributes.get("transB") else step.numbers(1)
    biases = step.numbers(2) * step.attributes.get("beta", 1.0) if len(step.operands) > 2 else 0
    return step.flow().multiplied(matrix).scaled(step.attributes.get("alpha", 1.0), biases)


def _add(step: Operation) -> Flow:
    flow, numbers = step.flow_and_numbers()
    return flow.scaled(added=numbers)


def _subtract(step: Operation) -> Flow:
    flow, numbers = step.flow_and_numbers()
    return flow.scaled(added=-numbers) if flow is step.operand(0) else flow.scaled(-1, numbers)


def _scaler(step: Operation) -> Flow:
    centred = step.flow().scaled(added=-np.array(step.attributes.get("offset", 0.0)))
    return centred.scaled(step.attributes.get("scale", 1.0))


def _batch_normalisation(step: Operation) -> Flow:
    flow = step.flow()
    if step.attributes.get("training_mode") or flow.rank != 2:
        raise InputError("it was exported in training mode, or does not run along the nodes")
    gain, bias, mean, variance = (flow.per_node(step.numbers(i)) for i in range(1, 5))
    factor = gain / np.sqrt(variance + step.attributes.get("epsilon", 1e-5))
    return flow.scaled(factor, bias - mean * factor)


def _dropout(step: Operation) -> Flow:
    if np.any(step.operand(2)):
        raise InputError("it was exported in training mode")
    return step.flow()


def _cast(step: Operation) -> Any:
    operand = step.operand(0)
    if isinstance(operand, Verdict) or step.attributes.get("to") in REAL_TYPES:
        return operand
    if isinstance(operand, Flow):
        raise InputError("it rounds the values")
    is_whole = isinstance(operand, np.ndarray) and operand.dtype.kind == "i"
    return operand if is_whole else None


def _transpose(step: Operation) -> np.ndarray:
    return step.numbers(0).transpose(step.attributes.get("perm"))


def _flatten(step: Operation) -> Flow:
    if step.attributes.get("axis", 1) != 1 or step.flow().rank == 1:
        raise InputError("it mixes the samples")
    return step.flow().then(rank=2)


def _reshape(step: Operation) -> Any:
    operand, shape = step.operand(0), step.operand(1)
    if isinstance(operand, np.ndarray):
        return operand.reshape(step.numbers(1))
    if not isinstance(operand, Flow):
        return operand
    # PyTorch computes the shape of x.view(len(x), -1). Were it another, the weights would not fit.
    if shape is None and operand.is_input:
        return operand.then(rank=2)
    sizes = step.numbers(1).ravel().tolist()
    if len(sizes) not in (1, 2) or sizes[-1] not in (operand.width, -1):
        raise InputError("it mixes the samples")
    return operand.then(rank=len(sizes))


def _concatenate(step: Operation) -> Flow:
    flows = [step.flow(position) for position in range(len(step.operands))]
    if step.flow_along_axis(1).is_input and all(flow.is_input for flow in flows):
        limits.INPUTS.check(sum(flow.width for flow in flows), "it")
        return flows[0].then(
            names=tuple(name for flow in flows for name in flow.names),
            scale=np.concatenate([flow.scale for flow in flows]),
            shift=np.concatenate([flow.shift for flow in flows]),
        )
    # skl2onnx sets 1 - p before a lone output p. The model gets that node in any case.
    no, yes = flows[0], flows[-1]
    is_mirror = no.origin is yes and yes.is_closed and no.links is None
    if len(flows) > 2 or not is_mirror or [*no.scale, *no.shift] != [-1, 1]:
        raise InputError("it joins two branches")
    return yes


def _winner(step: Operation) -> Verdict:
    return Verdict(step.flow_along_axis(0))


def _label_of_winner(step: Operation) -> Verdict:
    labels, verdict = step.operand(0), step.operand(1)
    if not isinstance(verdict, Verdict) or not isinstance(labels, np.ndarray):
        raise InputError("it picks some of the values")
    return Verdict(verdict.flow, labels.ravel().tolist())


def _table_by_label(step: Operation) -> Verdict:
    attributes = step.attributes
    labels = attributes.get("classlabels_int64s") or attributes.get("classlabels_strings", ())
    return Verdict(step.flow(), list(labels))


OPERATORS: dict[str, Callable[[Operation], Any]] = {
    "Gemm": _gemm,
    "MatMul": lambda step: step.flow().multiplied(step.numbers(1)),
    "Add": _add,
    "Sub": _subtract,
    "Mul": lambda step: Flow.scaled(*step.flow_and_numbers()),
    "Div": lambda step: step.flow().scaled(1 / step.numbers(1).astype(float)),
    "Neg": lambda step: step.flow().scaled(-1),
    "Scaler": _scaler,
    "BatchNormalization": _batch_normalisation,
    "Sigmoid": lambda step: step.flow().activated(LOGISTIC),
    "Tanh": lambda step: step.flow().activated(TANH),
    "Relu": lambda step: step.flow().activated(RELU),
    "Softmax": lambda step: step.flow_along_axis(-1).activated(SOFTMAX),
    "LogSoftmax": lambda step: Verdict(step.flow_along_axis(-1).activated(SOFTMAX)),
    "Dropout": _dropout,
    "Identity": lambda step: step.operand(0),
    "Squeeze": lambda step: step.operand(0),
    "Cast": _cast,
    "Constant": lambda step: np.asarray(*step.attributes.values()),
    "Transpose": _transpose,
    "Flatten": _flatten,
    "Reshape": _reshape,
    "Shape": lambda step: None,
    "Concat": _concatenate,
    "ArgMax": _winner,
    "ArrayFeatureExtractor": _label_of_winner,
    "ZipMap": _table_by_label,
}

# Exporters leave these for the runtime to work out from constants, as in sqrt(variance + epsilon).
ARITHMETIC: dict[str, np.ufunc] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Neg": np.negative,
    "Sqrt": np.sqrt,
    "Reciprocal": np.reciprocal,
}
