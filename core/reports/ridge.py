"""What ridge regression adds to the training report: its equation, in the inputs' own units."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..models.model import Model
from ..targets.quantity import Quantity
from ..validation.training import Training
from .document import Section, Table, TableCell

_CAPTION = (
    "Multiply each input by its coefficient, and add the constant. A category counts as 1 where it "
    "is present, and a direction as its cosine (north) and sine (east). Correlated inputs share "
    "their effect, so a single coefficient can mislead."
)


def ridge_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    target, arrays = model.target, model.snapshot().arrays
    if "penalty" not in arrays or not isinstance(target, Quantity):
        return []
    coefficients, constant = equation(model, target)
    terms = [("Constant", constant), *zip(model.encoding.feature_names, coefficients)]
    rows: list[list[str | TableCell]] = [[name, f"{value:.6g}"] for name, value in terms]
    subject = f"The natural logarithm of “{target.name}”" if target.log else f"“{target.name}”"
    summary = f"{subject} is the sum of these terms. The penalty is {arrays['penalty'][0]:.3g}."
    summary += " The constant includes the correction to the mean." * target.log
    return [Section("The equation", [summary, Table(["Term", "Coefficient"], rows, _CAPTION)])]


def equation(model: Model, target: Quantity) -> tuple[np.ndarray, float]:
    """Return each feature's coefficient and the constant, with all scaling undone."""
    arrays = model.snapshot().arrays
    inputs = [model.encoding.inputs[position] for position in model.encoding.feature_inputs]
    coefficients = target.scale * arrays["weights"][0] * [entry.factor for entry in inputs]
    shift = coefficients @ [entry.offset for entry in inputs]
    return coefficients, float(target.shift + target.scale * arrays["biases"][0] - shift)
